import numpy as np
import pytest
from small_models import SHAPE, in_a_row
from support import assert_same_map

from fundus_core.backends.batch_norm import fold_batch_norms
from fundus_core.runtime import keras

layers = keras.layers
Norm = layers.BatchNormalization


def pairs():
    return [
        *(layers.Conv2D(4, 3, name="first"), Norm(), layers.ReLU()),
        *(layers.DepthwiseConv2D(3, depth_multiplier=2, use_bias=False), Norm(scale=False)),
        *(layers.SeparableConv2D(6, 3), Norm(center=False)),
        *(layers.Conv2D(4, 1, groups=2, use_bias=False), Norm(axis=3)),
    ]


def wired(join):
    given = keras.Input(SHAPE)
    return keras.Model(given, join(given, layers.Conv2D(3, 1), Norm()))


# Each with the number of normalizations that can be folded.
MODELS = {
    "flat": (lambda: in_a_row(pairs()), 4),
    "nested": (lambda: in_a_row([in_a_row(pairs())]), 4),
    "sequential": (lambda: keras.Sequential([keras.Input(SHAPE), keras.Sequential(pairs())]), 4),
    "activation between": (lambda: in_a_row([layers.Conv2D(3, 1, activation="relu"), Norm()]), 0),
    "over rows": (lambda: in_a_row([layers.Conv2D(64, 1), Norm(axis=1)]), 0),
    "read twice": (lambda: wired(lambda x, conv, norm: norm(y := conv(x)) + y), 0),
    "shared convolution": (lambda: wired(lambda x, conv, norm: conv(norm(conv(x)))), 0),
    "shared normalization": (lambda: wired(lambda x, conv, norm: norm(conv(norm(x)))), 0),
    "shared with a backbone": (
        lambda: wired(lambda x, conv, norm: conv(in_a_row([conv, norm])(x))),
        0,
    ),
}


def randomized(model):
    rng = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(rng.uniform(0.2 if "variance" in weight.name else -1, 1, weight.shape))
    return model, rng.standard_normal((2, *SHAPE), np.float32)


@pytest.mark.parametrize("name", MODELS)
def test_folding_changes_no_output(name):
    build, foldable = MODELS[name]
    model, images = randomized(build())
    before, kernels = model(images).numpy(), [w for w in model.weights if w.ndim == 4]
    old = [kernel.numpy() for kernel in kernels]

    fold_batch_norms(model)

    assert_same_map(model(images).numpy(), before, 1e-5)
    changed = [not np.array_equal(x.numpy(), y) for x, y in zip(kernels, old, strict=True)]
    assert sum(changed) == foldable


def test_the_layer_to_keep_gives_what_it_gave():
    model, images = randomized(in_a_row(pairs()))
    before = model.get_layer("first")(images).numpy()
    fold_batch_norms(model, keep="first")
    assert np.array_equal(model.get_layer("first")(images), before)
