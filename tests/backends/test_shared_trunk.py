"""Whatever saves time gives the plain computation's result, to rounding."""

from dataclasses import replace

import numpy as np
import pytest
from small_models import network_from
from support import assert_same_map

from fundus_core import explain, explain_many
from fundus_core.backends.loading import load_network
from fundus_core.backends.shared_trunk import passes, winograd
from fundus_core.backends.shared_trunk.folds import flat_model
from fundus_core.backends.shared_trunk.plan import INPUT, Node
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_model
from fundus_core.runtime import tf
from fundus_core.tasks.prediction import predict, predict_each


@pytest.fixture(scope="module", params=ARCHITECTURES)
def pair(request, eye):
    """A fold, the same as a Keras model under TensorFlow's own gradients, and a crop."""
    model = select_model(f"{request.param}-1")
    plain = network_from(flat_model(model))
    return load_network(model), plain, eye.crop(model.size).astype(np.float32)


def test_passes_match_keras(pair):
    fast, plain, crop = pair
    assert fast.margin(crop) == pytest.approx(plain.margin(crop), abs=1e-3)
    assert fast.margin_before_gradient(crop) == pytest.approx(plain.margin(crop), abs=1e-3)
    for ours, theirs in zip(fast.activations(crop), plain.activations(crop), strict=True):
        assert_same_map(ours, theirs)
    for guided in (False, True):
        ours, theirs = (x.opposite.gradients(crop[None], guided=guided) for x in (fast, plain))
        assert np.linalg.norm(ours - theirs) < 1e-2 * np.linalg.norm(theirs)


@pytest.mark.parametrize("side", [0, 1, 33, 150])
def test_recomputing_only_a_box_changes_nothing(pair, side):
    fast, _, crop = pair
    rng, last = np.random.default_rng(side), len(crop) - side
    images = np.repeat(crop[None], 3, axis=0)
    for image, (y, x) in zip(
        images, [(0, last), (last, 0), rng.integers(last, size=2)], strict=True
    ):
        image[y : y + side, x : x + side] = rng.uniform(0, 255, (side, side, 3))
    whole = fast.graphs.features(images[::-1])[::-1]
    assert_same_map(fast.graphs.features(images, near=crop), whole)


@pytest.mark.parametrize("seed", range(5))
def test_winograd_is_a_convolution_and_its_adjoint(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rng.integers(1, 4), *rng.integers(3, 14, 2), 5), np.float32)
    kernel, same = rng.standard_normal((3, 3, 5, 7), np.float32), ((1, 1), (1, 1))
    y, transformed = tf.nn.conv2d(x, kernel, 1, "SAME"), winograd.transformed(kernel)
    assert_same_map(winograd.convolve(x, transformed, same), y, 1e-5)
    back = tf.nn.conv2d_transpose(y, kernel, x.shape, 1)
    assert_same_map(winograd.convolve(y, transformed, same, backward=True), back, 1e-5)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("window", [(1, 1), (1, 7), (3, 3), (5, 2)])
def test_the_way_back_through_a_convolution_is_its_gradient(window, stride):
    rng = np.random.default_rng(window)
    x = tf.constant(rng.standard_normal((2, 9, 12, 50), np.float32))
    weights = {"it": [tf.constant(rng.standard_normal((*window, 50, 60), np.float32))]}
    padding = tuple(tuple(rng.integers(span, size=2).tolist()) for span in window)
    plan = [Node("it", "convolve", (INPUT,), ((9, 12, 50),), (), window, stride, padding, True)]
    with tf.GradientTape() as tape:
        tape.watch(x)
        values = passes.forward(plan, weights, {INPUT: x})
    arriving = rng.standard_normal(values["it"].shape, np.float32)
    back = passes.backward(plan, weights, passes.needed_backward(plan, values), arriving)
    assert_same_map(back, tape.gradient(values["it"], x, tf.constant(arriving)), 1e-5)


def test_sister_folds_together_get_what_each_gets_alone(eye):
    models, methods = ["resnet50-1", "resnet50-2"], ["occlusion", "vargrad", "scorecam"]
    quick = {
        "occlusion.squares": 3,
        "occlusion.overlap": 1,
        "vargrad.samples": 3,
        "scorecam.masks": 3,
    }
    together = list(explain_many(eye, models, methods, quick))
    assert [(x.model.name, x.method.id) for x in together] == [
        (m, x) for m in models for x in methods
    ]
    for one in together[3:]:
        assert_same_map(one.map, explain(eye, one.model, one.method.id, quick).map)


def test_sister_folds_have_one_base(eye):
    first, second = (load_network(select_model(f"resnet50-{n}")) for n in (1, 2))
    crop = eye.crop(224).astype(np.float32)
    assert np.array_equal(first.base_activations(crop), second.opposite.base_activations(crop))
    assert not np.array_equal(first.activations(crop)[0], second.activations(crop)[0])


def test_a_batch_keeps_each_eyes_own_score(eye):
    moved = eye.with_outlines(replace(eye.outlines, disc=eye.outlines.disc + 15))
    eyes, models = [None, eye, moved] * 3 + [None], [select_model("resnet50-1")]
    batched = [p and p.p_glaucoma for _, p in predict_each(enumerate(eyes), models)]
    assert batched == pytest.approx([x and predict(x, models).p_glaucoma for x in eyes], abs=1e-4)
    assert abs(batched[1] - batched[2]) > 1e-3
