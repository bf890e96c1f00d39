from dataclasses import replace

import numpy as np
import pytest
from made_up_maps import made_up, two_minded
from PIL import ImageColor
from scipy import ndimage
from support import at_clock

from fundus_core.anatomy.side import Laterality
from fundus_core.figures import colours, still
from fundus_core.tasks.result import Display, Result


def overlay(explanation, **display):
    return np.asarray(still.draw_overlay(Result.of(explanation, Display(**display)), 448)[0])


@pytest.mark.parametrize(
    ("score", "place"), [("smoothed", at_clock(5.2, 60)), ("paper", (60, 112))]
)
def test_the_pink_line_goes_round_the_area_that_is_scored(eye, score, place):
    is_pink = (overlay(two_minded(eye), score=score) == ImageColor.getrgb(colours.STRONGEST)).all(
        -1
    )
    assert np.argwhere(is_pink).mean(axis=0)[::-1] / 2 == pytest.approx(place, abs=2)


def test_hidden_layers_stay_hidden_and_red_free_is_grey(eye):
    np.testing.assert_array_equal(overlay(made_up(eye), layers=[]), eye.crop(448))
    np.testing.assert_array_equal(overlay(made_up(eye), layers=["Map"], opacity=0), eye.crop(448))
    grey = overlay(made_up(eye), layers=["Red-free"])
    assert np.abs(grey - (1.4 * eye.crop(448)[..., 1:2]).clip(0, 255)).max() <= 0.5


@pytest.mark.parametrize("layer", ["Disc", "Cup"])
@pytest.mark.parametrize("source", ["model", "user"])
def test_only_a_models_outlines_are_dashed(eye, layer, source):
    drawn = replace(eye, outlines=replace(eye.outlines, source=source))
    line = np.abs(overlay(made_up(drawn), layers=[layer]).astype(int) - eye.crop(448)).max(-1) > 8
    pieces = ndimage.label(line, np.ones((3, 3)))[1]
    assert pieces > 20 if source == "model" else pieces == 1


@pytest.mark.parametrize("is_grid", [False, True])
def test_a_figure_says_what_it_shows_with_every_doubt_and_nothing_runs_off_it(
    monkeypatch, eye, is_grid
):
    written, lettering = [], still._lettering
    monkeypatch.setattr(still, "_lettering", lambda *x: written.append(x[0]) or lettering(*x))
    unsure = replace(eye, part=2, laterality=Laterality("OS", "file name", "It looks right."))
    explanation = made_up(unsure, "guided", model="inceptionv3-1", p=0.6)
    result = Result.of(explanation, Display(score="paper", threshold=0.6, scheme="garway-heath"))
    if is_grid:
        panel = still.Panel("Guided Backpropagation", result, "")
        figure = still.draw_grid("InceptionV3, fold 1", "", [panel] * 6)
    else:
        figure = still.draw_figure(result)
    wanted = [
        "Guided Backpropagation",
        "InceptionV3, fold 1",
        "Unsmoothed (paper's) scores, threshold 60%, sectors Garway-Heath 2000",
        "Not yet answered: Which eye is this? It looks right.",
        "eye 2 of a picture",
        "A model drew the outlines",
        "borderline",
        "crop's edge",
        *(["Photograph", "each map's own top"] if is_grid else ["top 0.5% of pixels"]),
    ]
    assert [words for words in wanted if words not in " ".join(written)] == []
    pixels = np.asarray(figure)
    assert pixels[-4:].min() == pixels[:, -4:].min() == 255
