"""What a saliency method may ask of a network."""

from typing import Protocol

import numpy as np

from fundus_core.models.architectures import Grid


class Classifier(Protocol):
    """A network whose margin is the explained class's logit minus the other's.

    Images are float32 RGB in 0..255: one is (size, size, 3), several are (n, size, size, 3).
    """

    @property
    def grid(self) -> Grid: ...

    def margin(self, image: np.ndarray) -> float: ...

    def margins(self, images: np.ndarray, *, near: np.ndarray | None = None) -> np.ndarray:
        """`near` is a hint, which changes no result: each differs from it in one small box."""

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray: ...

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

    def base_activations(self, image: np.ndarray) -> np.ndarray:
        """The CAM layer's before the fold was trained, which are the same for its sisters."""
