"""From a model in the catalogue to a network that runs."""

import functools
from dataclasses import replace

from fundus_core.backends.own_network import OwnNetwork, Runner
from fundus_core.backends.protocol import Classifier
from fundus_core.errors import FundusError
from fundus_core.models.model import Model
from fundus_core.precision import Precision


def load_network(model: Model, precision: Precision = "float32") -> Classifier:
    """Load a model. Only a fold of the shared-trunk back end has another precision than float32."""
    model = model.explaining(None)
    if model.backend != "shared_trunk":
        return own_network(model)
    from fundus_core.backends.cascade import randomized_fold
    from fundus_core.backends.shared_trunk.folds import fold_network

    if precision != "float32":
        return replace(fold_network(model), precision=precision)
    return randomized_fold(model) if model.randomized else fold_network(model)


def own_network(model: Model) -> OwnNetwork:
    """Load a model of any back end but the shared trunk."""
    return (_randomized if model.randomized else _trained)(model.explaining(None))


def _load(model: Model) -> OwnNetwork:
    if model.backend == "python" and replace(model).digest != model.digest:
        raise FundusError(f"The weights of {model.name} have changed. Start again to use them.")
    return OwnNetwork.of(_runner(model), model)


def _runner(model: Model) -> Runner:
    library = model.source.library if model.backend == "python" else "keras"
    if library == "torch":
        from fundus_core.backends.torch_model import TorchRunner

        return TorchRunner(model.source.network, model)
    if library == "function":
        from fundus_core.backends.function_model import FunctionRunner

        return FunctionRunner(model.source.network, model)
    from fundus_core.backends.tensorflow_model import TensorFlowRunner

    if library == "keras":
        return TensorFlowRunner.of_file(model)
    return TensorFlowRunner.of_frozen(model.source.network, model)


_trained, _randomized = (functools.lru_cache(maxsize=count)(_load) for count in (24, 4))
