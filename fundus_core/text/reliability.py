"""Whether an explanation can be trusted, in plain words."""

from dataclasses import dataclass
from typing import Literal

from fundus_core.metrics.sector_scores import Scores
from fundus_core.saliency.registry import other_seed
from fundus_core.tasks.evidence import Evidence
from fundus_core.text.sentences import listed, region_phrase

Bearing = Literal["supports", "doubt", "unknown"]
CAVEAT = (
    "These can expose a map, but cannot prove one: the models learned from the same photographs, and "
    "pure noise also differs from a control."
)
_CONTROLS = {"untrained": "an untrained network's", "shuffled": "a mislabelled twin's"}
_VERDICTS = {
    "passes": "differ clearly from",
    "fails": "cannot be told from",
    "unclear": "may not differ from",
}


@dataclass(frozen=True)
class Statement:
    topic: str
    bearing: Bearing
    text: str


def statements(evidence: Evidence, scheme: str, threshold: float) -> list[Statement]:
    scores = evidence.explanation.scores(scheme, threshold)
    if scores is None:
        lack = (
            "The map is empty." if evidence.explanation.is_empty else "Sectors need the eye's side."
        )
        methods: tuple[Bearing, str] = ("unknown", lack)
        place = methods
    else:
        others = {each.method.title: each.scores(scheme, threshold) for each in evidence.others}
        methods = _of_methods(scores, others)
        place = _of_place(evidence, scores, scheme, threshold)
    return [
        Statement("Other models", *_of_models(evidence)),
        Statement("Other methods", *methods),
        Statement("Chance", *place),
        Statement("Sanity checks", *_of_checks(evidence)),
    ]


def headline(found: list[Statement]) -> str:
    doubts = [each.topic.lower() for each in found if each.bearing == "doubt"]
    if doubts:
        count = f"{len(doubts)} of {len(found)} checks raise{'s' * (len(doubts) == 1)} doubt"
        return f"Read this map with caution: {count}."
    if all(each.bearing == "supports" for each in found):
        return f"This map holds up in all {len(found)} checks."
    return "Nothing speaks against this map so far, but not every check is in."


def _of_models(evidence: Evidence) -> tuple[Bearing, str]:
    if evidence.votes is None:
        return "unknown", "Not asked yet."
    call, count = evidence.explanation.call, len(evidence.votes.models)
    if (agreeing := evidence.votes.calls[call]) < count:
        others = count - agreeing
        return (
            "doubt",
            f"This model says {call}, but {others} of the {count} do{'es' * (others == 1)} not.",
        )
    return "doubt" if call == "borderline" else "supports", f"All {count} say {call}."


def _of_methods(scores: Scores, others: dict[str, Scores | None]) -> tuple[Bearing, str]:
    favoured = {title: each.favoured for title, each in others.items() if each}
    if not favoured:
        return "unknown", "No other map is at hand yet."
    same = [title for title, region in favoured.items() if region == scores.favoured]
    return (
        "supports" if 2 * len(same) > len(favoured) else "doubt",
        f"This map favours {region_phrase(scores.favoured)}. Of the {len(favoured)} others computed, "
        + (f"{listed(same)} {'does' if len(same) == 1 else 'do'} too." if same else "none does."),
    )


def _of_place(
    evidence: Evidence, scores: Scores, scheme: str, threshold: float
) -> tuple[Bearing, str]:
    explanation = evidence.explanation
    bearing: Bearing = "supports" if scores.leader else "doubt"
    text = f"{'The favoured region stands' if scores.leader else 'No region stands'} out clearly from chance."
    if not other_seed(explanation.method.family, explanation.settings):
        return bearing, f"{text} No randomness goes into this map."
    if evidence.reseeded is None:
        return "unknown" if scores.leader else bearing, f"{text} Another seed is not tried yet."
    again = evidence.reseeded.scores(scheme, threshold)
    if again and again.favoured == scores.favoured:
        return bearing, f"{text} Another seed favours the same region."
    elsewhere = f"favours {region_phrase(again.favoured)}" if again else "gives an empty map"
    return "doubt", f"{text} Another seed {elsewhere}."


def _of_checks(evidence: Evidence) -> tuple[Bearing, str]:
    if evidence.checks is None:
        return "unknown", "Not read yet."
    if not evidence.checks:
        return (
            "unknown",
            "The study did not check this method on this version of the model. Compare can, for this eye.",
        )
    checks = evidence.checks
    found = [
        f"{phrase} {' and '.join(controls)}"
        for word, phrase in _VERDICTS.items()
        if (controls := [_CONTROLS[name] for name, each in checks.items() if each.word == word])
    ]
    eyes = min(each.eyes for each in checks.values())
    text = f"On the study's {eyes} eyes, such maps {'; they '.join(found)}."
    if any(each.word != "passes" for each in checks.values()):
        return "doubt", text
    if len(checks) < len(_CONTROLS):
        return "unknown", f"{text} It has too few eyes for the other check."
    return "supports", text
