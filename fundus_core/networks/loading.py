"""From a model in the catalogue to a network that runs."""

import functools

from fundus_core.networks.cascade import randomized_network
from fundus_core.networks.catalogue import Model
from fundus_core.networks.folds import fold_network
from fundus_core.networks.imported import ImportedNetwork
from fundus_core.networks.network import Network

_imported_network = functools.lru_cache(maxsize=24)(ImportedNetwork.of)


def load_network(model: Model) -> Network | ImportedNetwork:
    if model.randomized:
        return randomized_network(model)
    return _imported_network(model) if model.statement else fold_network(model)
