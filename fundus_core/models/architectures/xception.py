"""Xception, with BatchNorm folded into the convolutions. The last stage is the exit flow."""

import numpy as np

from fundus_core.models.architectures.architecture import (
    Architecture,
    Grid,
    LayerWeights,
    Lesson,
    Relay,
    Tensor,
    layers,
)

_RELAY_WIDTH = 728


def stem(rgb: Tensor) -> Tensor:
    x = layers.Rescaling(1 / 127.5, -1, name="preprocessing")(rgb)
    x = _convolve(x, "block1_conv1", 32, 3, stride=2, activation="relu")
    x = _convolve(x, "block1_conv2", 64, 3, stride=1, activation="relu")
    return _halve(_halve(x, 2, 128, 128), 3, 256, 256)


def middle_stage(features: Tensor) -> Tensor:
    x = _halve(features, 4, 728, 728)
    for block in range(5, 13):
        x = layers.Add(name=f"block{block}_add")([x, _branch(x, block, (728, 728, 728))])
    return x


def last_stage(features: Tensor) -> Tensor:
    x = _separable(_halve(features, 13, 728, 1024), "block14_sepconv1", 1536, "relu")
    x = _separable(x, "block14_sepconv2", 2048, None)
    return layers.Activation("relu", name="block14_sepconv2_act")(x)


def relay_weights(relay: np.ndarray) -> LayerWeights:
    """An exit flow that passes on how far each of `features @ relay` is past +1 or -1.

    Its residual branch starts by adding nothing, for a fold to change.
    """

    def separable(pointwise: np.ndarray, bias: float = 0) -> list[np.ndarray]:
        depthwise = np.zeros((3, 3, len(pointwise), 1))
        depthwise[1, 1] = 1
        return [depthwise, pointwise[None, None], np.full(pointwise.shape[1], bias)]

    both_ways = np.eye(1024, 1536) - np.eye(1024, 1536, k=768)
    both_ways[_RELAY_WIDTH:] = 0
    return {
        "block13_shortcut": [(relay @ np.eye(_RELAY_WIDTH, 1024))[None, None], np.zeros(1024)],
        "block13_sepconv1": separable(np.diag(np.linalg.norm(relay, axis=1))),
        "block13_sepconv2": separable(np.zeros((728, 1024))),
        "block14_sepconv1": separable(both_ways, -1),
        "block14_sepconv2": separable(np.eye(1536, 2048)),
    }


def _halve(x: Tensor, block: int, *widths: int) -> Tensor:
    shortcut = _convolve(x, f"block{block}_shortcut", widths[-1], 1, stride=2, activation=None)
    x = layers.MaxPooling2D(3, 2, "same", name=f"block{block}_pool")(_branch(x, block, widths))
    return layers.Add(name=f"block{block}_add")([shortcut, x])


def _branch(x: Tensor, block: int, widths: tuple[int, ...]) -> Tensor:
    if block > 2:
        x = layers.Activation("relu", name=f"block{block}_act")(x)
    for n, width in enumerate(widths, 1):
        x = _separable(x, f"block{block}_sepconv{n}", width, "relu" if n < len(widths) else None)
    return x


def _separable(x: Tensor, name: str, filters: int, activation: str | None) -> Tensor:
    return layers.SeparableConv2D(
        filters,
        3,
        padding="same",
        activation=activation,
        depthwise_initializer="zeros",
        pointwise_initializer="zeros",
        name=name,
    )(x)


def _convolve(
    x: Tensor, name: str, filters: int, kernel: int, stride: int, activation: str | None
) -> Tensor:
    return layers.Conv2D(
        filters, kernel, stride, activation=activation, kernel_initializer="zeros", name=name
    )(x)


ARCHITECTURE = Architecture(
    name="xception",
    title="Xception",
    colour="#e668b3",
    size=299,
    preprocessing="tf",
    stem=stem,
    middle_stage=middle_stage,
    last_stage=last_stage,
    cam_layer="block14_sepconv2_act",
    grid=Grid(first=5, stride=32),
    dropout=0.2,
    relay=Relay("block12_add", step=2, width=_RELAY_WIDTH, weights=relay_weights),
    lessons=(Lesson(0.4, 8, 2800), Lesson(0.65, 4, 2200), Lesson(1, 3, 3000)),
    taps={"block2_add": Grid(3, 4), "block3_add": Grid(5, 8), "block12_add": Grid(5, 16)},
)
