"""The folds of a training set, and its shuffled labels."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.patients import patient_groups
from fundus_core.errors import FundusError
from fundus_core.metrics.classification import classification_metrics
from fundus_core.photos.read import file_digest


@dataclass(frozen=True, eq=False)
class Split:
    """What one model learns from. `labels` are of all the entries, and True for glaucoma."""

    fold: int
    shuffled: bool
    entries: list[Entry]
    labels: np.ndarray
    training: np.ndarray
    validation: np.ndarray

    @property
    def suffix(self) -> str:
        return f"{self.fold}-shuffled" if self.shuffled else str(self.fold)

    def fit(self, scores: np.ndarray) -> float:
        """The share of its training labels that those eyes' scores give."""
        return float(np.mean((scores > 0.5) == self.labels[self.training]))

    def card(self, validation_scores: np.ndarray) -> dict[str, Any]:
        """Describe the split for a model's card. Validation is against the true diagnoses."""
        truth = diagnoses(self.entries)[self.validation]
        return {
            "kind": "shuffled" if self.shuffled else "classifier",
            "trained_on": Counter(self.entries[i].dataset or "other" for i in self.training),
            "validation": {"eyes": len(truth), **classification_metrics(truth, validation_scores)},
            "seen": sorted(file_digest(entry.path) for entry in self.entries),
        }


def diagnoses(entries: list[Entry]) -> np.ndarray:
    return np.array([entry.diagnosis == "glaucoma" for entry in entries], bool)


def make_splits(entries: list[Entry], folds: int, seed: int, *, controls: bool) -> list[Split]:
    """Make the folds, which keep a patient together, and then their label-randomized controls."""
    labels = diagnoses(entries)
    parts = _parts(labels, patient_groups(entries), folds, seed)
    kinds = {False: labels, True: labels ^ _flips(labels, [held for _, held in parts], seed)}
    return [
        Split(fold, shuffled, entries, kinds[shuffled], *part)
        for shuffled in ((False, True) if controls else (False,))
        for fold, part in enumerate(parts, 1)
    ]


def _parts(
    labels: np.ndarray, groups: list[int], folds: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    patients = [len(set(np.array(groups)[labels == label])) for label in (False, True)]
    if min(patients) >= folds:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        parts = list(splitter.split(labels, labels, groups))
        if all(len(set(labels[side])) == 2 for part in parts for side in part):
            return parts
    raise FundusError(
        f"Each of the {folds} folds needs both classes, but the training photographs are of "
        f"{patients[0]} normal and {patients[1]} glaucoma patients."
    )


def _flips(labels: np.ndarray, held_out: list[np.ndarray], seed: int) -> np.ndarray:
    """Choose the labels to flip: half of each class, spread evenly over the folds."""
    rng = np.random.default_rng([seed, 0, 0])
    order = np.concatenate([rng.permutation(part) for part in held_out])
    flips = np.zeros(len(labels), bool)
    for label in (False, True):
        flips[order[labels[order] == label][1::2]] = True
    return flips
