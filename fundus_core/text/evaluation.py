"""How well models did on a set of eyes, in words."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fundus_core.metrics.evaluation import UNNAMED, Row
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.tasks.evaluation import Cause, LeftOut

FOLD = (
    "A fold is one of several models of an architecture, each trained on its own selection of eyes."
)
TABLE_KEY = (
    f"{FOLD} ★ marks the fold with the best balanced accuracy on this very set, so its figures "
    "flatter it. Together measures the mean of the models' scores."
)
ROC_KEY = "Thin lines are single models, and thick ones are an architecture's mean score."
CALIBRATION_KEY = "Above the diagonal, scores are too low for this set."
_CAUSES: dict[Cause, str] = {
    "unlabelled": "Not labelled normal or glaucoma",
    "trained on": "Used to train the models",
    "refused": "Unreadable or refused",
    "copy": "Copies of another photograph",
    "opposite labels": "Copies with opposite labels",
}


def group_title(group: str) -> str:
    """Give the title of a group of models, from the name that stored results have for it."""
    architecture, _, control = group.partition("-")
    if architecture not in ARCHITECTURES or "." in group:
        return group
    return ", ".join(filter(None, [ARCHITECTURES[architecture].title, control]))


def summary_row_title(name: str) -> str:
    titles = {"mean of these": "Mean of all", "together": "Together"}
    return titles.get(name) or f"{group_title(name.removeprefix('mean of '))}, mean"


def calls_summary(row: Row) -> str:
    """Say how often each call was right."""
    said = {
        "glaucoma": "The call glaucoma was right for {} of {} eyes.",
        "normal": "The call normal was right for {} of {}.",
        "borderline": "Borderline calls leaned the right way for {} of {}.",
    }
    return " ".join(
        text.format(f"{row[f'right_{call}']:,}", f"{row[f'called_{call}']:,}")
        for call, text in said.items()
        if row[f"called_{call}"]
    )


def accuracy_summary(row: Row, labels: np.ndarray, models: int) -> str:
    eyes = (
        f"{row['eyes']:,} eyes of {row['dataset']}"
        if row["dataset"] != UNNAMED
        else f"{row['eyes']:,} eyes"
    )
    return (
        f"On {eyes}, {labels.sum():,} of them with glaucoma, "
        f"{f'the {models} models together find' if models > 1 else 'the model finds'} "
        f"{row['sensitivity']:.0%} of the glaucoma and clear{'s' * (models == 1)} "
        f"{row['specificity']:.0%} of the normal eyes. The AUC is {row['auc']:.3f} "
        f"({row['auc_low']:.2f} to {row['auc_high']:.2f})."
        + f" {row['refused']:,} more could not be scored." * bool(row["refused"])
        + " That is too few eyes to tell much." * bool(min(labels.sum(), (~labels).sum()) < 20)
        + f" {backwards_note(row)}".rstrip()
    )


def backwards_note(row: Row) -> str:
    return (
        "An AUC under 0.5 means that glaucoma eyes score lower than normal ones. Check the order of "
        "the model's classes, and your labels."
    ) * bool(row["auc"] < 0.5)


def controls_summary(rows: list[Row]) -> str:
    """Say how well the controls tell glaucoma, and what to expect of them."""
    aucs, dataset = [row["auc"] for row in rows], rows[0]["dataset"]
    return (
        f"On {rows[0]['eyes']:,} eyes{f' of {dataset}' * (dataset != UNNAMED)}, the controls' AUC runs "
        f"from {min(aucs):.2f} to {max(aucs):.2f}, where guessing gives 0.5. A control can land well "
        "above or below 0.5 by luck, because it may happen to respond to a sign of glaucoma."
    )


def left_out_summary(photographs: int, left_out: list[LeftOut]) -> str:
    """Say how many photographs count, and why the others do not. It names no file."""
    counts = Counter(each.cause for each in left_out)
    causes = [f" {text}: {counts[cause]:,}." for cause, text in _CAUSES.items() if counts[cause]]
    counted = f"Photographs that count: {photographs - len(left_out):,} of {photographs:,}."
    return counted + "".join(causes)


def left_out_reasons(left_out: list[LeftOut], name_of: Callable[[Path], str]) -> dict[str, str]:
    """Say, by file name, why each refused or copied photograph does not count."""

    def reason(each: LeftOut) -> str:
        if not each.same_as:
            return each.refusal
        ending = "counts once" if each.cause == "copy" else "has the opposite label. Neither counts"
        return f"It is the same picture as {name_of(each.same_as)}, which {ending}."

    return {name_of(each.path): reason(each) for each in left_out if each.same_as or each.refusal}
