"""The methods on functions whose answers can be worked out, with no framework."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import expit
from support import assert_same_map, final_step, map_of, steps_of

from fundus_core.errors import FundusError
from fundus_core.models.architectures import Grid
from fundus_core.saliency.cams import as_blocks
from fundus_core.saliency.registry import METHODS, select_methods, settings_of

RNG = np.random.default_rng(0)
IMAGE = RNG.uniform(20, 235, (28, 28, 3)).astype(np.float32)
WEIGHTS = RNG.normal(0, 1, IMAGE.shape)


@dataclass
class PixelSum:
    """The sum over pixels of weight * f(pixel)."""

    f: object
    slope: object
    weights: np.ndarray
    cam_layer: np.ndarray = None
    base_layer: np.ndarray = None
    grid = Grid(first=6.5, stride=14)

    def margins(self, images, near=None):
        return (self.weights * self.f(images.astype(float))).sum(axis=(1, 2, 3))

    def margin(self, image):
        return self.margins(image[None])[0]

    def gradients(self, images, guided=False):
        return self.weights * self.slope(images.astype(float))

    def margins_and_gradients(self, images):
        return self.margins(images), self.gradients(images)

    def activations(self, image):
        return self.cam_layer, None

    def base_activations(self, image):
        return self.cam_layer if self.base_layer is None else self.base_layer


LINEAR = PixelSum(lambda x: x, np.ones_like, WEIGHTS)
QUADRATIC = PixelSum(lambda x: x**2 / 2, lambda x: x, WEIGHTS)
SMOOTH = PixelSum(lambda x: np.sin(x / 40), lambda x: np.cos(x / 40) / 40, WEIGHTS)


def test_noisy_gradients_are_the_mean_square_and_variance_of_the_samples():
    samples = IMAGE + 7 * np.random.default_rng(3).standard_normal((10, 28, 28, 3), np.float32)
    gradients = WEIGHTS * samples
    maps = final_step(QUADRATIC, IMAGE, "smoothgrad", samples=10, sigma=7, seed=3).maps
    assert_same_map(maps["smoothgrad"], np.abs(gradients.mean(0)).max(-1))
    assert_same_map(maps["smoothgrad2"], (gradients**2).mean(0).max(-1))
    assert_same_map(maps["vargrad"], gradients.var(0).max(-1))


def test_vargrad_of_a_quadratic_tends_to_the_noises_variance():
    ratio = map_of(QUADRATIC, IMAGE, "vargrad", samples=1024) / (25 * WEIGHTS**2).max(-1)
    assert ratio.mean() == pytest.approx(1, abs=0.01)


def test_vargrad_of_a_linear_function_is_empty():
    assert not map_of(LINEAR, IMAGE, "vargrad", samples=13).any()


@pytest.mark.parametrize(("baseline", "level"), [("black", 0), ("white", 255)])
def test_integrated_gradients_are_complete_on_a_smooth_function(baseline, level):
    step = final_step(SMOOTH, IMAGE, "intgrad", baseline=baseline, steps=32)
    expected = (WEIGHTS * (np.sin(IMAGE / 40) - np.sin(level / 40))).sum(-1)
    assert_same_map(step.maps["intgrad"], expected)
    assert step.notes["margin_change"] == pytest.approx(expected.sum(), abs=1e-3)
    assert step.notes["completeness_error"] < 1e-3


@pytest.mark.parametrize("seed", range(8))
def test_integrated_gradients_find_a_narrow_jump_in_few_steps(seed):
    level = np.random.default_rng(seed).uniform(5, 195)
    jump = PixelSum(
        lambda x: expit((x - level) / 0.1),
        lambda x: expit((x - level) / 0.1) * expit((level - x) / 0.1) / 0.1,
        np.abs(WEIGHTS) / 200,
    )
    flat, expected = np.full_like(IMAGE, 200), jump.weights.sum(-1)
    auto = final_step(jump, flat, "intgrad")
    assert_same_map(auto.maps["intgrad"], expected, 0.05)
    assert auto.notes["steps_run"] <= 64
    assert auto.notes["completeness_error"] < 0.05 * expected.sum()


def test_integrated_gradients_stop_early_if_exact_and_give_up_if_they_cannot_converge():
    exact = final_step(QUADRATIC, IMAGE, "intgrad")
    assert_same_map(exact.maps["intgrad"], (WEIGHTS * IMAGE**2 / 2).sum(-1))
    stairs = final_step(PixelSum(np.floor, np.zeros_like, np.abs(WEIGHTS)), IMAGE, "intgrad")
    assert (exact.notes["steps_run"], stairs.notes["steps_run"], stairs.done) == (17, 256, 1)
    assert stairs.notes["completeness_error"] == stairs.notes["margin_change"]


def test_occlusion_averages_the_drops_of_the_squares_over_a_pixel():
    weights = np.zeros_like(WEIGHTS)
    weights[10, 10, 0], weights[20, 20, 0] = 1, -1
    saliency = map_of(PixelSum(lambda x: x, None, weights), IMAGE, "occlusion", fill="black")
    # Squares of 4 move by 2: those at 8 and 10 cover pixel 10. The other pixel's drop is negative.
    share = np.zeros(28)
    share[8:14] = [0.5, 0.5, 1, 1, 0.5, 0.5]
    assert_same_map(saliency, IMAGE[10, 10, 0] * np.outer(share, share))


@pytest.mark.parametrize("size", [28, 31, 45])
@pytest.mark.parametrize("overlap", [1, 2, 3])
def test_occlusion_covers_every_pixel(size, overlap):
    network = PixelSum(lambda x: x, None, np.ones(3))
    saliency = map_of(network, np.ones((size, size, 3)), "occlusion", fill="black", overlap=overlap)
    assert saliency == pytest.approx(3 * round(size / 7) ** 2)


def test_occlusion_fills_with_the_mean_colour():
    flat = np.ones_like(IMAGE) * [200, 90, 30]
    assert not map_of(LINEAR, flat, "occlusion").any()


def test_score_cam_weighs_a_channel_by_the_probability_under_its_mask():
    left, dead = np.array([[3.0, 1], [3, 1]]), np.zeros((2, 2))
    network = PixelSum(lambda x: x / 2000, None, WEIGHTS, np.dstack([left, dead, 2 * left]))
    mask = np.interp(np.arange(28), [6.5, 20.5], [1, 0])[:, None]
    mean = IMAGE.mean((0, 1))
    probability = expit(network.margin(mean + mask * (IMAGE - mean)))
    step = final_step(network, IMAGE, "scorecam")
    assert_same_map(step.maps["scorecam"], np.kron(3 * probability * left, np.ones((14, 14))))
    assert step.notes == {"masks_run": 1, "masks": 1}


@pytest.mark.parametrize(
    ("change", "masks", "borrows"), [(0.002, 8, True), (0.5, 8, False), (0.002, "all", False)]
)
def test_score_cam_borrows_its_bases_masks_only_to_estimate_and_if_they_are_near(
    change, masks, borrows
):
    own, other = np.random.default_rng(1).uniform(1, 2, (2, 2, 2, 20))
    alone, tuned = (
        map_of(
            PixelSum(lambda x: x / 2000, None, WEIGHTS, own, base), IMAGE, "scorecam", masks=masks
        )
        for base in (own, own + change * other)
    )
    assert np.array_equal(alone, tuned) != borrows
    assert_same_map(tuned, alone, 0.02)


@pytest.mark.parametrize("seed", range(3))
def test_score_cam_runs_more_masks_where_their_scores_vary_more(seed):
    layer, runs = np.random.default_rng(seed).random((2, 2, 700)) ** 4, []
    for slope in (1e-5, 3e-2):
        network = PixelSum(
            lambda x, slope=slope: np.sin(slope * x) * 20 * slope, None, WEIGHTS, layer
        )
        auto, exact = (final_step(network, IMAGE, "scorecam", masks=x) for x in ("auto", "all"))
        assert_same_map(auto.maps["scorecam"], exact.maps["scorecam"], 0.07)
        assert (auto.done, exact.notes["masks_run"]) == (1, exact.notes["masks"])
        runs.append(auto.notes["masks_run"])
    assert runs[0] < runs[1] < exact.notes["masks"]


def test_score_cam_of_a_dead_layer_is_empty():
    assert not map_of(PixelSum(None, None, None, np.zeros((2, 2, 5))), IMAGE, "scorecam").any()


def test_blocks_are_centred_where_their_cells_look():
    row = as_blocks(np.tile(np.arange(7.0), (7, 1)), Grid(first=0, stride=32), (224, 224))[0]
    assert np.bincount(row.astype(int)).tolist() == [16, 32, 32, 32, 32, 32, 48]


@pytest.mark.parametrize(
    ("method", "changes"),
    [("smoothgrad", {}), ("intgrad", {"baseline": "random"}), ("occlusion", {"fill": "noise"})],
)
def test_seeds_repeat_and_progress_rises_to_one(method, changes):
    first, again, other = (map_of(SMOOTH, IMAGE, method, seed=s, **changes) for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)
    done = [step.done for step in steps_of(SMOOTH, IMAGE, method, **changes)]
    assert done == sorted(set(done))
    assert (len(done) > 3, done[-1]) == (True, 1)


def test_all_means_the_papers_nine():
    assert {method.id for method in select_methods("all")} == set(METHODS) - {
        "gradcampp",
        "hirescam",
        "layercam",
    }
    assert len(select_methods(["all", "grad", "layercam"])) == 10


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"scorecam.masks": "0"}, "auto or all or a whole number from 1"),
        ({"smoothgrad.sigma": "nan"}, "a number from"),
        ({"intgrad.steps": 2.5}, "whole number"),
        ({"intgrad.step": 8}, "steps, baseline, seed"),
        ({"lime.seed": 1}, "no method 'lime'"),
    ],
)
def test_wrong_settings_say_what_is_accepted(changes, cause):
    with pytest.raises(FundusError, match=cause):
        settings_of(METHODS["grad"].family, changes)
