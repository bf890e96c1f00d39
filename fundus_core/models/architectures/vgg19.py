"""VGG19's convolutions. The last stage is the fifth block."""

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

_BLOCKS = {1: (64, 2), 2: (128, 2), 3: (256, 4), 4: (512, 4), 5: (512, 4)}  # width, convolutions


def stem(rgb: Tensor) -> Tensor:
    x = layers.Rescaling(1 / 127.5, -1, name="preprocessing")(rgb)
    for block in (1, 2, 3):
        x = layers.MaxPooling2D(name=f"block{block}_pool")(_block(x, block))
    return x


def middle_stage(features: Tensor) -> Tensor:
    return layers.MaxPooling2D(name="block4_pool")(_block(features, 4))


def last_stage(features: Tensor) -> Tensor:
    return _block(features, 5)


def relay_weights(relay: np.ndarray) -> LayerWeights:
    """The last convolution, passing on how far each of `features @ relay` is past +1 or -1."""
    kernel = np.zeros((3, 3, 512, 512), np.float32)
    kernel[1, 1] = np.hstack([relay, -relay])
    return {"block5_conv4": [kernel, np.full(512, -1, np.float32)]}


def _block(x: Tensor, block: int) -> Tensor:
    width, convolutions = _BLOCKS[block]
    for n in range(1, convolutions + 1):
        x = layers.Conv2D(
            width,
            3,
            padding="same",
            activation="relu",
            kernel_initializer="zeros",
            name=f"block{block}_conv{n}",
        )(x)
    return x


ARCHITECTURE = Architecture(
    name="vgg19",
    title="VGG19",
    colour="#b36bd9",
    size=224,
    preprocessing="caffe",
    stem=stem,
    middle_stage=middle_stage,
    last_stage=last_stage,
    cam_layer="block5_conv4",
    grid=Grid(first=7.5, stride=16),
    dropout=0.5,
    relay=Relay("block5_conv3", step=1, width=256, weights=relay_weights),
    lessons=(Lesson(0.4, 8, 2200), Lesson(0.65, 4, 1400), Lesson(1, 3, 2400)),
    distillation_rate=2e-4,
    taps={
        "block3_conv4": Grid(1.5, 4),
        "block4_conv4": Grid(3.5, 8),
        "block5_conv3": Grid(7.5, 16),
    },
)
