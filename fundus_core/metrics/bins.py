"""A map as counts of its strongest pixels, from which every scheme's scores follow.

The bins are 72 wedges of the cup, 72 of the rim, each of 5 degrees, and all that is outside.
"""

from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.outlines import Outlines, fill
from fundus_core.anatomy.sectors import REGIONS, Scheme, pixel_angles
from fundus_core.anatomy.window import Shape
from fundus_core.metrics.sector_scores import smooth, strongest
from fundus_core.photos.photograph import Side

THRESHOLDS = (0.5, 0.6, 0.75, 0.9)
KINDS = ("paper", "smoothed")
WEDGES = 72
OUTSIDE = 2 * WEDGES
MOVES = 3
# A moved map is counted only between the schemes' edges, in these wider wedges, and outside.
_WIDE_STARTS = np.array([0, 40, 45, 80, 85, 90, 120, 125, 135, 225, 230, 235, 270, 275, 310, 315])
_STARTS = np.arange(WEDGES) * 5
_WIDE_OF_BIN = np.r_[
    np.tile(np.searchsorted(_WIDE_STARTS, _STARTS, "right") - 1, 2), len(_WIDE_STARTS)
]


@dataclass(frozen=True, eq=False)
class Moves:
    """Each turns a map and shifts it, wrapping round, so a pixel is equally likely to land anywhere."""

    turns: np.ndarray
    shifts: np.ndarray
    shape: Shape

    @classmethod
    def drawn(cls, rng: np.random.Generator, count: int, shape: Shape) -> Moves:
        turns = np.exp(2j * np.pi * rng.random((count, 1)))
        return cls(turns, rng.random((2, count, 1)) * np.reshape(shape, (2, 1, 1)), shape)

    def of(self, y: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, ...]:
        """The pixels' rows and columns after each move."""
        turned = (x + 1j * y) * self.turns
        moved = np.floor(self.shifts + np.stack([turned.imag, turned.real])).astype(int)
        return moved[0] % self.shape[0], moved[1] % self.shape[1]


def bin_map(outlines: Outlines, size: int, side: Side) -> np.ndarray:
    """Each pixel's bin."""
    wedge = (pixel_angles(outlines.disc, size, side) // 5).astype(int)
    inside = np.where(fill(outlines.cup, size), wedge, wedge + WEDGES)
    return np.where(fill(outlines.disc, size), inside, OUTSIDE)


def bin_counts(bins: np.ndarray) -> np.ndarray:
    return np.bincount(bins.ravel(), minlength=OUTSIDE + 1)


def column_name(counted: str, kind: str, threshold: float) -> str:
    return f"{counted}_{kind}_{round(100 * threshold)}"


def count_map(
    saliency: np.ndarray, bins: np.ndarray, rng: np.random.Generator, span: int | None = None
) -> dict[str, np.ndarray]:
    """By column: the kept pixels in each bin, and in each wide wedge after each random move."""
    moves, counts = Moves.drawn(rng, MOVES, saliency.shape), {}
    for kind, values in zip(KINDS, (saliency.astype(float), smooth(saliency, span)), strict=True):
        for threshold in THRESHOLDS:
            y, x = np.nonzero(strongest(values, threshold))
            wide = _WIDE_OF_BIN[bins[moves.of(y, x)]]
            counts[column_name("kept", kind, threshold)] = bin_counts(bins[y, x])
            counts[column_name("moved", kind, threshold)] = np.array(
                [np.bincount(move, minlength=len(_WIDE_STARTS) + 1) for move in wide]
            )
    return counts


def regions_of_bins(scheme: Scheme) -> np.ndarray:
    """A (bins, regions) matrix that sums counts."""
    return _summing(np.tile(_STARTS, 2), scheme)


def regions_of_wide_wedges(scheme: Scheme) -> np.ndarray:
    return _summing(_WIDE_STARTS, scheme)


def _summing(starts: np.ndarray, scheme: Scheme) -> np.ndarray:
    regions = np.r_[scheme.sector_index(starts), REGIONS.index("B")]
    return np.eye(len(REGIONS), dtype=np.float32)[regions]
