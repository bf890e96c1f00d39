"""A result in plain words: what it says, and how it was scored."""

from fundus_core.anatomy.sectors import REGION_NAMES, REGIONS, SCHEMES, SECTORS
from fundus_core.metrics.sector_scores import CLEAR_LEAD, SCORES
from fundus_core.models.catalogue import Model
from fundus_core.models.model import NOT_GLAUCOMA
from fundus_core.saliency.registry import Method
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.facts import named_place
from fundus_core.tasks.result import Display, Result
from fundus_core.text.cards import stated_note
from fundus_core.text.doubts import MARKS, doubt_sentences
from fundus_core.text.eyes import OUTLINE_SOURCES, side_note
from fundus_core.text.headlines import headline
from fundus_core.text.predictions import call_word, leaning_word, score_text
from fundus_core.text.words import region_label

_ADJECTIVES = {"smoothed": "smoothed", "paper": "unsmoothed"}


def summary(result: Result) -> str:
    """Say what the map shows. An unsigned map names a sector only if that is clearly above chance."""
    if result.explanation.gives_reason:
        return headline(result)
    explanation, scores, shares = result.explanation, result.scores, result.shares
    model, method = explanation.model, explanation.method.title
    opening = f"The model calls this eye {_called(explanation)}"
    if model.kind == "elsewhere":
        opening = "This map was made elsewhere"
    named = f"{method} map" + f" for {model.target}" * bool(model.target)
    if explanation.is_empty:
        return f"{opening}, but the {named} is empty: it singles out no place."
    if scores is None or shares is None:
        needed = "set it upright" if explanation.eye.orientation_question else "say which eye it is"
        return f"{opening}; {needed} to get the sectors."
    scored = _ADJECTIVES[result.display.score]
    inside = 1 - shares.regions["B"]
    on_disc = f"{inside:.0%} of the strongest area of the {scored} {named} lies on the disc"
    if explanation.placement.is_whole:
        said = f"{opening}; {on_disc}, which covers {1 - scores.chance['B']:.0%} of the picture."
        if (leader := shares.leader) and leader != "B":
            share = shares.regions[leader]
            said += f" The {REGION_NAMES[leader]} sector ({leader}) stands out, with {share:.0%}."
        return said
    if shares.leader is None:
        excess = max(shares.regions[sector] - scores.chance[sector] for sector in SECTORS)
        finding = (
            "but it is too small to single out a sector beyond chance"
            if excess >= CLEAR_LEAD
            else "and no sector stands out from chance"
        )
        return f"{opening}; {on_disc}, {finding}."
    place = REGION_NAMES[shares.leader]
    place = place if shares.leader == "B" else f"in the {place} sector ({shares.leader})"
    answer = "that leaning" if explanation.call == "borderline" else "that answer"
    answer = f"its score for {model.target}" if model.target else answer
    relation = (
        "rests mostly on" if explanation.method.kind == "contribution" else "is most sensitive to"
    )
    finding = (
        "it is strongest"
        if model.kind == "elsewhere"
        else f"by {method} {answer} {relation} what lies"
    )
    return (
        f"{opening}, and {finding} {place}: "
        f"{shares.regions[shares.leader]:.0%} of the {scored} map's strongest area, "
        f"against {scores.chance[shares.leader]:.0%} by chance."
    )


def map_title(method: Method, model: Model) -> str:
    return f"{method.title}{f' for {model.target}' * bool(model.target)} · {model.title}"


def area_note(display: Display) -> str:
    """Say what the pink line encloses."""
    return f"Strongest: over {display.threshold:.0%} of the {_ADJECTIVES[display.score]} map's peak"


def scoring_note(display: Display) -> str:
    """Say what the sector scores are."""
    return (
        f"{SCORES[display.score]} scores, threshold {display.threshold:.0%}, "
        f"sectors {SCHEMES[display.scheme].title}."
    )


def wheel_note(result: Result) -> str:
    """Say what the numbers on one result's wheel are."""
    if not result.location:
        return scoring_note(result.display)
    return (
        "Strength of the evidence on each rim, for (+) or against (-) glaucoma. "
        f"Sectors {SCHEMES[result.display.scheme].title}."
    )


def tile_note(result: Result) -> str:
    """Give the answer, the place that the map points to and its doubts, in a few words."""
    explanation = result.explanation
    answer = f"{call_word(explanation).capitalize()}, score {score_text(explanation.p_glaucoma)}"
    parts = [answer] * (explanation.model.kind != "elsewhere")
    if location := result.location:
        place = named_place(location)
        parts.append("no clear evidence" if location.extent == "none" else f"evidence: {place}")
    elif shares := result.shares:
        parts.append(f"{region_label(shares.favoured)} {shares.regions[shares.favoured]:.0%}")
    return " · ".join([*parts, *(MARKS[doubt] for doubt in result.doubts if doubt in MARKS)])


def score_table(result: Result) -> list[list[str]]:
    """Give rows of text: the regions, the chosen score, the other score, and chance.

    A signed map has the evidence in each region instead.
    """
    if location := result.location:
        figures = {"Strength on the rim": location.strength, "Part of the answer": location.logits}
        return [
            ["Evidence for (+) and against (-)", *map(region_label, REGIONS)],
            *([name, *(f"{v:+z.1f}" for v in row.values())] for name, row in figures.items()),
        ]
    if result.scores is None:
        return []
    rows = {}
    for score in sorted(SCORES, key=lambda score: score != result.display.score):
        shares, shown = getattr(result.scores, score), ", shown" * (score == result.display.score)
        rows[f"{SCORES[score]}, {shares.pixels:,} px{shown}"] = shares.regions
    rows["Chance"] = result.scores.chance
    header = ["Share of the strongest area", *map(region_label, REGIONS)]
    return [header, *([name, *(f"{v:.0%}" for v in row.values())] for name, row in rows.items())]


def accuracy_note(explanation: Explanation) -> str:
    """Say how approximate the map is, where the method knows."""
    notes = explanation.notes
    if "masks" in notes:
        run, masks = notes["masks_run"], notes["masks"]
        return (
            f"Estimated from {run} of {masks} masks."
            if run < masks
            else f"Exact: all {masks} masks."
        )
    if "completeness_error" in notes:
        return (
            f"The map should sum to {notes['margin_change']:.2f}, the change in the model's raw "
            f"output, and is off by {notes['completeness_error']:.2f}"
            + (f" after {notes['steps_run']:.0f} steps." if "steps_run" in notes else ".")
        )
    return ""


def settings_list(explanation: Explanation) -> str:
    return ", ".join(f"{name} {value}" for name, value in explanation.settings.items())


def settings_note(explanation: Explanation) -> str:
    settings = _settings_and_precision(explanation)
    return f"{settings and f'Settings: {settings}.'} {accuracy_note(explanation)}".strip()


def small_print(results: list[Result]) -> list[str]:
    """Give what a file of one eye's results must say: side, outlines, scoring, settings and doubts."""
    eye, explanations = results[0].explanation.eye, [result.explanation for result in results]
    settings = {x.method.title: _settings_and_precision(x) for x in explanations if x.settings}
    lines = [
        f"{side_note(eye.laterality)}. {OUTLINE_SOURCES[eye.outlines.source]}. "
        + (wheel_note(results[0]) if len(results) == 1 else scoring_note(results[0].display)),
        " ".join(f"{method}: {values}." for method, values in settings.items()),
        *dict.fromkeys(stated_note(x.model) for x in explanations),
        *doubt_sentences(results),
    ]
    return list(filter(None, lines))


def _settings_and_precision(explanation: Explanation) -> str:
    rounding = "" if explanation.precision == "float32" else f", in {explanation.precision}"
    return settings_list(explanation) + rounding


def _called(explanation: Explanation) -> str:
    leaning = f"borderline (leaning to {leaning_word(explanation)})"
    said = {"glaucoma": "glaucomatous", "borderline": leaning, NOT_GLAUCOMA: "not glaucomatous"}
    return said.get(call_word(explanation), "normal")
