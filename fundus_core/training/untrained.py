"""The control that has learned nothing: seeded kernels, scaled to keep activations near 1."""

from pathlib import Path

import numpy as np

from fundus_core.backends.shared_trunk import folds
from fundus_core.models.architectures import Architecture
from fundus_core.models.weights import random_weights
from fundus_core.runtime import keras, tf
from fundus_core.storage import save_weights
from fundus_core.training.labelled import TrainingSet

_SEED = 0


def save_untrained(architecture: Architecture, data: TrainingSet, out: Path) -> None:
    """Each layer's gain gives its output a root mean square of 1 on a few crops. No label is seen."""
    if (path := out / f"{architecture.name}-untrained.safetensors").exists():
        return
    eyes, seed = data.eyes[architecture.size], _SEED
    crops = np.array([eye.crop for eye in eyes[:: len(eyes) // 8 + 1]])
    model = folds.assemble(crops.shape[1:], architecture.stages)
    shapes = {x.name: [tuple(w.shape) for w in x.weights] for x in model.layers if x.weights}
    folds.with_weights(model, random_weights(shapes, seed))
    gains: dict[str, _Levelling] = {}

    def call(layer: keras.Layer, inputs: keras.KerasTensor) -> keras.KerasTensor:
        outputs = layer(inputs)
        if layer.weights:
            gains[layer.name] = _Levelling()
            return gains[layer.name](outputs)
        return outputs

    levelled = keras.models.clone_model(model, clone_function=lambda same: same, call_function=call)
    x = np.asarray(levelled(crops.astype(np.float32))).reshape(len(crops), -1)
    stored = {f"{name}.gain": np.array([layer.gain]) for name, layer in gains.items()}

    rng = np.random.default_rng(seed)
    for name, units in {"down": folds.HEAD_RANK, "hidden": folds.HIDDEN_UNITS, "output": 2}.items():
        kernel = rng.standard_normal((x.shape[1], units))
        x = np.maximum(x @ kernel, 0) if name == "hidden" else x @ kernel
        level = np.sqrt(np.mean(x**2))
        x, stored[f"{name}.kernel"] = x / level, kernel / level
        stored[f"{name}.bias"] = np.zeros(units)
    card = {"kind": "untrained", "architecture": architecture.name, "seed": seed, "shapes": shapes}
    save_weights(path, stored, card | data.colour_note)


class _Levelling(keras.layers.Layer):  # type: ignore[misc]
    """Without biases, scaling a layer's output is the same as scaling its kernel."""

    def call(self, x: tf.Tensor) -> tf.Tensor:
        self.gain = float(np.mean(np.square(x)) ** -0.5)
        return self.gain * x

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape
