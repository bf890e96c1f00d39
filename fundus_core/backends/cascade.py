"""A network whose upper stages have lost their training."""

import functools
from dataclasses import replace

import numpy as np

from fundus_core.backends.keras_model import ImportedNetwork
from fundus_core.backends.shared_trunk.folds import assemble, fold_network
from fundus_core.backends.shared_trunk.network import Graphs, Network
from fundus_core.backends.shared_trunk.plan import plan_of
from fundus_core.models.catalogue import STAGES, Model, select_model
from fundus_core.runtime import keras


@functools.lru_cache(maxsize=STAGES)
def randomized_network(model: Model) -> Network | ImportedNetwork:
    """A fold takes those stages from its architecture's untrained network."""
    if model.statement:
        return ImportedNetwork.of(model, functools.partial(_redraw, model.randomized / STAGES))
    trained = fold_network(replace(model, randomized=0))
    untrained, graphs = fold_network(select_model(f"{model.family}-untrained")), trained.graphs
    if model.randomized == 1:
        top = {node.name: untrained.weights[node.name] for node in graphs.top if node.weights}
        return replace(trained, weights=trained.weights | top)
    if model.randomized == 2:
        return Network(graphs, untrained.weights)
    stem = assemble((model.size, model.size, 3), [model.base.architecture.layers.stem])
    kept = {node.name: graphs.weights[node.name] for node in plan_of(stem) if node.weights}
    trunk = untrained.graphs.weights | kept
    mixed = Graphs(graphs.trunk, graphs.last_stage, graphs.top, trunk, graphs.grid)
    return Network(mixed, untrained.weights)


def _redraw(share: float, layers: list[keras.Layer]) -> None:
    """New kernels of the old ones' spread, so that the normalization after them stays in range."""
    kernels = [w for layer in layers for w in layer.weights if w.name.endswith("kernel")]
    rng = np.random.default_rng(0)
    for kernel in kernels[::-1][: int(np.ceil(share * len(kernels)))]:
        spread = np.sqrt(np.mean(np.square(kernel.numpy(), dtype=np.float32)))
        kernel.assign(spread * rng.standard_normal(kernel.shape, np.float32))
