"""From an eye to the models' scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import expit

from fundus_core.datasets.entry import Diagnosis
from fundus_core.networks.catalogue import Model, select_models
from fundus_core.pipeline.eye import Eye


@dataclass(frozen=True)
class Prediction:
    """Each model's score for glaucoma, from 0 to 1. It is not a patient's risk."""

    models: dict[str, float]

    @property
    def p_glaucoma(self) -> float:
        return fmean(self.models.values())


def predict(eye: Eye, models: str | Iterable[str] = "all") -> Prediction:
    chosen = select_models(models)
    crops = {size: eye.crop(size) for size in {model.architecture.size for model in chosen}}
    return Prediction({m.name: score_crop(crops[m.architecture.size], m) for m in chosen})


def score_crop(crop: np.ndarray, model: Model) -> float:
    from fundus_core.networks.folds import load_network

    return float(expit(load_network(model).margin(crop.astype(np.float32))))


def predicted_class(p_glaucoma: float) -> Diagnosis:
    return "glaucoma" if p_glaucoma > 0.5 else "normal"
