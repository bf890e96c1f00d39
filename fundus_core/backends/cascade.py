"""A shared-trunk fold whose upper stages have lost their training."""

import functools
from dataclasses import replace

from fundus_core.backends.protocol import Classifier
from fundus_core.backends.shared_trunk.folds import fold_network, without_weights
from fundus_core.backends.shared_trunk.network import FoldNetwork, Graphs
from fundus_core.backends.shared_trunk.plan import plan_of
from fundus_core.models.model import STAGES, Model


@functools.lru_cache(maxsize=STAGES)
def randomized_fold(model: Model) -> Classifier:
    """Take a fold's last stages from its untrained control."""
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
