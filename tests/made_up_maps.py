"""Explanations with a hand-made map, for which no network runs."""

import cv2
import numpy as np
from support import SIZE, at_clock, blob

from fundus_core import Explanation
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.registry import METHODS, settings_of
from fundus_core.saliency.step import Step
from fundus_core.tasks.explanation import Progress


def made_up(eye, method="gradcam", hour=5.2, *, saliency=None, model="resnet50-1", p=0.9, **notes):
    """A blob at that clock hour, or an empty map. In a left eye, 5 is inferior temporal."""
    if saliency is None:
        saliency = blob(at_clock(hour, 60), 14) if hour else np.zeros((SIZE, SIZE))
    model = select_model(model, ensembles=True)
    saliency = cv2.resize(saliency.astype(np.float32), (model.size, model.size))
    progress = Progress(Step(1, {method: saliency}, notes=notes), p, 0)
    settings = settings_of(METHODS[method].family, {})
    return Explanation(eye, model, METHODS[method], settings, eye.crop(model.size), progress)


def two_minded(eye):
    """A broad blob at 5 o'clock, and one brighter pixel at 9 that decides the unsmoothed score."""
    saliency = blob(at_clock(5.2, 60), 14)
    saliency[112, 60] = 2
    return made_up(eye, saliency=saliency)
