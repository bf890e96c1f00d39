"""Measure which answer a blank, the reference eyes, Occlusion's fill and Score-CAM's fade favour.

usage: python benchmarks/removal.py RIM-ONE-DL

Each figure is a margin for glaucoma, in logits, on fold 1 of an architecture. No test eye is read.
"""

import sys

import cv2
import numpy as np
import pandas as pd

from fundus_core.backends.loading import load_network
from fundus_core.datasets.scan import scan
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.removal import reference_for
from fundus_core.saliency.step import plain_image
from fundus_core.tasks.batch import read_eyes
from fundus_core.tasks.placement import picture_for

EYES, SAMPLES, SQUARES = 6, 6, 7


def margins(network, crop, side, diagnosis, rng):
    """The eye's margin, and the mean margin after each way of taking something from it."""
    blank, size = plain_image(crop, "mean", seed=0), len(crop)
    square, covered = size // SQUARES, np.repeat(crop[None], SAMPLES, axis=0)
    for image in covered:
        top, left = rng.integers(size - square, size=2)
        image[top : top + square, left : left + square] = blank[0, 0]
    channels = np.moveaxis(network.activations(crop)[0], -1, 0)
    chosen = rng.choice(channels[np.ptp(channels, axis=(1, 2)) > 0], SAMPLES)
    masks = np.array([cv2.resize((x - x.min()) / np.ptp(x), (size, size)) for x in chosen])
    pictures = {
        "eye": crop[None],
        "blank": blank[None],
        "reference": reference_for(crop, diagnosis == "glaucoma", side)[None],
        "one square filled": covered,
        "faded by a mask": blank + masks[..., None] * (crop - blank),
    }
    return {name: network.margins(images).mean() for name, images in pictures.items()}


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), []
    entries = [x for x in scan(sys.argv[1]).entries if x.split == "train" and x.side]
    for diagnosis in ("glaucoma", "normal"):
        of_class = [entry for entry in entries if entry.diagnosis == diagnosis]
        chosen = [of_class[n] for n in rng.permutation(len(of_class))[:EYES]]
        eyes = [eye for _, eye in read_eyes(chosen)]
        for model in (select_model(f"{name}-1") for name in ARCHITECTURES):
            for eye in eyes:
                crop = picture_for(eye, model.input).astype(np.float32)
                found = margins(load_network(model), crop, eye.side, diagnosis, rng)
                rows.append({"eyes": diagnosis, "model": model.name} | found)
    print(pd.DataFrame(rows).groupby(["eyes", "model"]).mean().round(2).to_string())
