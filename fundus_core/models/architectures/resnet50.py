"""timm's ResNet50 in Keras, with BatchNorm folded into the convolutions."""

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
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
)
_STAGES = {2: (64, 3), 3: (128, 4), 4: (256, 6), 5: (512, 3)}  # Keras's number: width, blocks
_MEAN = np.array([0.485, 0.456, 0.406])
_DEVIATION = np.array([0.229, 0.224, 0.225])


def stem(rgb: Tensor) -> Tensor:
    """From RGB in 0..255 to the features at stride 8. Its weights stay ImageNet's."""
    scale, offset = (1 / (255 * _DEVIATION)).tolist(), (-_MEAN / _DEVIATION).tolist()
    x = layers.Rescaling(scale, offset, name="preprocessing")(rgb)
    x = _convolve(x, "conv1", 64, 7, stride=2)
    x = layers.ZeroPadding2D(1, name="pool1_pad")(x)
    x = layers.MaxPooling2D(3, 2, name="pool1_pool")(x)
    return _stage(_stage(x, 2), 3)


def middle_stage(features: Tensor) -> Tensor:
    """The rest of the trunk, which the base adapts to optic discs."""
    return _stage(features, 4)


def last_stage(features: Tensor) -> Tensor:
    return _stage(features, 5)


def starting_weights() -> LayerWeights:
    """ImageNet's weights, with the last stage's residual branches turned down.

    Stored bases and folds are differences from exactly these weights.
    """
    weights = imagenet_weights()
    for block in (1, 2, 3):
        name = f"conv5_block{block}_3_conv"
        weights[name] = [0.02 * weight for weight in weights[name]]
    return weights


def relay_weights(relay: np.ndarray) -> LayerWeights:
    """The last stage's shortcut, passing on how far each of `features @ relay` is past +1 or -1."""
    kernel = np.hstack([relay, -relay])[None, None]
    return {"conv5_block1_0_conv": [kernel, np.full(kernel.shape[-1], -1, np.float32)]}


def imagenet_weights() -> LayerWeights:
    """Each convolution's kernel and bias, by the name of its layer."""
    stored = _IMAGENET.load()
    weights = {"conv1_conv": hub.fold_batch_norm(stored, "conv1", "bn1")}
    for stage, (_, blocks) in _STAGES.items():
        for block in range(blocks):
            ours, theirs = f"conv{stage}_block{block + 1}", f"layer{stage - 1}.{block}"
            parts = {n: (f"{theirs}.conv{n}", f"{theirs}.bn{n}") for n in (1, 2, 3)}
            if block == 0:
                parts[0] = (f"{theirs}.downsample.0", f"{theirs}.downsample.1")
            for n, names in parts.items():
                weights[f"{ours}_{n}_conv"] = hub.fold_batch_norm(stored, *names)
    return weights


def _stage(x: Tensor, stage: int) -> Tensor:
    width, blocks = _STAGES[stage]
    for block in range(1, blocks + 1):
        name = f"conv{stage}_block{block}"
        stride = 2 if block == 1 and stage > 2 else 1
        shortcut = _convolve(x, f"{name}_0", 4 * width, 1, stride, None) if block == 1 else x
        x = _convolve(x, f"{name}_1", width, 1)
        x = _convolve(x, f"{name}_2", width, 3, stride)
        x = _convolve(x, f"{name}_3", 4 * width, 1, activation=None)
        x = layers.Add(name=f"{name}_add")([shortcut, x])
        x = layers.Activation("relu", name=f"{name}_out")(x)
    return x


def _convolve(
    x: Tensor,
    name: str,
    filters: int,
    kernel: int,
    stride: int = 1,
    activation: str | None = "relu",
) -> Tensor:
    # With a stride, Keras's "same" pads only below and to the right; timm pads all round.
    if stride > 1 and kernel > 1:
        x = layers.ZeroPadding2D(kernel // 2, name=f"{name}_pad")(x)
    convolution = layers.Conv2D(
        filters,
        kernel,
        stride,
        "same" if stride == 1 else "valid",
        activation=activation,
        kernel_initializer="zeros",
        name=f"{name}_conv",
    )
    return convolution(x)


ARCHITECTURE = Architecture(
    name="resnet50",
    title="ResNet50",
    colour="#2f7de1",
    size=224,
    preprocessing="caffe",
    stem=stem,
    middle_stage=middle_stage,
    last_stage=last_stage,
    cam_layer="conv5_block3_out",
    grid=Grid(first=0, stride=32),
    dropout=0.2,
    relay=Relay("conv4_block6_out", step=2, width=1024, weights=relay_weights),
    start=_IMAGENET,
    starting_weights=starting_weights,
    taps={
        "conv2_block3_out": Grid(0, 4),
        "conv3_block4_out": Grid(0, 8),
        "conv4_block6_out": Grid(0, 16),
    },
)
