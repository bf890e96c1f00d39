"""timm's InceptionV3 in Keras, with BatchNorm folded into the convolutions, which keep its names."""

import numpy as np

from fundus_core.models import hub
from fundus_core.models.architectures.architecture import (
    Architecture,
    Grid,
    LayerWeights,
    Relay,
    Tensor,
    layers,
)

_IMAGENET = hub.HubWeights(
    "timm/inception_v3.tv_in1k",
    "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
)
_LIFT = 8  # carries negative values through a ReLU
_ROW, _COLUMN = (1, 7), (7, 1)
Kernel = int | tuple[int, int]


def stem(rgb: Tensor) -> Tensor:
    """From RGB in 0..255 to the features at stride 8. Its weights stay ImageNet's."""
    x = layers.Rescaling(1 / 127.5, -1, name="preprocessing")(rgb)
    x = _convolve(x, "Conv2d_1a_3x3", 32, 3, stride=2)
    x = _convolve(x, "Conv2d_2a_3x3", 32, 3, padding="valid")
    x = layers.MaxPooling2D(3, 2, name="Pool1")(_convolve(x, "Conv2d_2b_3x3", 64, 3))
    x = _convolve(x, "Conv2d_3b_1x1", 80, 1)
    x = _convolve(x, "Conv2d_4a_3x3", 192, 3, padding="valid")
    x = layers.MaxPooling2D(3, 2, name="Pool2")(x)
    for number, (block, pooled) in enumerate({"5b": 32, "5c": 64, "5d": 64}.items()):
        name = f"Mixed_{block}"
        branches = [
            _convolve(x, f"{name}_branch1x1", 64, 1),
            _chain(x, f"{name}_branch5x5", (48, 1), (64, 5)),
            _chain(x, f"{name}_branch3x3dbl", (64, 1), (96, 3), (96, 3)),
            _averaged(x, name, pooled),
        ]
        x = layers.Concatenate(name=f"mixed{number}")(branches)
    return x


def middle_stage(x: Tensor) -> Tensor:
    """The rest of the trunk, which the base adapts to optic discs."""
    branches = [
        _convolve(x, "Mixed_6a_branch3x3", 384, 3, stride=2),
        _chain(x, "Mixed_6a_branch3x3dbl", (64, 1), (96, 3), (96, 3), last_stride=2),
        layers.MaxPooling2D(3, 2, name="Mixed_6a_pool")(x),
    ]
    x = layers.Concatenate(name="mixed3")(branches)
    for number, (block, width) in enumerate({"6b": 128, "6c": 160, "6d": 160, "6e": 192}.items()):
        name = f"Mixed_{block}"
        twice = [(width, kernel) for kernel in (1, _COLUMN, _ROW, _COLUMN)]
        branches = [
            _convolve(x, f"{name}_branch1x1", 192, 1),
            _chain(x, f"{name}_branch7x7", (width, 1), (width, _ROW), (192, _COLUMN)),
            _chain(x, f"{name}_branch7x7dbl", *twice, (192, _ROW)),
            _averaged(x, name, 192),
        ]
        x = layers.Concatenate(name=f"mixed{4 + number}")(branches)
    return x


def last_stage(x: Tensor) -> Tensor:
    long = [(192, kernel) for kernel in (1, _ROW, _COLUMN, 3)]
    branches = [
        _chain(x, "Mixed_7a_branch3x3", (192, 1), (320, 3), last_stride=2),
        _chain(x, "Mixed_7a_branch7x7x3", *long, last_stride=2),
        layers.MaxPooling2D(3, 2, name="Mixed_7a_pool")(x),
    ]
    x = layers.Concatenate(name="mixed8")(branches)
    for number, name in enumerate(("Mixed_7b", "Mixed_7c")):
        single = _chain(x, f"{name}_branch3x3", (384, 1))
        double = _chain(x, f"{name}_branch3x3dbl", (448, 1), (384, 3))
        branches = [
            _convolve(x, f"{name}_branch1x1", 320, 1),
            _convolve(single, f"{name}_branch3x3_2a", 384, (1, 3)),
            _convolve(single, f"{name}_branch3x3_2b", 384, (3, 1)),
            _convolve(double, f"{name}_branch3x3dbl_3a", 384, (1, 3)),
            _convolve(double, f"{name}_branch3x3dbl_3b", 384, (3, 1)),
            _averaged(x, name, 192),
        ]
        x = layers.Concatenate(name=f"mixed{9 + number}")(branches)
    return x


def starting_weights() -> LayerWeights:
    """ImageNet's weights. Stored bases and folds are differences from exactly these."""
    stored = _IMAGENET.load()
    names = [key.removesuffix(".conv.weight") for key in stored if key.endswith(".conv.weight")]
    return {
        name.replace(".", "_"): hub.fold_batch_norm(stored, f"{name}.conv", f"{name}.bn", 1e-3)
        for name in names
        if not name.startswith("AuxLogits")
    }


def relay_weights(relay: np.ndarray) -> LayerWeights:
    """The last two blocks, passing on how far each of `features @ relay` is past +1 or -1."""
    reads_pool = np.pad(relay, ((512, 0), (0, 0)))
    halves = np.kron(np.eye(2), np.vstack([np.eye(384), -np.eye(384)]))
    rejoins = np.pad(halves, ((320, 192), (0, 0)))
    unused = {"Mixed_7c_branch1x1": 320, "Mixed_7c_branch_pool": 192}
    return (
        _both_ways("Mixed_7b", reads_pool, threshold=1)
        | _both_ways("Mixed_7c", rejoins, threshold=0)
        | {name: _pointwise(np.zeros((2048, width)), 0) for name, width in unused.items()}
    )


def _both_ways(block: str, reading: np.ndarray, threshold: float) -> LayerWeights:
    same = np.eye(384)
    weights = {
        f"{block}_branch3x3_1": _pointwise(reading[:, :384], _LIFT),
        f"{block}_branch3x3dbl_1": _pointwise(np.pad(reading[:, 384:], ((0, 0), (0, 64))), _LIFT),
        f"{block}_branch3x3dbl_2": _pointwise(np.eye(448, 384), 0, (3, 3)),
    }
    for fork in (f"{block}_branch3x3_2", f"{block}_branch3x3dbl_3"):
        weights[f"{fork}a"] = _pointwise(same, -_LIFT - threshold, (1, 3))
        weights[f"{fork}b"] = _pointwise(-same, _LIFT - threshold, (3, 1))
    return weights


def _pointwise(matrix: np.ndarray, bias: float, size: tuple[int, int] = (1, 1)) -> list[np.ndarray]:
    kernel = np.zeros((*size, *matrix.shape), np.float32)
    kernel[size[0] // 2, size[1] // 2] = matrix
    return [kernel, np.full(matrix.shape[1], bias, np.float32)]


def _averaged(x: Tensor, block: str, filters: int) -> Tensor:
    # timm's average counts the padding, and Keras's "same" does not.
    x = layers.ZeroPadding2D(1, name=f"{block}_pad")(x)
    x = layers.AveragePooling2D(3, 1, name=f"{block}_average")(x)
    return _convolve(x, f"{block}_branch_pool", filters, 1)


def _chain(x: Tensor, name: str, *convolutions: tuple[int, Kernel], last_stride: int = 1) -> Tensor:
    for n, (filters, kernel) in enumerate(convolutions, 1):
        x = _convolve(
            x, f"{name}_{n}", filters, kernel, last_stride if n == len(convolutions) else 1
        )
    return x


def _convolve(
    x: Tensor,
    name: str,
    filters: int,
    kernel: Kernel,
    stride: int = 1,
    padding: str = "same",
) -> Tensor:
    return layers.Conv2D(
        filters,
        kernel,
        stride,
        padding if stride == 1 else "valid",
        activation="relu",
        kernel_initializer="zeros",
        name=name,
    )(x)


ARCHITECTURE = Architecture(
    name="inceptionv3",
    title="InceptionV3",
    colour="#17b3c9",
    size=299,
    preprocessing="tf",
    stem=stem,
    middle_stage=middle_stage,
    last_stage=last_stage,
    cam_layer="mixed10",
    grid=Grid(first=37, stride=32),
    dropout=0.2,
    relay=Relay("Mixed_7a_pool", step=1, width=768, weights=relay_weights),
    start=_IMAGENET,
    starting_weights=starting_weights,
)
