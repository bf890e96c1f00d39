"""From a photograph to an explanation, with the shipped models and a camera they never saw."""

import cv2
import numpy as np
import pytest
import skimage.data
from saved_forms import LOSSLESS, LOSSY, dicom
from support import RETINA_DISC_CENTER, RETINA_DISC_DIAMETER, encoded, round_mask, write

from fundus_core import Refused, explain, explain_many, predict, read_eye
from fundus_core.anatomy.frame import Frame
from fundus_core.figures.scene import overview
from fundus_core.tasks.result import Display, Result
from fundus_core.text.results import settings_note


def assert_same_disc(found, center, diameter, tolerance=0.05):
    assert found.outlines.center == pytest.approx(center, abs=tolerance * diameter)
    assert found.outlines.diameter == pytest.approx(diameter, rel=2 * tolerance)


def test_the_sample_is_a_healthy_left_eye(eye):
    assert_same_disc(eye, RETINA_DISC_CENTER, RETINA_DISC_DIAMETER, tolerance=0.08)
    assert (eye.side, eye.laterality.source, eye.outlines.source) == ("OS", "model", "model")
    assert 0.2 < eye.vcdr < 0.6
    assert predict(eye).p_glaucoma < 0.5


def test_a_mirrored_photograph_is_the_other_eye(eye, retina):
    mirrored = read_eye(encoded(retina[:, ::-1], "BMP"))
    x, y = eye.outlines.center
    assert mirrored.side == "OD"
    assert_same_disc(mirrored, (retina.shape[1] - 1 - x, y), eye.outlines.diameter, 0.02)


@pytest.mark.parametrize("span", [0.2, 0.4, 0.6, 0.75, 0.9])
def test_crops_of_any_tightness(eye, retina, span):
    side = round(eye.outlines.diameter / span)
    frame = Frame.at(eye.outlines.center, side, side)
    cropped = read_eye(encoded(frame.cut(retina, cv2.BORDER_CONSTANT), "BMP"))
    assert_same_disc(cropped, frame.inward(eye.outlines.center), eye.outlines.diameter)


@pytest.mark.parametrize(("scale", "margin", "shade"), [(0.4, 0, 0), (2, 700, 0), (1, 300, 255)])
def test_any_resolution_and_surround(eye, retina, scale, margin, shade):
    resized = cv2.resize(retina, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    framed = np.pad(resized, ((0, 0), (margin, margin), (0, 0)), constant_values=shade)
    center = scale * eye.outlines.center + [margin, 0]
    assert_same_disc(read_eye(encoded(framed, "BMP")), center, scale * eye.outlines.diameter)


@pytest.mark.parametrize("form", sorted({*LOSSY, "png 12 in 16 bit"} - {"png palette"}))
def test_every_saved_form_gives_the_same_eye(eye, retina, form):
    saved = read_eye((LOSSY | LOSSLESS)[form](retina))
    assert saved.side == eye.side
    assert_same_disc(saved, eye.outlines.center, eye.outlines.diameter, 0.03)
    assert predict(saved).p_glaucoma == pytest.approx(predict(eye).p_glaucoma, abs=0.05)


def test_a_palette_serves_a_crop_but_flattens_a_whole_photographs_disc(eye, retina):
    crop = eye.crop(400)
    eyes = [read_eye(form(crop)) for form in (encoded, LOSSY["png palette"])]
    for models, stated_limit in {"resnet50": 0.05, "all": 0.06}.items():
        clean, reduced = (predict(each, models).p_glaucoma for each in eyes)
        assert reduced == pytest.approx(clean, abs=stated_limit)
    with pytest.raises(Refused, match="palette"):
        read_eye(LOSSY["png palette"](retina))


@pytest.mark.parametrize(
    "name",
    [
        "astronaut",
        "chelsea",
        "coffee",
        "rocket",
        "hubble_deep_field",
        "immunohistochemistry",
        "logo",
        "colorwheel",
    ],
)
def test_other_pictures_are_not_a_fundus(name):
    with pytest.raises(Refused, match=r"not a (colour )?fundus"):
        read_eye(encoded(getattr(skimage.data, name)(), "TIFF"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda p: p[..., 1], "greyscale"),
        (lambda p: p * np.uint8([0, 1, 0]), "not a colour fundus"),
        (lambda p: p // 16, "too dark"),
        (lambda p: cv2.GaussianBlur(p, (0, 0), 15), "too blurred"),
        (lambda p: cv2.resize(p, (200, 200), interpolation=cv2.INTER_AREA), "too small"),
        (lambda p: p[:30, :30], "too small"),
        (lambda p: p[:, 450:], "No optic disc"),
        (lambda p: p[400:1000, 500:1100], "No optic disc"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_the_reason(retina, spoil, reason):
    with pytest.raises(Refused, match=reason):
        read_eye(encoded(np.ascontiguousarray(spoil(retina)), "BMP"))


def test_who_states_the_side(retina, tmp_path):
    stated = write(tmp_path / "a_OS.dcm", dicom(retina, ImageLaterality="R"))
    assert (read_eye(stated).side, read_eye(stated).laterality.source) == ("OD", "dicom")
    assert read_eye(stated, eye="os").laterality.source == "user"
    misnamed = read_eye(write(tmp_path / "Ёж_OD.BMP", retina)).laterality
    assert (misnamed.side, misnamed.source) == ("OD", "file name")
    assert "looks like a left eye" in misnamed.question


def test_drawn_outlines_win_over_the_models(retina, tmp_path):
    path = write(tmp_path / "eye.bmp", retina)
    for name, radius in {"listed": 80, "given": 100}.items():
        write(tmp_path / f"{name}.png", round_mask(retina.shape, (230, 650), radius))
    write(tmp_path / "table.csv", "file,disc mask\neye.bmp,listed.png")
    listed, given = read_eye(path), read_eye(path, disc=tmp_path / "given.png")
    assert (listed.outlines.source, round(listed.outlines.diameter), listed.vcdr) == (
        "dataset",
        161,
        None,
    )
    assert (given.outlines.source, round(given.outlines.diameter)) == ("user", 201)


def test_an_explanation_is_of_the_predicted_class(eye, network):
    explanation = explain(eye, "resnet50-1", "gradcam")
    activations, for_glaucoma = network.activations(explanation.crop.astype(np.float32))
    assert explanation.explained_class == "normal"
    assert explanation.p_glaucoma == predict(eye).models["resnet50-1"]
    for_normal = (activations @ -for_glaucoma.mean((0, 1))).clip(0)
    assert explanation.map[::32, ::32] == pytest.approx(for_normal, abs=1e-4)


def test_folds_do_not_mix(eye):
    first, second = explain_many(eye, ["resnet50-1", "resnet50-2"], "grad")
    np.testing.assert_array_equal(explain(eye, "resnet50-1", "grad").map, first.map)
    assert not np.allclose(first.map, second.map)


def test_a_budgeted_score_cam_says_so(eye):
    explanation = explain(eye, method="scorecam", settings={"scorecam.masks": 8})
    assert "estimate" in Result.of(explanation, Display()).doubts
    assert settings_note(explanation).startswith("Settings: masks 8. Estimated from 8 of")


@pytest.mark.parametrize("shape", [(900, 900), (1000, 1500), (1500, 1000), (3000, 4000)])
def test_no_overview_shows_a_photographs_corners(shape):
    corners = np.full((*shape, 3), 255, np.uint8)
    corners[shape[0] // 8 : -shape[0] // 8] = corners[:, shape[1] // 6 : -shape[1] // 6] = 0
    assert not overview(corners, 160).any()
