"""From a model in the catalogue to a network that runs."""

import functools

from fundus_core.networks.catalogue import Model
from fundus_core.networks.folds import fold_network
from fundus_core.networks.imported import ImportedNetwork
from fundus_core.networks.network import Network


@functools.lru_cache(maxsize=24)
def load_network(model: Model) -> Network | ImportedNetwork:
    return ImportedNetwork.of(model) if model.statement else fold_network(model)
