"""Old names, until their users have moved."""

# ruff: noqa: F401
from fundus_core.anatomy.sectors import REGION_NAMES, REGIONS, SECTORS, Scheme
from fundus_core.metrics.sector_scores import CLEAR_LEAD, Scores
from fundus_core.models.catalogue import Model
from fundus_core.saliency.registry import Method
from fundus_core.tasks.explanation import Explanation
from fundus_core.text.evaluation import (
    accuracy_summary,
    calls_summary,
    group_title,
    summary_row_title,
)
from fundus_core.text.eyes import OUTLINE_SOURCES, side_note
from fundus_core.text.predictions import (
    FOOTNOTE,
    LIMITS,
    NOT_A_DIAGNOSIS,
    score_text,
    votes_sentence,
)
from fundus_core.text.words import listed, region_phrase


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
