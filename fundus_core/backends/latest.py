"""A cache of one pass through a network."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Latest:
    """The result for the last images given, so that sister folds and methods share a pass."""

    def __init__(self) -> None:
        self._held: tuple[object, np.ndarray, Any] = (None, np.empty(0), None)

    def get(self, owner: object, images: np.ndarray, compute: Callable[[np.ndarray], Any]) -> Any:
        held = self._held
        if held[0] is not owner or not np.array_equal(held[1], images):
            self._held = held = (None, np.empty(0), None)  # which frees its memory first
            copy = images.astype(np.float32)
            self._held = held = (owner, copy, compute(copy))
        return held[2]
