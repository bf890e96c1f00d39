"""From an eye to the models' scores."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import numpy as np
from scipy.special import expit

from fundus_core.datasets.entry import Diagnosis
from fundus_core.metrics.calls import Call, call_of
from fundus_core.models.catalogue import Model, ModelInput, ModelNames, select_models
from fundus_core.saliency.step import BATCH
from fundus_core.tasks.eye import Eye

Tag = TypeVar("Tag")
Crops = dict[ModelInput, np.ndarray]


@dataclass(frozen=True)
class Prediction:
    """Each model's score for glaucoma, from 0 to 1. It is not a patient's risk."""

    models: dict[str, float]

    @property
    def p_glaucoma(self) -> float:
        return fmean(self.models.values())

    @property
    def call(self) -> Call:
        return call_of(self.p_glaucoma)

    @property
    def calls(self) -> Counter[Call]:
        return Counter(map(call_of, self.models.values()))

    @property
    def votes(self) -> Counter[Diagnosis]:
        return Counter(map(predicted_class, self.models.values()))


def predict(eye: Eye, models: ModelNames = "all") -> Prediction:
    chosen = select_models(models)
    crops = crops_for(eye, chosen)
    return Prediction({model.name: score_crop(crops[model.input], model) for model in chosen})


def predict_each(
    tagged: Iterable[tuple[Tag, Eye | None]], models: list[Model]
) -> Iterator[tuple[Tag, Prediction | None]]:
    """In order, a batch at a time. Only an eye's crops wait for the rest of its batch."""
    waiting = ((tag, eye and crops_for(eye, models)) for tag, eye in tagged)
    while batch := list(itertools.islice(waiting, BATCH)):
        present = [crops for _, crops in batch if crops]
        columns = [score_crops([crops[m.input] for crops in present], m) for m in models if present]
        rows = zip(*columns, strict=True)
        for tag, crops in batch:
            scores = crops and zip((model.name for model in models), next(rows), strict=True)
            yield tag, Prediction(dict(scores)) if scores else None


def crops_for(eye: Eye, models: list[Model]) -> Crops:
    return {form: eye.crop(*form) for form in dict.fromkeys(model.input for model in models)}


def score_crop(crop: np.ndarray, model: Model) -> float:
    return score_crops([crop], model)[0]


def score_crops(crops: list[np.ndarray], model: Model) -> list[float]:
    from fundus_core.backends.loading import load_network

    return [float(score) for score in expit(load_network(model).margins(np.stack(crops)).tolist())]


def predicted_class(p_glaucoma: float) -> Diagnosis:
    return "glaucoma" if p_glaucoma > 0.5 else "normal"
