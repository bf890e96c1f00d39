"""From a model in the catalogue to a network that runs."""

import functools
from dataclasses import replace

from fundus_core.backends.cascade import randomized_network
from fundus_core.backends.keras_model import KerasNetwork
from fundus_core.backends.protocol import Classifier
from fundus_core.backends.shared_trunk.folds import fold_network
from fundus_core.models.model import Model
from fundus_core.precision import Precision

_keras_network = functools.lru_cache(maxsize=24)(KerasNetwork.of)


def load_network(model: Model, precision: Precision = "float32") -> Classifier:
    """Load a model. Only a fold of the shared-trunk back end has another precision than float32."""
    if precision != "float32":
        return replace(fold_network(model), precision=precision)
    if model.randomized:
        return randomized_network(model)
    return _keras_network(model) if model.backend == "keras" else fold_network(model)
