"""The headline of a signed map, and the checks under it."""

from dataclasses import replace

import pytest
from made_up_maps import made_up
from support import MIDDLE, at_clock, blob

from fundus_core import Prediction, simulate
from fundus_core.metrics.locating import Location
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.restoration import Restoration
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.track_record import Rate
from fundus_core.text import reliability
from fundus_core.text.results import summary
from fundus_core.text.track_record import record_sentence

RESTORED = Restoration({"TI": -0.5}, 0.41)


def signed(eye, center=None, scores=(0.89,) * 20, logits=1):
    """Evidence at one place, on which all four kinds of network agree."""
    spot = blob(at_clock(5.2, 66) if center is None else center, 14)
    spot, votes = logits * spot / spot.sum(), Prediction(dict(enumerate(scores)))
    sign = 1 if votes.p_glaucoma > 0.5 else -1
    each = made_up(eye, "hirescam", saliency=sign * spot, p=votes.p_glaucoma)
    by_group = dict.fromkeys("abcd", spot)
    return replace(each, progress=replace(each.progress, votes=votes, by_group=by_group))


@pytest.fixture(scope="module")
def notched(eye):
    return simulate(eye, {"TI": 0.85})


def said(explanation, restoration=None):
    return summary(replace(Result.of(explanation, Display()), restoration=restoration))


def doubts(explanation, restoration=RESTORED):
    evidence = Evidence(explanation, explanation.votes, checks={}, restoration=restoration)
    found = reliability.statements(evidence, Display())
    return [each.topic for each in found if each.bearing == "doubt"]


def test_the_headline_gives_the_answer_the_place_and_the_restored_score(notched):
    assert said(signed(notched), RESTORED) == (
        "All 20 models say glaucoma. The evidence points to the inferior temporal rim, which "
        "is also the thinnest. Restoring that rim lowers the score from 0.89 to 0.41."
    )
    assert said(signed(notched), Restoration({}, 0.95)).endswith(
        "raises the score from 0.89 to 0.95."
    )
    assert said(signed(notched, at_clock(0.8, 66))).endswith("to the superior temporal rim.")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"scores": (0.9, 0.9, 0.7)}, "2 of 3 models say glaucoma, and the rest lean that way."),
        ({"scores": (0.7, 0.6, 0.3)}, "Borderline: 2 of 3 models lean to glaucoma."),
        ({"scores": (0.1, 0.1)}, "say normal. What evidence there is for glaucoma points to"),
        (
            {"scores": (0.1, 0.1), "logits": -1},
            "the inferior temporal sector speaks most against it",
        ),
        ({"center": at_clock(3, 106)}, "outside the disc, on its temporal side."),
        ({"center": MIDDLE}, "in the middle of the cup."),
    ],
)
def test_other_answers_and_places_are_worded(eye, changes, words):
    assert words in said(signed(eye, **changes))


def test_doubt_is_raised_only_by_something_about_this_eye(eye, notched):
    sound = signed(notched)
    assert doubts(sound) == doubts(signed(eye, scores=(0.1,), logits=-1), None) == []
    assert doubts(signed(notched, scores=(0.7, 0.7))) == ["The answer"]
    assert doubts(sound, Restoration({}, 0.88)) == ["The rim"]
    assert doubts(signed(simulate(eye, {"all": -0.6})), None) == ["The rim"]
    assert doubts(signed(eye, at_clock(3, 106)), None) == ["The place"]
    elsewhere = dict.fromkeys("abc", sound.map[::-1]) | {"d": sound.map}
    assert doubts(replace(sound, progress=replace(sound.progress, by_group=elsewhere))) == [
        "The place"
    ]


def test_the_track_record_quotes_only_what_was_measured():
    record = {
        name: Rate(0.64, 0.5, 0.8, 50) for name in ("sector_right", "half_right_of_any_notch")
    }
    assert "right for 64% of 50" in record_sentence(
        Location("sector", ("T",), None, {}, {}), record
    )
    temporal = Location("half", ("TI", "T", "TS"), "temporal", {}, {})
    assert "No test" in record_sentence(temporal, record)
    assert "not been measured" in record_sentence(temporal, {})
