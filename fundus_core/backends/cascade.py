"""A network whose upper stages have lost their training."""

import functools
from dataclasses import replace

import numpy as np

from fundus_core.backends.keras_model import KerasNetwork
from fundus_core.backends.protocol import Classifier
from fundus_core.backends.shared_trunk.folds import fold_network, without_weights
from fundus_core.backends.shared_trunk.network import FoldNetwork, Graphs
from fundus_core.backends.shared_trunk.plan import plan_of
from fundus_core.models.model import STAGES, Model
from fundus_core.runtime import keras


@functools.lru_cache(maxsize=STAGES)
def randomized_network(model: Model) -> Classifier:
    """Randomize a model's last stages. A fold takes them from its untrained control."""
    if model.backend == "keras":
        return KerasNetwork.of(model, functools.partial(_redraw, model.randomized / STAGES))
    trained = fold_network(replace(model, randomized=0))
    untrained, graphs = fold_network(model.controls["untrained"]), trained.graphs
    if model.randomized == 1:
        head = {node.name: untrained.weights[node.name] for node in graphs.head if node.weights}
        return replace(trained, weights=trained.weights | head)
    if model.randomized == 2:
        return FoldNetwork(graphs, untrained.weights)
    stem = without_weights((model.size, model.size, 3), [model.base.architecture.stem])
    kept = {node.name: graphs.weights[node.name] for node in plan_of(stem) if node.weights}
    trunk = untrained.graphs.weights | kept
    mixed = Graphs(graphs.trunk, graphs.last_stage, graphs.head, trunk, graphs.grid)
    return FoldNetwork(mixed, untrained.weights)


def _redraw(share: float, layers: list[keras.Layer]) -> None:
    """Redraw the last kernels with their old spread, so that later normalization stays in range."""
    kernels = [w for layer in layers for w in layer.weights if w.name.endswith("kernel")]
    rng = np.random.default_rng(0)
    for kernel in kernels[::-1][: int(np.ceil(share * len(kernels)))]:
        spread = np.sqrt(np.mean(np.square(kernel.numpy(), dtype=np.float32)))
        kernel.assign(spread * rng.standard_normal(kernel.shape, np.float32))
