"""From a base's and a fold's files to a network that runs, or to an ordinary Keras model.

For each convolution that it changes, a file holds a low-rank difference (`down`, `up`) and the
change of the bias. A base's file also holds the relay into the last stage. A fold's file
also holds the whole top, whose first kernel has rank 2.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from fundus_core.errors import FundusError
from fundus_core.networks.architectures import Architecture
from fundus_core.networks.catalogue import Base, Model
from fundus_core.networks.network import Graphs, Network
from fundus_core.runtime import keras, tf
from fundus_core.storage import load_weights, read_card

HIDDEN_UNITS = 128
TOP_RANK = 2
LayerWeights = dict[str, list[np.ndarray]]
Stage = Callable[[keras.KerasTensor], keras.KerasTensor]


@functools.cache
def starting_weights(architecture: Architecture) -> LayerWeights:
    return architecture.layers.starting_weights()


@functools.cache
def base_weights(base: Base) -> LayerWeights:
    if read_card(base.path)["start"] != base.architecture.start.repository:
        raise FundusError(f"{base.path.name} starts from weights that this version does not have.")
    stored = load_weights(base.path)
    ignored, deviation = stored["relay.ignored"], stored["relay.deviation"]
    relay = (np.eye(len(ignored), dtype=np.float32) - ignored @ ignored.T) / deviation[:, None]
    weights = with_changes(starting_weights(base.architecture), stored)
    return weights | base.architecture.layers.relay_weights(relay)


def build(shape: tuple[int, ...], stages: Sequence[Stage], weights: LayerWeights) -> keras.Model:
    """The stages in a row, as one flat model."""
    x = given = keras.Input(shape)
    for stage in stages:
        x = stage(x)
    model = keras.Model(given, x)
    for layer in model.layers:
        if layer.weights:
            layer.set_weights(weights[layer.name])
    return model


def build_trunk_and_last_stage(base: Base) -> tuple[keras.Model, keras.Model]:
    size, parts, weights = base.architecture.size, base.architecture.layers, base_weights(base)
    trunk = build((size, size, 3), [parts.stem, parts.middle_stage], weights)
    return trunk, build(trunk.output_shape[1:], [parts.last_stage], weights)


@functools.cache
def graphs(base: Base) -> Graphs:
    trunk, last_stage = build_trunk_and_last_stage(base)
    # Two thin layers give what the one Flatten-to-Dense kernel does, at a sixtieth of the work.
    activations = keras.Input(last_stage.output_shape[1:])
    x = keras.layers.Flatten()(activations)
    x = keras.layers.Dense(TOP_RANK, use_bias=False, name="down")(x)
    x = keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden")(x)
    top = keras.Model(activations, keras.layers.Dense(2, name="output")(x))
    return Graphs(trunk, last_stage, top, base.architecture.grid)


@functools.lru_cache(maxsize=20)
def load_network(model: Model) -> Network:
    shared, weights = graphs(model.base), _fold_weights(model)
    return Network(
        shared,
        [
            [tf.constant(w) for layer in part.layers if layer.weights for w in weights[layer.name]]
            for part in (shared.last_stage, shared.top)
        ],
    )


def flat_model(model: Model) -> keras.Model:
    """The paper's layers, not nested: RGB in 0..255 in, [normal, glaucoma] probabilities out."""
    architecture, weights = model.architecture, _fold_weights(model)
    parts, size = architecture.layers, architecture.size
    top = [
        keras.layers.Dropout(architecture.dropout),
        keras.layers.Flatten(),
        keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden"),
        keras.layers.Dropout(architecture.dropout),
        keras.layers.Dense(2, "softmax", name="output"),
    ]
    up, bias = weights["hidden"]
    weights["hidden"] = [weights["down"][0] @ up, bias]
    return build((size, size, 3), [parts.stem, parts.middle_stage, parts.last_stage, *top], weights)


def _fold_weights(model: Model) -> LayerWeights:
    if model.card["base_sha256"] != model.base.digest:
        raise FundusError(f"{model.name} was trained on another {model.base.path.name}.")
    stored = load_weights(model.path)
    top = {
        name: [stored[f"{name}.kernel"], stored[f"{name}.bias"]] for name in ("hidden", "output")
    }
    return with_changes(base_weights(model.base), stored) | top | {"down": [stored["down.kernel"]]}


def with_changes(weights: LayerWeights, stored: dict[str, np.ndarray]) -> LayerWeights:
    return weights | {
        name: [
            kernel + np.tensordot(stored[f"{name}.down"], stored[f"{name}.up"], axes=1),
            bias + stored[f"{name}.bias"],
        ]
        for name, (kernel, bias) in weights.items()
        if f"{name}.down" in stored
    }
