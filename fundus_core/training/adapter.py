"""What a fold trains: low-rank changes to the last stage, and the paper's head."""

from dataclasses import dataclass

import numpy as np

from fundus_core.backends.shared_trunk.folds import HEAD_RANK, HIDDEN_UNITS
from fundus_core.models.architectures import Architecture
from fundus_core.runtime import keras, tf
from fundus_core.training.optimization import floored_deviation

layers = keras.layers
_CHANNELS_AN_IGNORED_DIRECTION = 8


def with_side_branches(last_stage: keras.Model, rank: int) -> keras.Model:
    """A frozen copy, in which a thin trainable pair of convolutions runs beside each convolution."""

    def call(layer: keras.Layer, inputs: keras.KerasTensor) -> keras.KerasTensor:
        if not layer.weights:
            return layer(inputs)
        *depthwise, kernel, bias = layer.get_weights()
        shape = {
            "kernel_size": layer.kernel_size,
            "strides": layer.strides,
            "padding": layer.padding,
        }
        if depthwise:
            spread = layers.DepthwiseConv2D(**shape, use_bias=False, trainable=False)
            inputs, shape = spread(inputs), {"kernel_size": 1}
            spread.set_weights(depthwise)
        frozen = layers.Conv2D(layer.filters, **shape, kernel_initializer="zeros", trainable=False)
        outputs = frozen(inputs)
        frozen.set_weights([kernel, bias])
        down = layers.Conv2D(
            rank,
            **shape,
            use_bias=False,
            kernel_initializer="lecun_normal",
            name=f"{layer.name}.down",
        )
        up = layers.Conv2D(layer.filters, 1, kernel_initializer="zeros", name=f"{layer.name}.up")
        return layer.activation(outputs + up(down(inputs)))

    return keras.models.clone_model(
        last_stage, clone_function=lambda same: same, call_function=call
    )


def side_branch_weights(adapted: keras.Model) -> dict[str, np.ndarray]:
    weights = {}
    for layer in adapted.layers:
        if layer.name.endswith(".down"):
            weights[layer.name] = layer.kernel.numpy()
        elif layer.name.endswith(".up"):
            weights[layer.name] = layer.kernel.numpy()[0, 0]
            weights[f"{layer.name.removesuffix('.up')}.bias"] = layer.bias.numpy()
    return weights


def disc_window(architecture: Architecture, cells: int, width: float) -> np.ndarray:
    """Gaussian weights on the CAM layer's cells, centred on the disc. They sum to 1."""
    looks_at = architecture.grid.first + architecture.grid.stride * np.arange(cells)
    bell = np.exp(-(((looks_at + 0.5) / architecture.size - 0.5) ** 2) / (2 * width**2))
    return (np.outer(bell, bell) / bell.sum() ** 2).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Neutral:
    """Coordinates for a reading of the channels that gives zero, in every cell, on the mean eye.

    Padding gives the border cells activations of their own, whatever the eye. A classifier would
    cancel them with its bias, but a CAM would show them as evidence.
    """

    deviation: np.ndarray
    ignored: np.ndarray

    @classmethod
    def of(cls, activations: np.ndarray, groups: np.ndarray) -> Neutral:
        """Fit the coordinates to a mean eye that weighs each of the `groups` equally."""
        cells = activations.reshape(len(activations), -1, activations.shape[-1])
        deviation = floored_deviation(cells)
        mean_eye = np.mean([cells[groups == g].mean(axis=0) for g in np.unique(groups)], axis=0)
        directions = np.linalg.svd(mean_eye / deviation, full_matrices=False)[2]
        return cls(deviation, directions[: len(deviation) // _CHANNELS_AN_IGNORED_DIRECTION].T)

    def coordinates(self, pooled: np.ndarray) -> np.ndarray:
        scaled = pooled / self.deviation
        return scaled - scaled @ self.ignored @ self.ignored.T

    def channel_weights(self, reading: tf.Tensor) -> tf.Tensor:
        kept = reading - tf.matmul(self.ignored, tf.matmul(self.ignored.T, reading))
        return kept / self.deviation[:, None]


class Head:
    """The head, starting out as a linear probe of the windowed activations.

    Each column of the Flatten-to-Dense kernel is the window times a row of channel weights.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        window: np.ndarray,
        neutral: Neutral,
        probe: np.ndarray,
        dropout: float,
    ) -> None:
        self.window, self.neutral, self.dropout = window, neutral, dropout
        reading = rng.normal(0, 0.002, (len(probe), HEAD_RANK))
        reading[:, 0] = probe
        # relu(z) - relu(-z) is z, so units in opposite pairs pass the probe's answer through.
        signs = np.resize([1.0, -1.0], HIDDEN_UNITS)
        up = rng.normal(0, 0.1, (HEAD_RANK, HIDDEN_UNITS))
        up[0] = signs
        start = {
            "reading": reading,
            "hidden.kernel": up,
            "hidden.bias": np.zeros(HIDDEN_UNITS),
            "output.kernel": np.outer(signs, [-1, 1]) / HIDDEN_UNITS,
            "output.bias": np.zeros(2),
        }
        self.variables = {name: keras.Variable(v, dtype="float32") for name, v in start.items()}

    def __call__(self, activations: tf.Tensor, *, training: bool) -> tuple[tf.Tensor, tf.Tensor]:
        """The logits, and each cell's evidence."""
        rate = self.dropout if training else 0.0
        v = {name: variable.value for name, variable in self.variables.items()}
        x = tf.nn.dropout(tf.cast(activations, tf.float32), rate)
        evidence = tf.tensordot(x, self.neutral.channel_weights(v["reading"]), axes=1)
        x = tf.reduce_sum(evidence * self.window[..., None], [1, 2])
        x = tf.nn.relu(x @ v["hidden.kernel"] + v["hidden.bias"])
        return tf.nn.dropout(x, rate) @ v["output.kernel"] + v["output.bias"], evidence

    def stored_weights(self) -> dict[str, np.ndarray]:
        weights = {name: variable.numpy() for name, variable in self.variables.items()}
        channels = self.neutral.channel_weights(weights.pop("reading")).numpy()
        kernel = np.multiply.outer(self.window, channels)
        return weights | {"down.kernel": kernel.reshape(-1, HEAD_RANK)}
