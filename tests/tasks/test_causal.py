"""Shapley values, removal curves and the cascade."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import ndimage
from support import assert_same_map

from fundus_core import FundusError, curves, explain, own_model, shapley
from fundus_core.anatomy.side import decide_side
from fundus_core.backends.loading import load_network
from fundus_core.models.catalogue import select_model
from fundus_core.saliency import removal
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.targets import explained_network

SIDE = 28


@dataclass
class Function:
    weights: np.ndarray
    squash: object = np.positive

    def margins(self, images):
        return self.squash(np.tensordot(images, self.weights, 3)).sum(axis=-1)


def feathered(values):
    return ndimage.gaussian_filter(values.astype(float), 1, mode="reflect")


def last(steps):
    *_, (done, result) = steps
    assert done == 1
    return result


@pytest.mark.parametrize("seed", range(5))
def test_shapley_values_are_the_mean_gain_over_all_orders(seed):
    rng = np.random.default_rng(seed)
    image, regions = rng.uniform(0, 255, (SIDE, SIDE, 3)), rng.integers(4, size=(SIDE, SIDE))
    network = Function(rng.normal(0, 3e-4, (*image.shape, 5)), np.tanh)
    reference, gains = rng.uniform(0, 255, image.shape), np.zeros(5)
    for order in itertools.permutations(range(5)):
        masks = [feathered(np.isin(regions, order[:n])) for n in range(6)]
        shown = [reference + mask[..., None] * (image - reference) for mask in masks]
        gains[list(order)] += np.diff(network.margins(np.array(shown))) / 120
    values = last(removal.shapley_values(network, image, reference, regions, 5))
    assert values == pytest.approx(gains, abs=1e-5)
    assert values[4] == pytest.approx(0)  # a region without pixels


def test_the_seven_values_sum_to_the_change_in_score(eye, flat):
    values, crop = shapley(eye, flat), eye.crop(64).astype(np.float32)
    network, p_glaucoma = explained_network(crop, own_model(flat))
    reference = removal.reference_for(crop, p_glaucoma > 0.5, "OS")
    change = network.margin(crop) - network.margin(reference)
    assert sum(values.values()) == pytest.approx(change, abs=1e-4)
    mirrored = shapley(eye.with_side("OD"), flat, "90-45-90")
    change = network.margin(crop) - network.margin(reference[:, ::-1])
    assert abs(change) > 0.01
    assert sum(mirrored.values()) == pytest.approx(change, abs=1e-4)
    with pytest.raises(FundusError, match="side"):
        shapley(replace(eye, laterality=decide_side()), flat)


@pytest.mark.parametrize("seed", range(3))
def test_on_a_sum_the_true_order_bounds_every_other(seed):
    rng = np.random.default_rng(seed)
    image, weights = rng.uniform(0, 255, (SIDE, SIDE, 3)), rng.normal(0, 1, (SIDE, SIDE, 3, 1))
    reference = rng.uniform(0, 255, image.shape)
    shares = feathered(((image - reference) * weights[..., 0]).sum(axis=-1))
    orders = np.vstack([removal.order_of(shares), removal.random_orders()])
    deletion, insertion = last(removal.removal_curves(Function(weights), image, reference, orders))
    cells = np.sort(shares.reshape(14, 2, 14, 2).sum(axis=(1, 3)).ravel())[::-1]
    assert insertion[0] - insertion[0, 0] == pytest.approx(
        np.r_[0, cells.cumsum()[13::14]], abs=0.01
    )
    assert (deletion[0, 1:-1] < deletion[1:, 1:-1]).all()
    assert deletion[:, 0] == pytest.approx(insertion[:, -1])


@pytest.mark.parametrize("side", ["OD", "OS"])
def test_each_reference_gets_the_other_answer_where_a_blank_gets_glaucoma(eye, network, side):
    crop = picture_for(eye, select_model("resnet50-1").input).astype(np.float32)
    assert network.margin(np.full_like(crop, crop.mean(axis=(0, 1)))) > 3
    assert network.margin(removal.reference_for(crop, True, side)) < -1
    assert network.margin(removal.reference_for(crop, False, side)) > 0.5


def test_equal_cells_come_in_no_favoured_direction():
    saliency = np.zeros((224, 224), np.float32)
    saliency[:16, -16:] = 1
    turns = removal.order_of(saliency).reshape(14, 14)
    assert turns[0, -1] == 0
    for halves in (turns, turns.T):
        assert abs(halves[:7].mean() - halves[7:].mean()) < 4


def test_curves_start_from_the_explained_score(eye, flat):
    explanation = explain(eye, flat, "grad")
    ours, chance = curves(explanation), curves(explanation, at_random=True)
    score = abs(np.log(explanation.p_glaucoma / (1 - explanation.p_glaucoma)))
    assert [ours.deletion[0, 0], *chance.insertion[:, -1]] == pytest.approx([score] * 6, abs=1e-3)
    assert (ours.areas.shape, chance.areas.shape) == ((2, 1), (2, 5))


def test_a_folds_cascade_keeps_the_stages_below(eye):
    model, crop = select_model("resnet50-1"), eye.crop(224).astype(np.float32)
    before, stages = load_network(model).margin(crop), list(model.cascade.values())
    trained, top, last_stage, middle, whole = networks = list(map(load_network, [model, *stages]))
    assert stages[-1] == model.controls["untrained"]
    assert len({each.digest for each in (model, *stages)}) == 5
    assert len({round(network.margin(crop), 4) for network in networks}) == 5
    assert_same_map(top.activations(crop)[0], trained.activations(crop)[0])
    assert last_stage.graphs is trained.graphs
    for layer, source in {"conv3_block4_3_conv": trained, "conv4_block1_1_conv": whole}.items():
        assert middle.graphs.weights[layer] is source.graphs.weights[layer]
    assert trained.margin(crop) == before


def test_an_own_models_cascade_redraws_kernels_from_the_top(flat):
    def kernels(model):
        weights = load_network(model).runner.call.args[0].weights
        return [weight.numpy() for weight in weights if weight.name == "kernel"]

    model = own_model(flat)
    kept = [
        [np.array_equal(*pair) for pair in zip(kernels(model), kernels(stage), strict=True)]
        for stage in model.cascade.values()
    ]
    assert kept == [[True, True, False], [True, False, False], [False] * 3, [False] * 3]
