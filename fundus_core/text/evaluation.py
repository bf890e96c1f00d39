"""How well models did on a set of eyes, in words."""

import numpy as np

from fundus_core.metrics.evaluation import Row
from fundus_core.models.architectures import ARCHITECTURES


def group_title(group: str) -> str:
    family, _, control = group.partition("-")
    if family not in ARCHITECTURES or "." in group:
        return group
    return ", ".join(filter(None, [ARCHITECTURES[family].title, control]))


def summary_row_title(name: str) -> str:
    titles = {"mean of these": "Mean of all", "together": "Together"}
    return titles.get(name) or f"{group_title(name.removeprefix('mean of '))}, mean"


def calls_summary(row: Row) -> str:
    """Say how often each call was right."""
    said = {
        "glaucoma": "The call glaucoma was right for {} of {} eyes.",
        "normal": "The call normal was right for {} of {}.",
        "borderline": "{1} were borderline, and {0} of those leaned the right way.",
    }
    return " ".join(
        text.format(f"{row[f'right_{call}']:,}", f"{row[f'called_{call}']:,}")
        for call, text in said.items()
        if row[f"called_{call}"]
    )


def accuracy_summary(row: Row, labels: np.ndarray, models: int) -> str:
    eyes = (
        f"{row['eyes']:,} eyes of {row['dataset']}"
        if row["dataset"] != "other"
        else f"{row['eyes']:,} eyes"
    )
    return (
        f"On {eyes}, {labels.sum():,} of them with glaucoma, "
        f"{f'the {models} models together find' if models > 1 else 'the model finds'} "
        f"{row['sensitivity']:.0%} of the glaucoma and clear{'s' * (models == 1)} "
        f"{row['specificity']:.0%} of the normal eyes. The AUC is {row['auc']:.3f} "
        f"({row['auc_low']:.2f} to {row['auc_high']:.2f})."
        + f" {row['refused']:,} more could not be judged." * bool(row["refused"])
        + " That is too few eyes to tell much." * bool(min(labels.sum(), (~labels).sum()) < 20)
    )
