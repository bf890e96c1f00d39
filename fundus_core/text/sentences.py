"""An explanation in plain words."""

from collections.abc import Iterable

import numpy as np

from fundus_core.anatomy.outlines import OutlineSource
from fundus_core.anatomy.sectors import REGION_NAMES, REGIONS, SECTORS, Scheme
from fundus_core.anatomy.side import Laterality, SideSource
from fundus_core.metrics.calls import BORDERLINE, CALLS
from fundus_core.metrics.evaluation import Row
from fundus_core.metrics.sector_scores import CLEAR_LEAD, Scores
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import Model
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.saliency.registry import Method
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.prediction import Prediction

NOT_A_DIAGNOSIS = "For research and teaching, not diagnosis."
FOOTNOTE = f"The score is not a patient's risk. {NOT_A_DIAGNOSIS}"
LIMITS = (
    f"The score runs from 0 to 1. Under {BORDERLINE[0]} the model says normal, over {BORDERLINE[1]} "
    "glaucoma, and between them the eye is borderline. The score is not a patient's risk. "
    "The shipped models learned from a few hundred research photographs, and do worse on other "
    "cameras, on tilted or hypoplastic discs, in high myopia and with other eye disease."
)
OUTLINE_SOURCES: dict[OutlineSource, str] = {
    "dataset": "Outlines from the dataset",
    "user": "Your outlines",
    "model": "Outlines by a model",
    "corrected": "Outlines corrected by you",
}
_SIDE_SOURCES: dict[SideSource, str] = {
    "user": "as you chose",
    "dicom": "from the DICOM file",
    "dataset": "from the dataset",
    "file name": "from the file's name",
    "model": "judged by a model",
}


def side_note(laterality: Laterality) -> str:
    if laterality.side is None or laterality.source is None:
        return "Side unknown"
    return f"{SIDE_NAMES[laterality.side]}, {_SIDE_SOURCES[laterality.source]}"


def score_text(p_glaucoma: float) -> str:
    """Two decimals, but never rounded to certainty or onto a dividing line."""
    if not 0.01 <= p_glaucoma <= 0.99:
        return "over 0.99" if p_glaucoma > 0.5 else "under 0.01"
    is_close = any(abs(p_glaucoma - line) < 0.005 for line in (0.5, *BORDERLINE))
    return f"{p_glaucoma:.{4 if is_close else 2}f}"


def summary(explanation: Explanation, scores: Scores | None) -> str:
    """One sentence. It names a sector only if that is clearly above chance."""
    opening, method = f"The model calls this eye {_called(explanation)}", explanation.method.title
    if explanation.is_empty:
        return f"{opening}, but the {method} map is empty: it singles out no place."
    if scores is None:
        needed = "set it upright" if explanation.eye.orientation_question else "say which eye it is"
        return f"{opening}; {needed} to get the sectors."
    if scores.leader is None:
        inside = 1 - scores.smoothed.regions["B"]
        excess = max(scores.smoothed.regions[sector] - scores.chance[sector] for sector in SECTORS)
        finding = (
            "but it is too small to single out a sector beyond chance"
            if excess >= CLEAR_LEAD
            else "and no sector stands out from chance"
        )
        return (
            f"{opening}; {inside:.0%} of the strongest {method} area lies on the disc, {finding}."
        )
    place = REGION_NAMES[scores.leader]
    place = place if scores.leader == "B" else f"in the {place} sector ({scores.leader})"
    answer = "leaning" if explanation.call == "borderline" else "answer"
    relation = (
        "rests mostly on" if explanation.method.kind == "contribution" else "is most sensitive to"
    )
    return (
        f"{opening}, and by {method} that {answer} {relation} what lies {place}: "
        f"{scores.smoothed.regions[scores.leader]:.0%} of the strongest area, "
        f"against {scores.chance[scores.leader]:.0%} by chance."
    )


def _called(explanation: Explanation) -> str:
    leaning = explanation.explained_class
    calls = {"glaucoma": "glaucomatous", "borderline": f"borderline (leaning to {leaning})"}
    return calls.get(explanation.call, "normal")


def region_phrase(region: str) -> str:
    return "the area outside the disc" if region == "B" else f"the {REGION_NAMES[region]} sector"


def listed(names: Iterable[str]) -> str:
    *first, last = [*names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def pink_note(threshold: float) -> str:
    return f"Pink: above {threshold:.0%} of the maximum"


def tile_note(explanation: Explanation, scores: Scores | None) -> str:
    """The answer, and the region furthest above chance."""
    parts = [f"{explanation.call.capitalize()}, score {score_text(explanation.p_glaucoma)}"]
    if scores:
        region = scores.favoured
        parts.append(f"{region.replace('B', 'Outside')} {scores.smoothed.regions[region]:.0%}")
    parts += ["empty map"] * explanation.is_empty + ["estimate"] * is_estimate(explanation)
    return " · ".join(parts)


def score_table(scores: Scores | None, scheme: Scheme) -> list[list[str]]:
    if scores is None:
        return []
    rows = {
        f"Paper's score ({scores.paper.pixels:,} px)": scores.paper.regions,
        f"Smoothed ({scores.smoothed.pixels:,} px)": scores.smoothed.regions,
        "Chance": scores.chance,
    }
    header = [f"Sectors: {scheme.title}", *REGIONS[:-1], "Outside"]
    return [header, *([name, *(f"{v:.0%}" for v in row.values())] for name, row in rows.items())]


def is_estimate(explanation: Explanation) -> bool:
    return explanation.notes.get("masks_run", 0) < explanation.notes.get("masks", 0)


def accuracy_note(explanation: Explanation) -> str:
    """How approximate the map is, where the method knows."""
    notes = explanation.notes
    if is_estimate(explanation):
        return f"Estimated from {notes['masks_run']} of {notes['masks']} masks."
    if "masks" in notes:
        return f"Exact: all {notes['masks']} masks."
    if "completeness_error" in notes:
        return (
            f"Completeness error {notes['completeness_error']:.2f} logits, "
            f"of a change of {notes['margin_change']:.2f}."
        )
    return ""


def settings_note(explanation: Explanation) -> str:
    listed = ", ".join(f"{name} {value}" for name, value in explanation.settings.items())
    return " ".join(filter(None, [listed and f"Settings: {listed}.", accuracy_note(explanation)]))


def map_title(method: Method, model: Model) -> str:
    return f"{method.title} · {model.title}"


def votes_sentence(prediction: Prediction) -> str:
    counts = {call: prediction.calls[call] for call in CALLS if prediction.calls[call]}
    if len(counts) == 1:
        return f"All {len(prediction.models)} models say {next(iter(counts))}."
    split = (
        "**The models disagree:**" if {"glaucoma", "normal"} <= counts.keys() else "Of the models,"
    )
    said = listed(f"{count} say{'s' * (count == 1)} {call}" for call, count in counts.items())
    return f"{split} {said}. Together: {prediction.call}."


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
