"""The disc finder and the segmenter: two small U-Nets on the first stages of ResNet18."""

from pathlib import Path

from fundus_core.anatomy.finder import SIZE, Forward
from fundus_core.runtime import keras, tf
from fundus_core.storage import load_weights

layers = keras.layers


def build_finder() -> keras.Model:
    """A whole picture in; the disc's logits at every fourth pixel out."""
    picture = keras.Input((SIZE, SIZE, 3))
    scales = _resnet18(picture, stages=2)
    for level in (3, 4):
        x = _convolve(scales[-1], f"down{level}a", 96, stride=2)
        scales.append(_convolve(x, f"down{level}b", 96))
    context = layers.GlobalAveragePooling2D(keepdims=True)(scales[-1])
    scales[-1] = scales[-1] + _convolve(context, "context", 96, kernel=1)
    decoded = _decode(scales, widths=(64, 48, 24))
    return keras.Model(picture, [layers.Conv2D(1, 1, dtype="float32", name="masks")(decoded)])


def build_segmenter() -> keras.Model:
    """A close view in; logits out: disc and cup at every fourth pixel, and (a disc, a right eye)."""
    picture = keras.Input((SIZE, SIZE, 3))
    scales = _resnet18(picture, stages=3)
    scales.append(_convolve(scales[-1], "down4a", 128, stride=2))
    scales[-1] = _convolve(scales[-1], "down4b", 128)
    decoded = _decode(scales, widths=(96, 64, 32))
    summary = layers.Dropout(0.2)(layers.Flatten()(scales[-1]))
    return keras.Model(
        picture,
        [
            layers.Conv2D(2, 1, dtype="float32", name="masks")(decoded),
            layers.Dense(2, kernel_initializer="zeros", dtype="float32", name="facts")(summary),
        ],
    )


BUILDERS = {"disc-finder": build_finder, "segmenter": build_segmenter}


def standardize(pictures: tf.Tensor) -> tf.Tensor:
    """Each channel of each picture to mean 0 and deviation about 1, whatever the exposure."""
    pictures = tf.cast(pictures, tf.float32)
    mean, variance = tf.nn.moments(pictures, [1, 2], keepdims=True)
    return (pictures - mean) / (tf.sqrt(variance) + 2)


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    return {f"{layer.name}.{w.name}": w for layer in model.layers for w in layer.weights}


def restore(model: keras.Model, path: Path) -> keras.Model:
    stored = load_weights(path)
    for name, weight in named_weights(model).items():
        weight.assign(stored[name])
    return model


def load(name: str, path: Path) -> Forward:
    model = restore(BUILDERS[name](), path)
    graph = tf.function(
        lambda pictures: tf.nest.flatten(model(standardize(pictures))),
        input_signature=[tf.TensorSpec((None, SIZE, SIZE, 3), tf.uint8)],
        autograph=False,
    )
    return lambda pictures: [output.numpy() for output in graph(pictures)]


def _resnet18(picture: keras.KerasTensor, stages: int) -> list[keras.KerasTensor]:
    """Layers carry timm's names, so that ImageNet weights can start them."""
    x = _convolve(picture, "conv1", 64, kernel=7, stride=2)
    x = layers.MaxPooling2D(3, 2, "same")(x)
    scales = []
    for stage in range(1, stages + 1):
        width = 32 * 2**stage
        for block in (0, 1):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            shortcut = _convolve(x, f"{name}.downsample.0", width, 1, 2, None) if stride > 1 else x
            x = _convolve(x, f"{name}.conv1", width, stride=stride)
            x = layers.ReLU()(shortcut + _convolve(x, f"{name}.conv2", width, activation=None))
        scales.append(x)
    return scales


def _decode(scales: list[keras.KerasTensor], widths: tuple[int, ...]) -> keras.KerasTensor:
    x = scales[-1]
    for level, (skip, width) in enumerate(zip(scales[-2::-1], widths, strict=True)):
        coarse = _convolve(x, f"up{level}", width, kernel=1, activation=None)
        fine = _convolve(skip, f"skip{level}", width, kernel=1, activation=None)
        x = layers.ReLU()(layers.UpSampling2D(interpolation="bilinear")(coarse) + fine)
        x = _convolve(x, f"mix{level}", width)
    return x


def _convolve(
    x: keras.KerasTensor,
    name: str,
    filters: int,
    kernel: int = 3,
    stride: int = 1,
    activation: str | None = "relu",
) -> keras.KerasTensor:
    return layers.Conv2D(filters, kernel, stride, "same", activation=activation, name=name)(x)
