"""The doubts of a result in words, the same on every screen and in every file."""

from collections.abc import Collection, Iterable

from fundus_core.tasks.eye import Eye
from fundus_core.tasks.own_checks import BACKWARDS
from fundus_core.tasks.result import Doubt, Result
from fundus_core.text.predictions import score_text

QUESTIONS: dict[Doubt, str] = {
    "orientation": "Is this picture upright?",
    "side": "Which eye is this?",
}
# For the few words under one map of many.
MARKS: dict[Doubt, str] = {
    "empty": "empty map",
    "estimate": "estimate",
    "sum": "misses its sum",
    "edge": "marks the edge",
    "backwards": "may read backwards",
    "share": "misses the answer",
    "coarse": "too coarse for sectors",
}
SIMULATED = "Simulated picture: the rim was edited, so this is not a real eye."
_SENTENCES: dict[Doubt, str] = {
    "simulated": SIMULATED,
    "part": "This is eye {part} of a picture that shows more than one.",
    "outlines": "A model drew the outlines (dashed in pictures), and the sectors depend on them.",
    "borderline": "Where the call is borderline, the map explains only which way the model leans.",
    "empty": "An empty {method} map singles out no place, and has no scores.",
    "estimate": "A {method} estimate uses only some of the masks, and may differ from the exact map.",
    "sum": "Where {method} misses its sum, the map is rough and needs more steps.",
    "edge": "On InceptionV3, {method} marks the crop's edge whatever the eye, so its sector scores "
    "say nothing.",
    "backwards": BACKWARDS,
    "share": "This {method} map does not add up to the model's answer, so most of the evidence is "
    "missing from it. That is usual in a transformer. Compare it with Occlusion.",
    "classes": "This model has other classes too. Its scores: {classes}.",
    "coarse": "A block of this model's {method} map is wider than the disc's radius, so it cannot "
    "tell one sector from the next.",
}


def open_question(eye: Eye) -> str:
    """Word the question that the user has yet to answer about an eye, or give "" if there is none."""
    asked = QUESTIONS["orientation" if eye.orientation_question else "side"]
    return f"Not yet answered: {asked} {eye.question}" if eye.question else ""


def doubt_sentences(results: Iterable[Result], without: Collection[Doubt] = ()) -> list[str]:
    """Word each doubt of these results once."""
    said = (_sentence(x, doubt) for x in results for doubt in x.doubts if doubt not in without)
    return list(dict.fromkeys(said))


def _sentence(result: Result, doubt: Doubt) -> str:
    eye, method = result.explanation.eye, result.explanation.method
    if doubt in QUESTIONS:
        return open_question(eye)
    scores = (f"{name} {score_text(x)}" for name, x in (result.explanation.classes or {}).items())
    return _SENTENCES[doubt].format(part=eye.part, method=method.title, classes=", ".join(scores))
