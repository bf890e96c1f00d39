"""Read bases' weights on a spare core, while the main thread imports TensorFlow."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future

from fundus_core.models.architectures.architecture import LayerWeights
from fundus_core.models.catalogue import select_models
from fundus_core.models.model import Base, Model
from fundus_core.models.weights import base_weights

_waiting: dict[Base, Future[LayerWeights]] = {}
_seen: set[Base] = set()  # whoever took these keeps them, and will not ask again


def read_ahead(models: Iterable[Model]) -> None:
    """Start reading the weights that those models will need. Nothing is downloaded."""
    members = select_models(list(models))
    downloads = {m.base: m.download for m in members if m.backend == "shared_trunk"}
    new: dict[Base, Future[LayerWeights]] = {
        base: Future()
        for base, download in downloads.items()
        if base not in _seen and (not download or download.on_disk())
    }
    _seen.update(new)
    _waiting.update(new)
    threading.Thread(target=_read, args=(list(new.items()),), name="weights", daemon=True).start()


def take_weights(base: Base) -> LayerWeights:
    """Give a base's weights, and keep no copy. An error in reading ahead is raised here."""
    _seen.add(base)
    return ahead.result() if (ahead := _waiting.pop(base, None)) else base_weights(base)


def _read(queue: list[tuple[Base, Future[LayerWeights]]]) -> None:
    while queue:
        base, future = queue.pop(0)
        try:
            future.set_result(base_weights(base))
        except Exception as error:
            future.set_exception(error)
