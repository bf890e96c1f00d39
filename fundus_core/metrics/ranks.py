"""Spearman's rho between two maps of one eye. It is the dot product of centred, normalised ranks."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.metrics.bins import Moves
from fundus_core.metrics.sector_scores import is_empty, region_shares, scored_area

_MOVES = 64
_PIXELS_MOVED = 400


@dataclass(frozen=True, eq=False)
class Ranks:
    """The seven regions' ranks: as observed, and on average with the map moved and turned at random."""

    observed: np.ndarray
    at_random: np.ndarray

    @classmethod
    def of_map(
        cls,
        saliency: np.ndarray,
        regions: np.ndarray,
        score: str,
        threshold: float,
        *,
        per_area: bool = False,
        span: int | None = None,
    ) -> Ranks | None:
        """Rank the regions by their score, or by their score divided by their area."""
        if is_empty(saliency):
            return None
        y, x = np.nonzero(scored_area(saliency, score, threshold, span))
        rng = np.random.default_rng(0)
        some = rng.permutation(len(y))[:_PIXELS_MOVED]
        moved = regions[Moves.drawn(rng, _MOVES, regions.shape).of(y[some], x[some])]
        area = region_shares(regions.ravel()).clip(1 / regions.size) if per_area else 1
        at_random = unit_ranks(region_shares(moved) / area).mean(axis=0)
        return cls(unit_ranks(region_shares(regions[y, x]) / area), at_random)

    @classmethod
    def of_values(cls, values: dict[str, float]) -> Ranks:
        """Rank the regions by reference values, which are never moved."""
        ranks = unit_ranks(np.array([values[region] for region in REGIONS]))
        return cls(ranks, ranks)


def rho(a: Ranks | None, b: Ranks | None) -> tuple[float, float]:
    """Give rho as observed, and as area alone would make it. NaN if a map has no order."""
    if a is None or b is None or not (a.observed.any() and b.observed.any()):
        return np.nan, np.nan
    return float(a.observed @ b.observed), float(a.at_random @ b.at_random)


def agreement_table(ranks: Mapping[str, Ranks | None]) -> pd.DataFrame:
    """Give rho for each ordered pair of the named maps. A map with itself has none."""
    cells = [
        (a, b, *(rho(ranks[a], ranks[b]) if a != b else (np.nan, np.nan)))
        for a, b in itertools.product(ranks, repeat=2)
    ]
    return pd.DataFrame(cells, columns=["row", "column", "value", "area_only"])


def pixel_rho(a: np.ndarray, b: np.ndarray) -> float:
    """Give rho over all pixels of two maps that are not empty."""
    return float(np.corrcoef(rankdata(a), rankdata(b))[0, 1])


def unit_ranks(scores: np.ndarray) -> np.ndarray:
    """Along the last axis, with ties sharing their rank. All zero for NaN or constant scores."""
    columns = np.ascontiguousarray(np.moveaxis(scores, -1, 0))
    ranks = np.zeros(columns.shape, np.int8)
    for other in columns:
        ranks += (columns > other).view(np.int8) - (columns < other).view(np.int8)
    length = np.sqrt(np.square(ranks).sum(axis=0, dtype=np.float32))
    return np.moveaxis(ranks / np.maximum(length, 1), 0, -1)
