"""An architecture's layers with weights in them: as a network that runs, or as a Keras model."""

import functools
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fundus_core.backends.shared_trunk.network import FoldNetwork, Graphs
from fundus_core.backends.shared_trunk.plan import (
    Node,
    Tensors,
    plan_of,
    tensors_for,
    with_side_branches,
)
from fundus_core.models.architectures import Architecture
from fundus_core.models.architectures.architecture import LayerWeights, Stage
from fundus_core.models.model import Base, Model
from fundus_core.models.read_ahead import take_weights
from fundus_core.models.weights import (
    base_weights,
    fold_file,
    head_weights,
    side_branch,
    with_changes,
)
from fundus_core.runtime import keras

HIDDEN_UNITS = 128
HEAD_RANK = 2


def assemble(shape: tuple[int | None, ...], stages: Sequence[Stage]) -> keras.Model:
    """The stages in a row, as one flat model."""
    x = given = keras.Input(shape)
    for stage in stages:
        x = stage(x)
    return keras.Model(given, x)


def with_weights(model: keras.Model, weights: LayerWeights) -> keras.Model:
    for layer in model.layers:
        if layer.weights:
            layer.set_weights(weights[layer.name])
    return model


def build(shape: tuple[int, ...], stages: Sequence[Stage], weights: LayerWeights) -> keras.Model:
    return with_weights(assemble(shape, stages), weights)


def up_to(architecture: Architecture, layers: Iterable[str]) -> keras.Model:
    """From a picture of any size to the outputs of those layers."""
    whole = assemble((None, None, 3), architecture.stages)
    return keras.Model(whole.input, [whole.get_layer(name).output for name in layers])


def paper_head(dropout: float) -> list[keras.Layer]:
    return [
        keras.layers.Dropout(dropout),
        keras.layers.Flatten(),
        keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden"),
        keras.layers.Dropout(dropout),
        keras.layers.Dense(2, "softmax", name="output"),
    ]


def build_trunk_and_last_stage(base: Base) -> tuple[keras.Model, keras.Model]:
    size, stages, weights = base.architecture.size, base.architecture.stages, base_weights(base)
    trunk = build((size, size, 3), stages[:2], weights)
    return trunk, build(trunk.output_shape[1:], stages[2:], weights)


def without_weights(shape: tuple[int, ...], stages: Sequence[Stage]) -> keras.Model:
    """Assemble a model that only describes its layers, and takes no memory for their weights."""

    def describe() -> keras.Model:
        with keras.StatelessScope(initialize_variables=False):
            return assemble(shape, stages)

    # Keras notes the weights for each thread, and would create them when it next builds a model there.
    with ThreadPoolExecutor(1) as own_thread:
        return own_thread.submit(describe).result()


@functools.cache
def _plans(architecture: Architecture) -> tuple[list[Node], list[Node], list[Node]]:
    size, stages = architecture.size, architecture.stages
    trunk = without_weights((size, size, 3), stages[:2])
    last_stage = without_weights(trunk.output_shape[1:], stages[2:])
    # Two thin layers give what the one Flatten-to-Dense kernel does, at a sixtieth of the work.
    thin = [
        keras.layers.Flatten(),
        keras.layers.Dense(HEAD_RANK, use_bias=False, name="down"),
        keras.layers.Dense(HIDDEN_UNITS, "relu", name="hidden"),
        keras.layers.Dense(2, name="output"),
    ]
    head = without_weights(last_stage.output_shape[1:], thin)
    return plan_of(trunk, shared=True), with_side_branches(plan_of(last_stage)), plan_of(head)


@functools.cache
def _shared(base: Base) -> tuple[Graphs, Tensors, dict[str, np.ndarray]]:
    """The graphs, which hold the trunk; the last stage's kernels; and its biases, by layer."""
    (trunk, last_stage, head), weights = _plans(base.architecture), take_weights(base)
    graphs = Graphs(trunk, last_stage, head, tensors_for(trunk, weights), base.architecture.grid)
    unchanged = [node for node in last_stage if not node.name.endswith((".down", ".up"))]
    layers = [node.name.removesuffix(".up") for node in last_stage if node.name.endswith(".up")]
    return graphs, tensors_for(unchanged, weights), {name: weights[name][-1] for name in layers}


@functools.lru_cache(maxsize=128)
def fold_network(model: Model) -> FoldNetwork:
    stored, (graphs, unchanged, biases) = fold_file(model), _shared(model.base)
    own = head_weights(stored)
    for name, bias in biases.items():
        own |= side_branch(stored, name, tuple(unchanged[f"{name}.base"][0].shape), bias)
    changed = [node for node in graphs.last_stage + graphs.head if node.name in own]
    idle = {f"{x}.up": [np.zeros_like(own[f"{x}.up"][0]), bias] for x, bias in biases.items()}
    undoing = tensors_for([node for node in changed if node.name in idle], idle)
    return FoldNetwork(graphs, unchanged | tensors_for(changed, own), undoing)


def flat_model(model: Model) -> keras.Model:
    """The paper's layers, not nested: RGB in 0..255 in, [normal, glaucoma] probabilities out."""
    architecture, stored = model.base.architecture, fold_file(model)
    weights = with_changes(base_weights(model.base), stored) | head_weights(stored)
    size = architecture.size
    up, bias = weights["hidden"]
    weights["hidden"] = [weights["down"][0] @ up, bias]
    stages = [*architecture.stages, *paper_head(architecture.dropout)]
    return build((size, size, 3), stages, weights)
