"""From a fold's file to a network that runs, or to an ordinary Keras model.

The file holds, for each convolution of the last stage, a low-rank difference from the base
(`down`, `up`) and the change of its bias; and the whole top, whose first kernel has rank 2.
"""

import functools

import numpy as np

from fundus_core.errors import FundusError
from fundus_core.networks.architectures import Architecture
from fundus_core.networks.catalogue import Model
from fundus_core.networks.network import Graphs, Network
from fundus_core.runtime import keras, tf
from fundus_core.storage import load_weights

HIDDEN_UNITS = 128
TOP_RANK = 2
LayerWeights = dict[str, list[np.ndarray]]


@functools.cache
def base_weights(architecture: Architecture) -> LayerWeights:
    weights: LayerWeights = architecture.layers.base_weights()
    return weights


def build_trunk(architecture: Architecture) -> keras.Model:
    rgb = keras.Input((architecture.size, architecture.size, 3))
    trunk = keras.Model(rgb, architecture.layers.trunk(rgb))
    return _filled(trunk, base_weights(architecture))


def build_last_stage(architecture: Architecture, trunk: keras.Model) -> keras.Model:
    features = keras.Input(trunk.output_shape[1:])
    last_stage = keras.Model(features, architecture.layers.last_stage(features))
    return _filled(last_stage, base_weights(architecture))


@functools.cache
def graphs(architecture: Architecture) -> Graphs:
    trunk = build_trunk(architecture)
    last_stage = build_last_stage(architecture, trunk)
    # Two thin layers give what the one Flatten-to-Dense kernel does, at a sixtieth of the work.
    activations = keras.Input(last_stage.output_shape[1:])
    x = keras.layers.Flatten()(activations)
    x = keras.layers.Dense(TOP_RANK, use_bias=False, name="down")(x)
    x = keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden")(x)
    top = keras.Model(activations, keras.layers.Dense(2, name="output")(x))
    return Graphs(trunk, last_stage, top, architecture.grid)


@functools.lru_cache(maxsize=20)
def load_network(model: Model) -> Network:
    shared, weights = graphs(model.architecture), _fold_weights(model)
    return Network(
        shared,
        [
            [tf.constant(w) for layer in part.layers if layer.weights for w in weights[layer.name]]
            for part in (shared.last_stage, shared.top)
        ],
    )


def flat_model(model: Model) -> keras.Model:
    """The paper's layers with no nesting: RGB in 0..255 in, [normal, glaucoma] probabilities out."""
    architecture, weights = model.architecture, _fold_weights(model)
    rgb = keras.Input((architecture.size, architecture.size, 3), name="rgb")
    x = architecture.layers.last_stage(architecture.layers.trunk(rgb))
    x = keras.layers.Flatten()(keras.layers.Dropout(architecture.dropout)(x))
    x = keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden")(x)
    x = keras.layers.Dense(2, "softmax", name="output")(
        keras.layers.Dropout(architecture.dropout)(x)
    )
    up, bias = weights["hidden"]
    merged = base_weights(architecture) | weights | {"hidden": [weights["down"][0] @ up, bias]}
    return _filled(keras.Model(rgb, x, name=model.name), merged)


def _fold_weights(model: Model) -> LayerWeights:
    if model.card["base"] != model.architecture.base:
        raise FundusError(f"{model.name} was trained on a base that this version does not have.")
    stored = load_weights(model.path)
    weights = {
        "down": [stored["down.kernel"]],
        **{
            name: [stored[f"{name}.kernel"], stored[f"{name}.bias"]]
            for name in ("hidden", "output")
        },
    }
    for name, (kernel, bias) in base_weights(model.architecture).items():
        if (down := stored.get(f"{name}.down")) is not None:
            change = np.tensordot(down, stored[f"{name}.up"], axes=1)
            weights[name] = [kernel + change, bias + stored[f"{name}.bias"]]
    return weights


def _filled(model: keras.Model, weights: LayerWeights) -> keras.Model:
    for layer in model.layers:
        if layer.weights:
            layer.set_weights(weights[layer.name])
    return model
