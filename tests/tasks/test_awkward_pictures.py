"""A picture gives the clean one's answer, or a question or refusal that names the cause."""

import cv2
import numpy as np
import pytest
import spoiled
from support import encoded, json_lines, round_mask, write

from fundus_core import Refused, explain, predict, read_eye
from fundus_core.anatomy.drawn import save_outlines
from fundus_core.anatomy.frame import Frame
from fundus_core.figures.scene import overview
from fundus_core.figures.still import draw_figure, draw_overlay
from fundus_core.metrics.calls import call_metrics, call_of
from fundus_core.photos.orientation import TURNS, Orientation
from fundus_core.photos.panels import Panel, find_panels
from fundus_core.tasks.result import Display, Result
from fundus_core.text.predictions import score_text


def read(pixels, **stated):
    return read_eye(encoded(np.ascontiguousarray(pixels), "BMP"), **stated)


@pytest.fixture(scope="module")
def small(retina):
    return cv2.resize(retina, (900, 900), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def clean(small):
    return read(small)


@pytest.fixture(scope="module")
def score(clean):
    return predict(clean).p_glaucoma


@pytest.mark.parametrize(
    "gains", [0.24, 0.4, 0.7, (0.85, 1, 1), (1, 1.15, 1), (1, 0.85, 1), (1, 1, 1.15)]
)
def test_exposure_and_colour_casts_leave_the_score_alone(small, score, gains):
    changed = predict(read(spoiled.scaled(small, gains)))
    assert (changed.call, changed.p_glaucoma) == ("normal", pytest.approx(score, abs=0.05))


def test_the_user_sees_true_colours_and_the_model_standard_ones(small):
    dark = read(spoiled.scaled(small, 0.4))
    explanation = explain(dark, "resnet50-1")
    assert dark.crop(224)[..., 0].mean() < 102
    expected = explanation.model.input.mean_colour
    assert explanation.crop.mean(axis=(0, 1)) == pytest.approx(expected, abs=0.5)


def outlined(pixels):
    return cv2.circle(pixels.copy(), (145, 411), 55, (255, 255, 255), 1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (spoiled.red_free, "red-free"),
        (lambda p: spoiled.red_free(p, (1.5, 1.1, 0.7)), "one hue"),
        (lambda p: spoiled.scaled(p, 1.7), "washed out"),
        (spoiled.squashed, "squashed: its round field is 1.5"),
        (lambda p: spoiled.squashed(p, 1, 0.8), "times as wide as tall"),
        (lambda p: spoiled.squashed(p[320:500, 55:235]), "squashed"),
        (outlined, "drawn over"),
    ],
)
def test_a_spoiled_picture_is_refused_with_its_cause(small, spoil, cause):
    with pytest.raises(Refused, match=cause):
        read(spoil(small))


def test_our_own_figure_is_scored_by_its_clean_half_and_its_overlay_is_refused(clean, score):
    result = Result.of(explain(clean, "resnet50-1"), Display())
    figure = read(np.asarray(draw_figure(result)))
    assert figure.outlines.center[0] < 448
    assert predict(figure).p_glaucoma == pytest.approx(score, abs=0.05)
    with pytest.raises(Refused, match="drawn over"):
        read(np.asarray(draw_overlay(result, 448)[0]))


@pytest.mark.parametrize(
    ("paper", "ink"), [((255,) * 3, (30,) * 3), ((250, 243, 225), (0,) * 3), ((14, 17, 23), (250,) * 3)]
)  # fmt: skip
def test_a_photograph_is_found_on_a_page(small, clean, score, paper, ink):
    page = spoiled.on_a_page(small, paper, ink)
    found = read(page)
    assert (found.side, found.part) == ("OS", None)
    assert found.outlines.center - [450, 300] == pytest.approx(clean.outlines.center, abs=3)
    assert predict(found).p_glaucoma == pytest.approx(score, abs=0.05)
    assert not overview(page, 450)[250:].any()  # its text could name the patient


def test_a_crop_on_a_page_gets_none_of_the_page(clean):
    tight = Frame.on_disc(clean.outlines.disc, 300, 0.9).cut(clean.photograph.pixels)
    assert read(spoiled.on_a_page(tight)).crop(224)[..., 2].max() < 200


def test_a_field_with_a_dark_ring_is_one_eye(small):
    y, x = np.indices(small.shape[:2]) - 450
    ringed = np.where(((np.hypot(x, y) > 380) & (np.hypot(x, y) < 410))[..., None], 0, small)
    ringed[:, 700:] = np.where((np.hypot(x, y) > 400)[:, 700:, None], 0, ringed[:, 700:])
    assert find_panels(ringed) == [Panel.whole(ringed)]


@pytest.mark.parametrize("seed", range(8))
def test_panels_are_found_to_the_pixel_in_reading_order(seed):
    rng, page = np.random.default_rng(seed), np.full((900, 1300, 3), 255, np.uint8)
    panels = [
        Panel(420 * column + rng.integers(9, 60), 440 * row + rng.integers(9, 60), *rng.integers(280, 340, 2))
        for row in range(rng.integers(1, 3))
        for column in range(rng.integers(1, 4))
    ]  # fmt: skip
    for panel in panels:
        panel.of(page)[:] = rng.integers((150, 60, 20), (200, 90, 50), panel.of(page).shape)
    assert find_panels(page) == panels


@pytest.mark.parametrize(
    ("gap", "ground", "is_crop"), [(0, 0, False), (40, 255, False), (0, 0, True)]
)
def test_two_eyes_are_never_taken_for_one(small, clean, gap, ground, is_crop):
    one = clean.crop(300) if is_crop else small
    pair = spoiled.side_by_side(one[:, ::-1], one, gap=gap, ground=ground)
    with pytest.raises(Refused, match="shows 2 eyes"):
        read(pair)
    assert [read(pair, part=part).side for part in (1, 2)] == ["OD", "OS"]
    with pytest.raises(Refused, match="no part 3"):
        read(pair, part=3)


def test_a_command_gives_a_row_for_each_eye_even_a_refused_one(small, command, tmp_path):
    write(tmp_path / "a_OD.bmp", spoiled.side_by_side(small[:, ::-1], small))
    write(tmp_path / "b.bmp", spoiled.side_by_side(cv2.GaussianBlur(small, (0, 0), 12), small))
    status, out, _ = command("predict", tmp_path, "--model", "resnet50-1", "--json")
    *both, blurred, other = json_lines(out)
    assert [(row["part"], row["eye"], row["call"]) for row in both] == [
        (1, "OD", "normal"),
        (2, "OS", "normal"),
    ]
    assert (status, other["part"]) == (1, 2)
    assert blurred["error"].startswith("Eye 1 of 2")
    assert "blurred" in blurred["error"]


@pytest.mark.parametrize(
    ("turn", "how"), [(90, "on its side"), (180, "upside down"), (270, "on its side")]
)
def test_a_turned_picture_raises_a_question_and_can_be_turned_back(small, clean, turn, how):
    turned = np.rot90(small, turn // 90)
    asked, answered = read(turned), read(turned, turn=turn)
    assert how in asked.orientation_question
    assert asked.side is None
    assert (answered.question, answered.side) == (None, "OS")
    np.testing.assert_array_equal(answered.crop(224), clean.crop(224))
    assert read(turned, turn=0).orientation_question is None


def test_a_crop_on_its_side_raises_a_question(clean):
    assert "on its side" in read(np.rot90(clean.crop(300))).orientation_question


def test_masks_and_saved_outlines_follow_a_turn(small, tmp_path):
    path = write(tmp_path / "eye.bmp", np.ascontiguousarray(np.rot90(small)))
    mask = write(
        tmp_path / "m.png", np.ascontiguousarray(np.rot90(round_mask((900, 900), (145, 411), 60)))
    )
    eye = read_eye(path, disc=mask, turn=90, mirror=True)
    assert (eye.side, eye.outlines.center) == ("OD", pytest.approx((899 - 145, 411), abs=0.1))
    saved = write(tmp_path / "o.json", save_outlines(eye.outlines, None, eye.photograph))
    np.testing.assert_array_equal(read_eye(path, outlines=saved).crop(64), eye.crop(64))


@pytest.mark.parametrize("orientation", [Orientation(t, m) for t in TURNS for m in (False, True)])
def test_points_move_with_their_pixels(orientation):
    pixels = np.random.default_rng(0).integers(0, 255, (5, 8, 3))
    points = np.argwhere(pixels[..., 0] >= 0)[:, ::-1]
    x, y = orientation.of_points(points, pixels).T
    turned = orientation.of_pixels(pixels)
    np.testing.assert_array_equal(turned[y, x], pixels.reshape(-1, 3))
    np.testing.assert_array_equal(orientation.turned_by(90).of_pixels(pixels), np.rot90(turned, -1))


def test_a_middling_score_is_borderline():
    scores = np.array([0.1, 0.19, 0.2, 0.55, 0.8, 0.81])
    assert [*map(call_of, scores)] == ["normal"] * 2 + ["borderline"] * 3 + ["glaucoma"]
    counts = call_metrics(np.array([0, 1, 0, 0, 1, 1], bool), scores)
    assert [*counts.values()] == [1, 1, 3, 2, 2, 1]
    assert score_text(0.8004) == "0.8004"
