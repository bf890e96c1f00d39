"""Spearman's rho between two maps of one eye. It is the dot product of centred, normalised ranks."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.metrics.bins import Moves
from fundus_core.metrics.sector_scores import is_empty, smooth, strongest

_MOVES = 64
_PIXELS_MOVED = 400


@dataclass(frozen=True, eq=False)
class Ranks:
    """Of the seven regions: as they are, and on average when the map is moved and turned at random."""

    observed: np.ndarray
    at_random: np.ndarray

    @classmethod
    def of_map(
        cls, saliency: np.ndarray, regions: np.ndarray, measure: str, threshold: float
    ) -> "Ranks | None":
        if is_empty(saliency):
            return None
        values = smooth(saliency) if measure == "smoothed" else saliency.astype(float)
        (y, x), rng = np.nonzero(strongest(values, threshold)), np.random.default_rng(0)
        some = rng.permutation(len(y))[:_PIXELS_MOVED]
        moved = regions[Moves.drawn(rng, _MOVES, len(regions)).of(y[some], x[some])]
        area = _counts(regions.ravel()).clip(1) if measure == "per-area" else 1
        at_random = unit_ranks(_counts(moved) / area).mean(axis=0)
        return cls(unit_ranks(_counts(regions[y, x]) / area), at_random)

    @classmethod
    def of_values(cls, values: dict[str, float]) -> "Ranks":
        """A reference, which is never moved."""
        ranks = unit_ranks(np.array([values[region] for region in REGIONS]))
        return cls(ranks, ranks)


def rho(a: Ranks | None, b: Ranks | None) -> tuple[float, float]:
    """As observed, and by area only. NaN if either has no order."""
    if a is None or b is None or not (a.observed.any() and b.observed.any()):
        return np.nan, np.nan
    return float(a.observed @ b.observed), float(a.at_random @ b.at_random)


def pixel_rho(a: np.ndarray, b: np.ndarray) -> float:
    """Over all pixels of two maps that are not empty."""
    return float(np.corrcoef(rankdata(a), rankdata(b))[0, 1])


def unit_ranks(scores: np.ndarray) -> np.ndarray:
    """Along the last axis, with ties sharing their rank. All zero for NaN or constant scores."""
    columns = np.ascontiguousarray(np.moveaxis(scores, -1, 0))
    ranks = np.zeros(columns.shape, np.int8)
    for other in columns:
        ranks += (columns > other).view(np.int8) - (columns < other).view(np.int8)
    length = np.sqrt(np.square(ranks).sum(axis=0, dtype=np.float32))
    return np.moveaxis(ranks / np.maximum(length, 1), 0, -1)


def _counts(indices: np.ndarray) -> np.ndarray:
    return np.stack([(indices == n).sum(axis=-1) for n in range(len(REGIONS))], axis=-1)
