"""From a model in the catalogue to a network that runs."""

import functools

from fundus_core.backends.cascade import randomized_network
from fundus_core.backends.keras_model import ImportedNetwork
from fundus_core.backends.shared_trunk.folds import fold_network
from fundus_core.backends.shared_trunk.network import Network
from fundus_core.models.catalogue import Model

_imported_network = functools.lru_cache(maxsize=24)(ImportedNetwork.of)


def load_network(model: Model) -> Network | ImportedNetwork:
    if model.randomized:
        return randomized_network(model)
    return _imported_network(model) if model.statement else fold_network(model)
