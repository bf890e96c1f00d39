import json

import numpy as np
import pytest
from support import DISC, MIDDLE, round_mask, write

from fundus_core.anatomy.drawn import Masks, corrected, load_outlines, save_outlines
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.measures import measure_rim, vertical_cdr
from fundus_core.anatomy.outlines import Outlines, centroid, circle, diameter, dice, trace
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.anatomy.side import decide_side
from fundus_core.errors import UnreadableFile
from fundus_core.photos.photograph import Photograph

STANDARD = SCHEMES[DEFAULT_SCHEME]
PHOTOGRAPH = Photograph(np.zeros((240, 300, 3), np.uint8))
DISC_MASK, CUP_MASK = (round_mask((240, 300), (140, 110), radius) for radius in (80, 40))
OUTLINES = Outlines(DISC, circle(MIDDLE, 42), "model")


@pytest.mark.parametrize("seed", range(8))
def test_the_disc_spans_three_quarters_of_its_crop(seed):
    rng = np.random.default_rng(seed)
    radius = rng.uniform(40, 200)
    mask = round_mask((700, 900), rng.uniform(radius + 2, 698 - radius, 2), radius)
    disc = trace(mask > 0)
    frame = Frame.on_disc(disc, 224)
    seen = trace(frame.cut(mask) / 255)
    assert diameter(seen) == pytest.approx(168, abs=2.5)
    assert centroid(seen) == pytest.approx(MIDDLE, abs=1.2)
    assert centroid(frame.inward(disc)) == pytest.approx(centroid(seen), abs=0.2)
    np.testing.assert_allclose(frame.outward(frame.inward(disc)), disc)


def test_dice_of_nested_circles():
    assert dice(DISC, circle(MIDDLE, 42)) == pytest.approx(2 * 0.25 / 1.25, abs=0.003)


def speckled(mask):
    mask = mask.copy()
    mask[5:8, 5:8] = 255
    return mask


@pytest.mark.parametrize(
    ("suffix", "saved"),
    [
        (".png", lambda mask: mask),
        (".png", lambda mask: mask // 255),
        (".png", lambda mask: mask > 0),
        (".png", lambda mask: 255 - mask),
        (".png", lambda mask: np.dstack([mask, 0 * mask, 0 * mask])),
        (".png", lambda mask: np.dstack([0 * mask, 0 * mask, mask // 255])),
        (".png", speckled),
        (".jpg", lambda mask: mask),
    ],
)
def test_masks_as_people_save_them(tmp_path, suffix, saved):
    disc = write(tmp_path / f"disc{suffix}", saved(DISC_MASK))
    cup = write(tmp_path / f"cup{suffix}", saved(CUP_MASK))
    outlines = Masks(disc, cup).read(PHOTOGRAPH, "user")
    assert outlines.center == pytest.approx([140, 110], abs=0.1)
    assert outlines.diameter == pytest.approx(161, abs=0.6)
    assert vertical_cdr(outlines) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("shades", [(255, 128, 0), (0, 1, 2), (0, 128, 255)])
def test_one_mask_of_three_shades_gives_both(tmp_path, shades):
    mask = np.array(shades, np.uint8)[(DISC_MASK > 0).astype(int) + (CUP_MASK > 0)]
    path = write(tmp_path / "both.png", mask)
    assert vertical_cdr(Masks(path, path).read(PHOTOGRAPH, "user")) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("disc", "cup", "cause"),
    [
        (0 * DISC_MASK, CUP_MASK, "blank"),
        (CUP_MASK, DISC_MASK, "swapped"),
        (DISC_MASK[:200], CUP_MASK, "300 x 200 pixels"),
        (DISC_MASK, round_mask((240, 300), (270, 30), 15), "outside the disc"),
    ],
)
def test_impossible_masks_are_refused(tmp_path, disc, cup, cause):
    masks = Masks(write(tmp_path / "disc.png", disc), write(tmp_path / "cup.png", cup))
    with pytest.raises(UnreadableFile, match=cause):
        masks.read(PHOTOGRAPH, "user")


def test_a_small_correction_keeps_the_crop_and_a_large_one_does_not():
    slight = corrected(OUTLINES, circle(MIDDLE + 2, 85), OUTLINES.cup, PHOTOGRAPH, keep_crop=True)
    large = corrected(OUTLINES, circle(MIDDLE, 100), OUTLINES.cup, PHOTOGRAPH, keep_crop=True)
    assert Frame.on_disc(slight.crop_disc, 224) == Frame.on_disc(DISC, 224)
    assert Frame.on_disc(large.crop_disc, 224).side == 267


def test_saved_outlines_come_back_whole():
    outlines = corrected(OUTLINES, circle(MIDDLE + 2, 85), OUTLINES.cup, PHOTOGRAPH, keep_crop=True)
    loaded, side = load_outlines(save_outlines(outlines, "OS", PHOTOGRAPH).encode(), PHOTOGRAPH)
    assert (side, loaded.source) == ("OS", "corrected")
    for part in ("disc", "cup", "crop_disc"):
        np.testing.assert_array_equal(getattr(loaded, part), getattr(outlines, part))


FORMAT_1 = {
    "format": 1,
    "photograph": "7e752629f675d3194b197593a123bc5c462a489a68042424fdbd2e625bd3e5b0",
    "source": "model",
    "eye": None,
    "disc": [[50, 50], [150, 50], [150, 150], [50, 150]],
    "cup": None,
    "cropped_on": [[52, 50], [152, 50], [152, 150], [52, 150]],
}


def test_outlines_of_format_1_open_and_stay_a_models():
    outlines, side = load_outlines(json.dumps(FORMAT_1).encode("utf-8-sig"), PHOTOGRAPH)
    assert (outlines.source, side, outlines.diameter) == ("model", None, 100)
    assert centroid(outlines.crop_disc) == pytest.approx([102, 100])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer"),
        ({"photograph": "0"}, "another photograph"),
        ({"disc": [[1, 2]]}, "encloses nothing"),
        ({"disc": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "encloses nothing"),
        ({"disc": "text"}, "does not hold outlines"),
        ({"disc": [[900, 50], [990, 50], [990, 150]]}, "outside the photograph"),
    ],
)
def test_wrong_outline_files_are_refused(change, cause):
    with pytest.raises(UnreadableFile, match=cause):
        load_outlines(json.dumps(FORMAT_1 | change).encode(), PHOTOGRAPH)


def test_a_centred_cup_leaves_an_even_rim():
    rim = measure_rim(OUTLINES, "OD", STANDARD)
    assert vertical_cdr(OUTLINES) == pytest.approx(0.5)
    assert rim.widths == pytest.approx(0.25, abs=0.001)


@pytest.mark.parametrize(("side", "order"), [("OD", "ISNT"), ("OS", "ISTN")])
def test_rim_order(side, order):
    tall_disc = MIDDLE + (DISC - MIDDLE) * [0.8, 1]
    outlines = Outlines(tall_disc, circle(MIDDLE + np.array([-5, -3]), 35), "user")
    rim = measure_rim(outlines, side, STANDARD)
    assert (rim.order, rim.follows_isnt) == (order, side == "OD")


def test_where_the_ray_misses_the_cup_the_rim_is_the_whole_radius():
    rim = measure_rim(Outlines(DISC, circle(MIDDLE - [40, 0], 23), "user"), "OD", STANDARD)
    assert rim.sectors["N"] == pytest.approx(0.5, abs=0.001)
    assert rim.widths[0] == pytest.approx(21 / 168, abs=0.001)


@pytest.mark.parametrize(
    ("said", "side", "source", "asks"),
    [
        ({"user": "OS", "dicom": "OD", "dataset": "OD", "p_right": 1}, "OS", "user", False),
        ({"dicom": "OS", "dataset": "OD", "file_name": "OD"}, "OS", "dicom", False),
        ({"dataset": "OS", "file_name": "OD", "p_right": 1}, "OS", "dataset", False),
        ({"file_name": "OD", "p_right": 0.4}, "OD", "file name", False),
        ({"file_name": "OD", "p_right": 0.01}, "OD", "file name", True),
        ({"p_right": 0.01}, "OS", "model", False),
        ({"p_right": 0.6}, None, None, True),
        ({}, None, None, True),
    ],
)
def test_who_decides_the_side(said, side, source, asks):
    decided = decide_side(**said)
    assert (decided.side, decided.source, bool(decided.question)) == (side, source, asks)
