"""The reason for an answer in a clinician's words, from a signed map."""

from fundus_core.anatomy.sectors import REGION_NAMES, SECTORS
from fundus_core.metrics.locating import Location
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.prediction import predicted_class
from fundus_core.tasks.result import Result
from fundus_core.text.predictions import call_word, leaning_word, score_text

_SUBJECTS = {
    "glaucoma": "The evidence",
    "borderline": "The evidence for glaucoma",
    "normal": "What evidence there is for glaucoma",
}
_THINNEST = {
    "sector": ", which is also the thinnest",
    "half": ", which includes the thinnest sector",
}


def headline(result: Result) -> str:
    """Give the answer, where its evidence lies, and what restoring that rim does, once known."""
    explanation, location = result.explanation, result.location
    if location is None:
        needed = "Set it upright" if explanation.eye.orientation_question else "Say which eye it is"
        return f"{_answer(explanation)} {needed} to learn where the evidence lies."
    return (
        f"{_answer(explanation)} {_where(result, location)} {restoration_sentence(result)}".strip()
    )


def _place(location: Location) -> str:
    """Say where the evidence lies. It only points to a rim, since the cup often holds more."""
    match location.extent:
        case "sector":
            return f"points to the {REGION_NAMES[location.sectors[0]]} rim"
        case "half":
            return f"points to the {location.direction} rim"
        case "poles":
            return "points to the superior and inferior rim"
        case "all round":
            return f"lies {'nearly ' * (len(location.sectors) < len(SECTORS))}all round the rim"
        case "cup":
            return "lies in the middle of the cup"
    return f"is strongest outside the disc, on its {REGION_NAMES[location.direction or '']} side"


def restoration_sentence(result: Result) -> str:
    if not (restored := result.restoration):
        return ""
    is_one = result.location and result.location.extent in ("sector", "half")
    opening = f"Restoring {'that' if is_one else 'the'} rim"
    before, after = result.explanation.p_glaucoma, restored.p_glaucoma
    if score_text(before) == score_text(after):
        return f"{opening} leaves the score at {score_text(before)}."
    verb = "lowers" if after < before else "raises"
    return f"{opening} {verb} the score from {score_text(before)} to {score_text(after)}."


def _answer(explanation: Explanation) -> str:
    call, leaning, votes = (
        explanation.call,
        predicted_class(explanation.p_glaucoma),
        explanation.votes,
    )
    if votes is None:
        said = f", leaning to {leaning_word(explanation)}" * (call == "borderline")
        return f"The model says {call_word(explanation)}{said}."
    if call == "borderline":
        count = _count(votes.votes[leaning], len(votes.models))
        return f"Borderline: {count} models lean to {leaning}."
    saying, total = votes.calls[call], len(votes.models)
    rest = ", and the rest lean that way" * (saying < votes.votes[leaning] == total)
    return f"{_count(saying, total).capitalize()} models say {call}{rest}."


def _where(result: Result, location: Location) -> str:
    explanation = result.explanation
    if location.extent == "none":
        against = min(SECTORS, key=location.strength.__getitem__)
        if explanation.call != "normal" or location.strength[against] >= 0:
            return "No place gives clear evidence for glaucoma."
        return (
            "No place gives clear evidence for glaucoma. Along the rim, the "
            f"{REGION_NAMES[against]} sector speaks most against it."
        )
    rim = explanation.eye.rim(result.display.scheme)
    thinnest = _THINNEST.get(location.extent, "") * bool(rim and rim.thinnest in location.sectors)
    return f"{_SUBJECTS[explanation.call]} {_place(location)}{thinnest}."


def _count(some: int, every: int) -> str:
    return f"all {every}" if some == every else f"{some} of {every}"
