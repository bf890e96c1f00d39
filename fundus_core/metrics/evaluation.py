"""How good models are on labelled eyes: the tables and curves, from each eye's scores."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.metrics.calls import call_metrics
from fundus_core.metrics.classification import classification_metrics
from fundus_core.storage import write_whole

FORMAT = 1
SUFFIX = ".evaluation.json"
UNNAMED = "other"  # the dataset of photographs that belong to no public one
_RESAMPLES = 2000
_BINS = 10
Row = dict[str, Any]


@dataclass(frozen=True)
class ModelRecord:
    """What an evaluation stores of a model. Those of one `group` are sister folds."""

    name: str
    group: str
    sha256: str

    @property
    def is_own(self) -> bool:
        """Whether it is a user's Keras file. Only the name of one has a suffix."""
        return "." in self.name


@dataclass(frozen=True)
class ScoredEye:
    """A labelled eye, with each model's score, or None if it was refused."""

    dataset: str
    glaucoma: bool
    patient: int
    scores: list[float] | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    models: list[ModelRecord]
    eyes: list[ScoredEye]

    @classmethod
    def load(cls, path: Path) -> Evaluation:
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise UnreadableFile(f"{path.name} comes from a newer fundus-saliency. Upgrade.")
            models = [ModelRecord(**{k: str(v) for k, v in x.items()}) for x in stored["models"]]
            return cls(models, [_stored_eye(len(models), **x) for x in stored["eyes"]])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnreadableFile(f"{path.name} is not what `fundus evaluate` saves.") from error

    def save(self, path: Path) -> None:
        write_whole(
            path, json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":")).encode()
        )

    def keeping(self, is_kept: Callable[[ModelRecord], bool]) -> Evaluation:
        kept = [n for n, model in enumerate(self.models) if is_kept(model)]
        eyes = [replace(e, scores=e.scores and [e.scores[n] for n in kept]) for e in self.eyes]
        return Evaluation([self.models[n] for n in kept], eyes)

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(eye.dataset for eye in self.eyes))

    @property
    def groups(self) -> dict[str, list[int]]:
        """The columns of each group's models."""
        groups = defaultdict(list)
        for column, model in enumerate(self.models):
            groups[model.group].append(column)
        return groups

    @property
    def voters(self) -> list[int]:
        """The columns that are averaged. A user's Keras files count only if there are no others."""
        everyone = range(len(self.models))
        return [n for n in everyone if not self.models[n].is_own] or list(everyone)

    def of_dataset(self, dataset: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The labels, the (eyes, models) scores and the patients, without the refused eyes."""
        eyes = [eye for eye in self.eyes if eye.dataset == dataset and eye.scores]
        if len({eye.glaucoma for eye in eyes}) < 2:
            whose = "" if dataset == UNNAMED else f" of {dataset}"
            raise FundusError(
                f"Accuracy needs both normal and glaucoma eyes. The photographs{whose} that count "
                "do not include both."
            )
        columns = zip(*((eye.glaucoma, eye.scores, eye.patient) for eye in eyes), strict=True)
        labels, scores, patients = map(np.array, columns)
        return labels, scores, patients


def accuracy_table(evaluation: Evaluation, dataset: str) -> list[Row]:
    """Give a row for each model, each group's mean, the voters' mean, and their mean score."""
    labels, scores, patients = evaluation.of_dataset(dataset)
    weights = _resampled_patients(labels, patients)
    columns = [*scores.T, scores[:, evaluation.voters].mean(axis=1)]
    metrics = [classification_metrics(labels, x) | calibration(labels, x) for x in columns]
    resampled = np.array([_weighted_aucs(labels, column, weights) for column in columns])
    refused = sum(eye.dataset == dataset for eye in evaluation.eyes) - len(labels)

    def row(name: str, members: list[int], *, best: bool = False) -> Row:
        means = {key: fmean(metrics[n][key] for n in members) for key in metrics[0]}
        low, high = np.percentile(resampled[members].mean(axis=0), [2.5, 97.5]).tolist()
        counts = {"dataset": dataset, "model": name, "eyes": len(labels), "refused": refused}
        return (
            counts
            | {"auc": means["auc"], "auc_low": low, "auc_high": high}
            | means
            | {"best": best}
            | (call_metrics(labels, columns[members[0]]) if len(members) == 1 else {})
        )

    rows, everyone = [], evaluation.voters
    for group, members in evaluation.groups.items():
        best = max(members, key=lambda n: (metrics[n]["balanced_accuracy"], metrics[n]["auc"]))
        rows += [
            row(evaluation.models[n].name, [n], best=n == best and len(members) > 1)
            for n in members
        ]
        if 1 < len(members) < len(everyone):
            rows.append(row(f"mean of {group}", members))
    if len(everyone) > 1:
        rows += [row("mean of these", everyone), row("together", [-1])]
    return rows


def calibration(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    mean_score, share, count = reliability_curve(labels, scores)
    error = np.average(np.abs(mean_score - share), weights=count)
    return {"brier": float(np.mean((scores - labels) ** 2)), "calibration_error": float(error)}


def reliability_curve(
    labels: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tenth of the scale that has eyes: their mean score, share with glaucoma, and count."""
    bins = np.unique(np.minimum(scores * _BINS, _BINS - 1).astype(int), return_inverse=True)[1]
    count = np.bincount(bins)
    return np.bincount(bins, scores) / count, np.bincount(bins, labels) / count, count


def roc_curve(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute 1 - specificity and sensitivity, as the dividing score falls."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.r_[0, np.bincount(ranks, kind).cumsum()] for kind in (~labels, labels))
    return false / false[-1], true / true[-1]


def _stored_eye(models: int, dataset: str, glaucoma: bool, patient: int, scores: Any) -> ScoredEye:
    if scores is not None and not (len(scores) == models and all(0 <= x <= 1 for x in scores)):
        raise ValueError("each model needs one score")
    return ScoredEye(str(dataset), bool(glaucoma), int(patient), scores)


def _resampled_patients(labels: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """How often each eye is in each resample that has both classes: (eyes, resamples)."""
    people, person_of = np.unique(patients, return_inverse=True)
    even = np.full(len(people), 1 / len(people))
    draws = np.random.default_rng(0).multinomial(len(people), even, _RESAMPLES)
    weights = draws.T.astype(np.float32)[person_of]
    return np.ascontiguousarray(
        weights[:, weights[labels].any(axis=0) & weights[~labels].any(axis=0)]
    )


def _weighted_aucs(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ranks, eyes = np.unique(scores, return_inverse=True)[1], np.arange(len(scores))
    sick, healthy = (
        sparse.csr_array((kind.astype(np.float32), (ranks, eyes))) @ weights
        for kind in (labels, ~labels)
    )
    below = healthy.cumsum(axis=0) - healthy / 2
    return np.asarray((sick * below).sum(axis=0) / (sick.sum(axis=0) * healthy.sum(axis=0)), float)
