from dataclasses import replace

import cv2
import numpy as np
import pytest
from made_up_maps import made_up
from made_up_patients import retaken

from fundus_core.anatomy.registration import surround
from fundus_core.models.catalogue import ensemble, select_models
from fundus_core.photos.photograph import Photograph
from fundus_core.tasks import variation
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.result import Display, Result
from fundus_core.tasks.series import Series, Visit
from fundus_core.tasks.visits import laid_over, near_disc, registration_task
from fundus_core.text.patients import asymmetry, course, registration_note


def again(eye, rng):
    """The eye in another photograph, with a disc that was found a little off."""
    gains = rng.uniform(0.6, 1, 3)
    pixels, matrix = retaken(
        eye.photograph.pixels,
        eye.outlines.center,
        rng.uniform(-15, 15),
        rng.uniform(0.7, 1.2),
        gains,
    )
    moved = eye.outlines.moved(lambda x: x @ matrix[:, :2].T + matrix[:, 2])
    shift, size = rng.uniform(-12, 12, 2), rng.uniform(0.9, 1.1)
    found = moved.moved(lambda x: moved.center + shift + size * (x - moved.center))
    return replace(eye, photograph=Photograph(pixels), outlines=found), moved.disc


@pytest.mark.parametrize("seed", range(6))
def test_registration_recovers_a_known_move(eye, seed):
    moving, true_disc = again(eye, np.random.default_rng(seed))
    fit = registration_task(eye, moving).result()
    mapped = surround(moving.outlines).inward(true_disc) @ fit.matrix[:, :2].T + fit.matrix[:, 2]
    distances = np.linalg.norm(surround(eye.outlines).outward(mapped) - eye.outlines.disc, axis=1)
    assert fit.holds
    assert distances.max() < 0.01 * eye.outlines.diameter
    fixed, aligned, centred = (
        laid_over(eye, *each, 200).astype(int)
        for each in [(eye, None), (moving, fit), (moving, None)]
    )
    assert np.median(np.abs(aligned - fixed)) <= 3
    assert np.abs(aligned - fixed).mean() < np.abs(centred - fixed).mean()


@pytest.mark.parametrize("spoil", [np.flipud, lambda x: cv2.blur(x, (90, 90)), np.zeros_like])
def test_other_vessels_or_none_do_not_register(eye, spoil):
    cut = near_disc(eye)
    other = replace(cut, photograph=Photograph(np.ascontiguousarray(spoil(cut.photograph.pixels))))
    assert not registration_task(cut, other).result().holds


def test_cutting_an_eye_down_changes_no_crop_or_measure(eye):
    cut = near_disc(eye)
    assert cut.photograph.pixels.size < eye.photograph.pixels.size / 4
    assert np.array_equal(picture_for(cut, ensemble().input), picture_for(eye, ensemble().input))
    assert cut.rim().sectors == pytest.approx(eye.rim().sectors)


def visit(eye, score, years=None, cup=1.0):
    outlines = eye.outlines
    larger = replace(outlines, cup=outlines.center + cup * (outlines.cup - outlines.center))
    explanation = made_up(replace(eye, outlines=larger), "gradcam", model=ensemble())
    explanation = replace(explanation, progress=replace(explanation.progress, p_glaucoma=score))
    return Visit("Visit 9", "Photograph 9", Result.of(explanation, Display()), years)


def test_the_shipped_limits_are_of_the_shipped_networks():
    assert tuple(variation.limits_for(select_models("all"))) == variation.MEASURES
    assert "score" not in variation.limits_for(select_models("resnet50"))


def test_a_jump_that_cameras_cause_is_no_change_and_a_larger_cup_is(eye):
    first, larger = visit(eye, 0.48, 0), visit(eye, 0.5, 2, cup=1.7)
    assert course(Series([first, visit(eye, 0.74, 1)])).startswith("No change beyond")
    said = course(Series([first, larger]))
    assert "the cup-to-disc ratio went from" in said
    assert "score" not in said
    assert said.endswith("Only the last photograph shows it.")
    assert course(Series([first, larger, larger])).endswith("shows change too.")
    assert "left eye's is thinner" in asymmetry(first, larger)
    assert "is within the usual" in asymmetry(first, first)


def test_a_failed_registration_is_named(eye):
    blank = replace(eye, photograph=Photograph(np.zeros_like(eye.photograph.pixels)))
    failed = replace(visit(eye, 0.5), fit=registration_task(eye, blank).result())
    series = Series([visit(eye, 0.5), failed])
    assert "failed for Visit 9" in registration_note(series)
    assert course(series).startswith("The last photograph does not align")
    assert "Visit" not in registration_note(series, plain=True)
