"""Whether an explanation can be trusted, in plain words."""

from dataclasses import dataclass
from typing import Literal

from scipy.special import logit

from fundus_core.metrics.locating import Location
from fundus_core.metrics.sector_scores import Shares
from fundus_core.saliency.registry import other_seed
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.prediction import predicted_class
from fundus_core.tasks.restoration import restoring_edit
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.track_record import track_record
from fundus_core.text.headlines import restoration_sentence
from fundus_core.text.track_record import record_sentence
from fundus_core.text.words import listed, region_phrase

Bearing = Literal["supports", "doubt", "unknown", "context"]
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
_MOST_DISSENT = 0.25  # the share of the models that may lean the other way
_LEAST_DROP = 0.25  # in logits


@dataclass(frozen=True)
class Check:
    topic: str
    bearing: Bearing
    text: str


def statements(evidence: Evidence, display: Display) -> list[Check]:
    """Give the four checks, for the score that `display` chooses."""
    if evidence.explanation.gives_reason:
        return _of_signed_map(evidence, display)
    if (shares := Result.of(evidence.explanation, display).shares) is None:
        is_empty = evidence.explanation.is_empty
        lack = "The map is empty." if is_empty else "Sectors need the eye's side."
        methods: tuple[Bearing, str] = ("unknown", lack)
        place = methods
    else:
        others = {each.method.title: Result.of(each, display).shares for each in evidence.others}
        methods, place = _of_methods(shares, others), _of_place(evidence, shares, display)
        if evidence.explanation.model.is_black_box:
            methods = ("context", "The quick methods need a gradient, which this model lacks.")
    return [
        Check("Other models", *_of_models(evidence)),
        Check("Other methods", *methods),
        Check("Chance", *place),
        Check("Sanity checks", *_of_checks(evidence)),
    ]


def headline(found: list[Check]) -> str:
    checks = [each.bearing for each in found if each.bearing != "context"]
    if doubts := checks.count("doubt"):
        count = f"{doubts} of {len(checks)} checks raise{'s' * (doubts == 1)} doubt"
        return f"Read this map with caution: {count}."
    if "unknown" in checks:
        return "Nothing speaks against this map so far, but not every check is in."
    return "No check raises doubt about this map."


def _of_signed_map(evidence: Evidence, display: Display) -> list[Check]:
    explanation, result = evidence.explanation, evidence.result(display)
    found = [Check("The answer", *_of_models(evidence))]
    if (location := result.location) is None:
        return [*found, Check("The place", "unknown", "Sectors need the eye's side.")]
    if explanation.votes:
        found.append(Check("The place", *_of_architectures(result, location)))
    else:
        found.append(Check("Sanity checks", *_of_checks(evidence)))
    record = record_sentence(location, track_record(explanation.model, explanation.method))
    return [
        *found,
        Check("The rim", *_of_rim(result, location)),
        Check("Track record", "context", record),
    ]


def _of_models(evidence: Evidence) -> tuple[Bearing, str]:
    if (votes := evidence.votes) is None:
        return "unknown", "Not asked yet."
    explanation, count = evidence.explanation, len(votes.models)
    call, leaning = explanation.call, predicted_class(explanation.p_glaucoma)
    dissent = count - votes.votes[leaning]
    others = f"{dissent} of the {count} models lean{'s' * (dissent == 1)} the other way."
    if call == "borderline":
        return "doubt", f"The score is borderline. {others * bool(dissent)}".strip()
    if dissent:
        bearing: Bearing = "doubt" if dissent > _MOST_DISSENT * count else "supports"
        return bearing, f"The answer is {call}, though {others}"
    return "supports", f"All {count} models lean to {leaning}."


def _of_architectures(result: Result, location: Location) -> tuple[Bearing, str]:
    """See whether each kind of network, on its own, finds evidence in the place that is named."""
    if location.extent == "outside":
        return (
            "doubt",
            "The evidence lies outside the disc, so it may be something other than glaucoma.",
        )
    explanation, scheme = result.explanation, result.display.scheme
    own = [explanation.location(scheme, group) for group in explanation.progress.by_group]
    agreeing = sum(location.is_echoed_by(each) for each in own if each)
    found = "no clear evidence" if location.extent == "none" else "the evidence there"
    count = f"All {agreeing}" if agreeing == len(own) else f"{agreeing} of the {len(own)}"
    text = f"{count} kinds of network find{'s' * (agreeing == 1)} {found}, each on its own."
    return "supports" if 2 * agreeing >= len(own) else "doubt", text


def _of_rim(result: Result, location: Location) -> tuple[Bearing, str]:
    explanation = result.explanation
    if not location.sectors:
        return "context", "No rim is named, so none was restored."
    if explanation.eye.vcdr is None:
        return "context", "No cup is outlined, so the rim cannot be measured or restored."
    if not restoring_edit(explanation, result.display.scheme):
        return "doubt", "The outlines show a rim of healthy width there. Check them."
    if (restored := result.restoration) is None:
        return "unknown", "Not restored yet."
    if logit(explanation.p_glaucoma) - logit(restored.p_glaucoma) < _LEAST_DROP:
        return "doubt", f"The answer hardly depends on its width. {restoration_sentence(result)}"
    return "supports", (
        "It is thinner than the median healthy rim, and the score falls when the picture is edited "
        "to widen it."
    )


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
