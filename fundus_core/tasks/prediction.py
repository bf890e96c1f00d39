"""From an eye to the models' scores."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import expit

from fundus_core.datasets.entry import Diagnosis
from fundus_core.metrics.calls import Call, call_of
from fundus_core.models.catalogue import Model, ModelNames, select_models
from fundus_core.models.model import ModelInput
from fundus_core.saliency.step import BATCH
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.own_checks import warn_if_backwards
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.task import Task

Crops = dict[ModelInput, np.ndarray]


@dataclass(frozen=True)
class Prediction:
    """Each model's score for glaucoma, from 0 to 1, by its name. It is not a patient's risk.

    `p_glaucoma` is the mean score, and `call` says whether that is normal, borderline or glaucoma.
    `calls` counts the models by their own call, and `votes` by the side of 0.5 that they are on.

    Examples
    --------
    >>> prediction = Prediction({"a": 0.9, "b": 0.4})
    >>> prediction.p_glaucoma, prediction.call, dict(prediction.calls)
    (0.65, 'borderline', {'glaucoma': 1, 'borderline': 1})
    """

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
    """Score an eye for glaucoma.

    Parameters
    ----------
    eye : Eye
        From `read_eye`.
    models : str, path, Model, or a list of them
        Such as "resnet50-1", "resnet50" for its five folds, or a Keras file. "all" is the twenty.

    Returns
    -------
    Prediction
        Each model's score from 0 to 1, their mean, and what that mean is called.

    Examples
    --------
    >>> prediction = predict(read_eye(photo), "resnet50")
    >>> prediction.call, len(prediction.models), prediction.p_glaucoma < 0.2
    ('normal', 5, True)
    """
    warn_if_backwards(chosen := select_models(models))
    return prediction_task(eye, chosen).result()


def prediction_task(eye: Eye, models: list[Model]) -> Task[Prediction]:
    return Task("prediction", _predict, (crops_for(eye, models), models), eye.photograph.is_on_disk)


def _predict(crops: Crops, models: list[Model]) -> Iterator[tuple[float, Prediction]]:
    scores = {}
    for model in models:
        scores[model.name] = score_crop(crops[model.input], model)
        yield len(scores) / len(models), Prediction(dict(scores))


def predict_each[Tag](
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


def crops_for(eye: Eye, models: Iterable[Model]) -> Crops:
    return {form: picture_for(eye, form) for form in dict.fromkeys(model.input for model in models)}


def score_crop(crop: np.ndarray, model: Model) -> float:
    return score_crops([crop], model)[0]


def score_crops(crops: list[np.ndarray], model: Model) -> list[float]:
    from fundus_core.backends.loading import load_network

    return [float(score) for score in expit(load_network(model).margins(np.stack(crops)).tolist())]


def predicted_class(p_glaucoma: float) -> Diagnosis:
    return "glaucoma" if p_glaucoma > 0.5 else "normal"
