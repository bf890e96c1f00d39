"""What a method gives back after each batch, and how its work is cut into batches."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

PAPER_THRESHOLD = 0.75
BATCH = 8
GRADIENT_BATCH = 4  # a gradient keeps every layer's output


@dataclass(frozen=True, eq=False)
class Step:
    """What a slow method yields after each batch: its (size, size) maps so far, by method id.

    The maps are final when `done` is 1. `grain` is the side, in pixels, of the least patch that the
    method can tell from its neighbour.

    Examples
    --------
    >>> import numpy as np
    >>> Step(0.5, {"mine": np.zeros((224, 224))}, grain=32).done
    0.5
    """

    done: float
    maps: dict[str, np.ndarray]
    grain: float = 1
    notes: dict[str, float] = field(default_factory=dict)


def batches(count: int, size: int = BATCH) -> Iterator[slice]:
    """A small batch first, for an early picture."""
    stops = [*range(size // 2, count, size), count]
    return map(slice, [0, *stops], stops, strict=False)


def plain_image(image: np.ndarray, kind: str, seed: int) -> np.ndarray:
    """What stands in for a pixel that is taken away."""
    if kind in ("random", "noise"):
        return np.random.default_rng(seed).uniform(0, 255, image.shape).astype(np.float32)
    colours = {"mean": image.mean((0, 1), dtype=float), "black": 0, "grey": 127.5, "white": 255}
    return np.full_like(image, colours[kind])
