"""From a model in the catalogue to a network that runs."""

import functools

from fundus_core.backends.cascade import randomized_network
from fundus_core.backends.keras_model import KerasNetwork
from fundus_core.backends.protocol import Classifier
from fundus_core.backends.shared_trunk.folds import fold_network
from fundus_core.models.model import Model

_keras_network = functools.lru_cache(maxsize=24)(KerasNetwork.of)


def load_network(model: Model) -> Classifier:
    if model.randomized:
        return randomized_network(model)
    return _keras_network(model) if model.backend == "keras" else fold_network(model)
