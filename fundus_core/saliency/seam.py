"""What a method may ask of a network, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fundus_core.networks.architectures import Grid

PAPER_THRESHOLD = 0.75
BATCH = 8
GRADIENT_BATCH = 4  # a gradient keeps every layer's output


class Explained(Protocol):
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


@dataclass(frozen=True, eq=False)
class Step:
    """The (size, size) maps so far, by method. They are final when `done` is 1.

    `grain` is the side, in pixels, of the least patch that the method can tell from its neighbour.
    """

    done: float
    maps: dict[str, np.ndarray]
    grain: float = 1
    notes: dict[str, float] = field(default_factory=dict)


def batches(count: int, size: int = BATCH) -> Iterator[slice]:
    """A small batch first, for an early picture."""
    stops = [*range(size // 2, count, size), count]
    return map(slice, [0, *stops], stops)


def plain_image(image: np.ndarray, kind: str, seed: int) -> np.ndarray:
    """What stands in for a pixel that is taken away."""
    if kind in ("random", "noise"):
        return np.random.default_rng(seed).uniform(0, 255, image.shape).astype(np.float32)
    colours = {"mean": image.mean((0, 1), dtype=float), "black": 0, "grey": 127.5, "white": 255}
    return np.full_like(image, colours[kind])
