from dataclasses import replace

import numpy as np
import pytest
from made_up_maps import made_up, two_minded

from fundus_core import explain
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.anatomy.side import Laterality
from fundus_core.metrics.locating import Location
from fundus_core.tasks.result import Display, Result, share_summary
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.results import summary, tile_note


@pytest.fixture
def certain(eye):
    return replace(eye, outlines=replace(eye.outlines, source="user"))


@pytest.mark.parametrize(("score", "region"), [("smoothed", "TI"), ("paper", "N")])
def test_the_area_the_shares_the_ranks_and_the_words_follow_the_chosen_score(eye, score, region):
    result = Result.of(two_minded(eye), Display(score=score))
    counts = np.bincount(eye.regions(224)[result.area()], minlength=7)
    assert [*result.shares.regions.values()] == pytest.approx(counts / counts.sum())
    assert result.shares.favoured == REGIONS[result.ranks().observed.argmax()] == region
    assert f"{region} {result.shares.regions[region]:.0%}" in tile_note(result)
    assert ("inferior temporal" in summary(result)) == (score == "smoothed")
    assert ("unsmoothed" in summary(result)) == (score == "paper")


@pytest.mark.parametrize("score", ["smoothed", "paper"])
def test_a_signed_maps_note_names_the_rim_that_its_arc_marks(eye, score):
    explanation = explain(eye, "resnet50-1", "hirescam")
    for location, words in {
        ("sector", ("TS",), None): "evidence: TS",
        ("half", ("NI", "TI"), "inferior"): "evidence: inferior",
        ("none", (), None): "no clear evidence",
    }.items():
        result = Result.of(explanation, Display(score=score))
        vars(result)["location"] = Location(*location, {}, {})
        assert tile_note(result).split(" · ")[1] == words


@pytest.mark.parametrize(
    ("of_eye", "of_map", "doubt", "words"),
    [
        ({"orientation_question": "It seems turned."}, {}, "orientation", "upright? It seems"),
        ({"laterality": Laterality("OS", "file name", "Hm.")}, {}, "side", "eye is this? Hm."),
        ({"part": 2}, {}, "part", "eye 2 of a picture"),
        ({}, {"p": 0.6}, "borderline", "borderline"),
        ({}, {"hour": None}, "empty", "empty Grad-CAM map"),
        ({}, {"method": "scorecam", "masks": 9, "masks_run": 8}, "estimate", "Score-CAM estimate"),
        ({}, {"margin_change": -2, "completeness_error": 0.21}, "sum", "misses its sum"),
        ({}, {"margin_change": -8, "completeness_error": 0.41}, "sum", "misses its sum"),
        ({}, {"method": "guided", "model": "inceptionv3-2"}, "edge", "crop's edge"),
    ],
)
def test_each_doubt_is_raised_alone_and_has_words(certain, of_eye, of_map, doubt, words):
    result = Result.of(made_up(replace(certain, **of_eye), **of_map), Display())
    assert result.doubts == [doubt]
    (sentence,) = doubt_sentences([result, result])
    assert words in sentence


def test_a_sound_map_has_no_doubt_but_outlines_that_a_model_drew(certain, eye):
    sound = {"masks": 9, "masks_run": 9, "margin_change": -8, "completeness_error": 0.39}
    assert Result.of(made_up(certain, "guided", **sound), Display()).doubts == []
    assert Result.of(made_up(eye), Display()).doubts == ["outlines"]


def test_the_summary_of_shares_is_their_mean_and_spread(eye):
    results = [Result.of(made_up(eye, hour=hour), Display()) for hour in (9, 3)]
    nasal = share_summary(results)["N"]
    assert [*nasal.values()][:4] == pytest.approx([0.5, 0.5**0.5, 0, 1])
    assert "standard_deviation" not in share_summary(results[:1])["N"]
