"""Sector scores: the share of a map's strongest pixels that lies in each region."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import betainc

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.errors import FundusError
from fundus_core.saliency.step import PAPER_THRESHOLD

DEFAULT_THRESHOLD = PAPER_THRESHOLD
SCORES = {"smoothed": "Smoothed", "paper": "Unsmoothed (paper's)"}
CLEAR_LEAD = 0.2
_BLUR = 1 / 28
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Shares:
    """Each region's share of a map's strongest area, which has `pixels` pixels. They sum to 1.

    `favoured` is the region furthest above chance. It is the `leader` too if its lead is clear.
    """

    regions: dict[str, float]
    pixels: int
    favoured: str
    leader: str | None


@dataclass(frozen=True)
class Scores:
    """The paper's score, the same after a blur, and what area alone would give."""

    paper: Shares
    smoothed: Shares
    chance: dict[str, float]

    @property
    def leader(self) -> str | None:
        """The region whose smoothed score is clearly above chance, if there is one."""
        return self.smoothed.leader

    @property
    def favoured(self) -> str:
        """The region whose smoothed score is furthest above chance, clearly or not."""
        return self.smoothed.favoured


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise FundusError(
            f"The threshold is a share of the maximum: above 0 and below 1, not {threshold}."
        )


def is_empty(saliency: np.ndarray) -> bool:
    return not saliency.max() > max(saliency.min(), 0)


def strongest(saliency: np.ndarray, threshold: float) -> np.ndarray:
    return np.asarray(saliency > threshold * float(saliency.max()))


def smooth(saliency: np.ndarray, span: int | None = None) -> np.ndarray:
    """`span` is the height of the square on the disc, if that is only a part of the map."""
    positive, sigma = np.maximum(saliency, 0, dtype=float), _BLUR * (span or len(saliency))
    return cv2.GaussianBlur(positive, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def scored_area(
    saliency: np.ndarray, score: str, threshold: float, span: int | None = None
) -> np.ndarray:
    """Mark the pixels that one of the two SCORES counts."""
    values = smooth(saliency, span) if score == "smoothed" else saliency.astype(float)
    return strongest(values, threshold)


def region_means(values: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Average a map in each of REGIONS. `regions` has each pixel's."""
    sums, areas = (np.bincount(regions.ravel(), x, len(REGIONS)) for x in (values.ravel(), None))
    return np.asarray(sums / np.maximum(areas, 1))


def region_shares(indices: np.ndarray) -> np.ndarray:
    """Give each region's share of some pixels, from their indices in REGIONS on the last axis."""
    return np.stack([(indices == n).mean(axis=-1) for n in range(len(REGIONS))], axis=-1)


def score_map(
    saliency: np.ndarray,
    regions: np.ndarray,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    grain: float = 1,
    span: int | None = None,
) -> Scores | None:
    """Score a map over `regions`, each pixel's index in REGIONS. An empty map has no scores."""
    check_threshold(threshold)
    if is_empty(saliency):
        return None
    chance = region_shares(regions.ravel())
    # Neighbours are no independent evidence: count spots, each as large as one blurred pixel or grain.
    spot = max(2 * np.pi * (_BLUR * (span or len(saliency))) ** 2 * -np.log(threshold), grain**2)
    shares = {
        x: _shares(regions[scored_area(saliency, x, threshold, span)], chance, spot) for x in SCORES
    }
    return Scores(**shares, chance=_by_region(chance))


def angular_profile(saliency: np.ndarray, angles: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """The smoothed map's mean within the disc in each 10 degrees, as a share of the largest."""
    bins = (angles[disc] // 10).astype(int)
    means = np.bincount(bins, smooth(saliency)[disc], 36) / np.maximum(
        np.bincount(bins, None, 36), 1
    )
    return means / (means.max() or 1)


def _shares(indices: np.ndarray, chance: np.ndarray, spot: float) -> Shares:
    """The lead is tested as a binomial on the spots, corrected for picking the best of seven."""
    shares, spots = region_shares(indices), max(len(indices) / spot, 1)
    best = int(np.argmax(shares - chance))
    hits = shares[best] * spots
    by_luck = betainc(hits, spots - hits + 1, chance[best]) * len(REGIONS)
    # Among very many spots even a slight excess is significant, but it is not clear.
    leads = shares[best] - chance[best] >= CLEAR_LEAD and by_luck < _SIGNIFICANCE
    return Shares(_by_region(shares), len(indices), REGIONS[best], REGIONS[best] if leads else None)


def _by_region(values: np.ndarray) -> dict[str, float]:
    return dict(zip(REGIONS, values.tolist(), strict=True))
