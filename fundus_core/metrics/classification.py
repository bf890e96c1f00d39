"""How well scores tell glaucoma from normal."""

import numpy as np
from scipy.stats import rankdata


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    sick, healthy = labels.sum(), (~labels).sum()
    return float((rankdata(scores)[labels].sum() - sick * (sick + 1) / 2) / (sick * healthy))


def classification_metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """`labels` is True for glaucoma, and must hold both classes. A score over 0.5 calls glaucoma."""
    sensitivity = float(np.mean(scores[labels] > 0.5))
    specificity = float(np.mean(scores[~labels] <= 0.5))
    return {
        "auc": auc(labels, scores),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
    }
