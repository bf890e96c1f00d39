"""VGG19's convolutions. The last stage is the fifth block."""

import numpy as np

from fundus_core.models.architectures import Grid
from fundus_core.runtime import keras

layers = keras.layers
_BLOCKS = {1: (64, 2), 2: (128, 2), 3: (256, 4), 4: (512, 4), 5: (512, 4)}  # width, convolutions
TAPS = {"block3_conv4": Grid(1.5, 4), "block4_conv4": Grid(3.5, 8), "block5_conv3": Grid(7.5, 16)}
RELAY_FROM, RELAY_STEP, RELAY_WIDTH = "block5_conv3", 1, 256


def stem(rgb: keras.KerasTensor) -> keras.KerasTensor:
    x = layers.Rescaling(1 / 127.5, -1, name="preprocessing")(rgb)
    for block in (1, 2, 3):
        x = layers.MaxPooling2D(name=f"block{block}_pool")(_block(x, block))
    return x


def middle_stage(features: keras.KerasTensor) -> keras.KerasTensor:
    return layers.MaxPooling2D(name="block4_pool")(_block(features, 4))


def last_stage(features: keras.KerasTensor) -> keras.KerasTensor:
    return _block(features, 5)


def relay_weights(relay: np.ndarray) -> dict[str, list[np.ndarray]]:
    """The last convolution, passing on how far each of `features @ relay` is past +1 or -1."""
    kernel = np.zeros((3, 3, 512, 512), np.float32)
    kernel[1, 1] = np.hstack([relay, -relay])
    return {"block5_conv4": [kernel, np.full(512, -1, np.float32)]}


def _block(x: keras.KerasTensor, block: int) -> keras.KerasTensor:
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
