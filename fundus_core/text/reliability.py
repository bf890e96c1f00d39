"""Whether an explanation can be trusted, in plain words."""

from dataclasses import dataclass
from typing import Literal

from fundus_core.metrics.sector_scores import Shares
from fundus_core.saliency.registry import other_seed
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.result import Display, Result
from fundus_core.text.words import listed, region_phrase

Bearing = Literal["supports", "doubt", "unknown"]
CAVEAT = (
    "These checks can expose a bad map, but cannot prove a good one. All the models learned from the "
    "same photographs, and even pure noise passes the sanity checks."
)
_CONTROLS = {"untrained": "is untrained", "shuffled": "is trained on wrong labels"}
_VERDICTS = {
    "passes": "This method's maps change when the model {}, as they should.",
    "fails": "This method's maps hardly change when the model {}.",
    "unclear": "It is unclear whether this method's maps change when the model {}.",
}


@dataclass(frozen=True)
class Check:
    topic: str
    bearing: Bearing
    text: str


def statements(evidence: Evidence, display: Display) -> list[Check]:
    """Give the four checks, for the score that `display` chooses."""
    if (shares := Result.of(evidence.explanation, display).shares) is None:
        is_empty = evidence.explanation.is_empty
        lack = "The map is empty." if is_empty else "Sectors need the eye's side."
        methods: tuple[Bearing, str] = ("unknown", lack)
        place = methods
    else:
        others = {each.method.title: Result.of(each, display).shares for each in evidence.others}
        methods, place = _of_methods(shares, others), _of_place(evidence, shares, display)
    return [
        Check("Other models", *_of_models(evidence)),
        Check("Other methods", *methods),
        Check("Chance", *place),
        Check("Sanity checks", *_of_checks(evidence)),
    ]


def headline(found: list[Check]) -> str:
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


def _of_methods(shares: Shares, others: dict[str, Shares | None]) -> tuple[Bearing, str]:
    favoured = {title: each.favoured for title, each in others.items() if each}
    if not favoured:
        return "unknown", "The other methods' maps are empty." if others else "Not computed yet."
    same = [title for title, region in favoured.items() if region == shares.favoured]
    different = [title for title in favoured if title not in same]
    text = f"This map favours {region_phrase(shares.favoured)}."
    for titles, verdict in ((same, "too"), (different, "not")):
        text += f" {listed(titles)} {'does' if len(titles) == 1 else 'do'} {verdict}." * bool(
            titles
        )
    return "supports" if len(same) > len(different) else "doubt", text


def _of_place(evidence: Evidence, shares: Shares, display: Display) -> tuple[Bearing, str]:
    explanation = evidence.explanation
    bearing: Bearing = "supports" if shares.leader else "doubt"
    text = f"{'The favoured' if shares.leader else 'No'} region stands out clearly from chance."
    if not other_seed(explanation.method.family, explanation.settings):
        return bearing, text
    if evidence.reseeded is None:
        return "unknown" if shares.leader else bearing, f"{text} Other noise is not tried yet."
    again = Result.of(evidence.reseeded, display).shares
    if again and again.favoured == shares.favoured:
        return bearing, f"{text} With other random noise the map favours the same region."
    elsewhere = f"favours {region_phrase(again.favoured)}" if again else "is empty"
    return "doubt", f"{text} With other random noise the map {elsewhere}."


def _of_checks(evidence: Evidence) -> tuple[Bearing, str]:
    if (checks := evidence.checks) is None:
        return "unknown", "Not read yet."
    if not checks:
        return "unknown", (
            "The study did not check this method, with these settings, on this version of the "
            "model. Compare can check it for this eye."
        )
    found = [
        sentence.format(" or ".join(controls))
        for word, sentence in _VERDICTS.items()
        if (controls := [_CONTROLS[name] for name, each in checks.items() if each.word == word])
    ]
    text = f"{' '.join(found)} That is from a study of {min(x.eyes for x in checks.values())} eyes."
    if any(each.word != "passes" for each in checks.values()):
        return "doubt", text
    if len(checks) < len(_CONTROLS):
        return "unknown", f"{text} It could not make the other check."
    return "supports", text
