"""Sector scores: the share of a map's strongest pixels that lies in each region."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import betainc

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.errors import FundusError
from fundus_core.saliency.step import PAPER_THRESHOLD

DEFAULT_THRESHOLD = PAPER_THRESHOLD
MEASURES = {"paper": "Paper's score", "smoothed": "Smoothed", "per-area": "Divided by area"}
CLEAR_LEAD = 0.2
_BLUR = 1 / 28
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Shares:
    """Each region's share of `pixels` pixels. The seven sum to 1."""

    regions: dict[str, float]
    pixels: int


@dataclass(frozen=True)
class Scores:
    """The paper's score, the same after a blur, and what area alone would give.

    `leader` is the region whose smoothed score is clearly above chance, if there is one.
    """

    paper: Shares
    smoothed: Shares
    chance: dict[str, float]
    leader: str | None

    @property
    def favoured(self) -> str:
        """The region whose smoothed score is furthest above chance, clearly or not."""
        return _furthest_above(self.smoothed.regions, self.chance)


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise FundusError(
            f"The threshold is a share of the maximum: above 0 and below 1, not {threshold}."
        )


def is_empty(saliency: np.ndarray) -> bool:
    return not saliency.max() > max(saliency.min(), 0)


def strongest(saliency: np.ndarray, threshold: float) -> np.ndarray:
    return np.asarray(saliency > threshold * float(saliency.max()))


def smooth(saliency: np.ndarray) -> np.ndarray:
    positive = np.maximum(saliency, 0, dtype=float)
    return cv2.GaussianBlur(positive, (0, 0), _BLUR * len(saliency), borderType=cv2.BORDER_REFLECT)


def score_map(
    saliency: np.ndarray,
    regions: np.ndarray,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    grain: float = 1,
) -> Scores | None:
    """Score a map over `regions`, each pixel's index in REGIONS. An empty map has no scores."""
    check_threshold(threshold)
    if is_empty(saliency):
        return None
    smoothed = _shares(regions[strongest(smooth(saliency), threshold)])
    chance = _shares(regions.ravel()).regions
    # Neighbours are no independent evidence: count spots, each as large as one blurred pixel or grain.
    spot = max(2 * np.pi * (_BLUR * len(saliency)) ** 2 * -np.log(threshold), grain**2)
    leader = _leader(smoothed.regions, chance, max(smoothed.pixels / spot, 1))
    return Scores(
        _shares(regions[strongest(saliency.astype(float), threshold)]), smoothed, chance, leader
    )


def angular_profile(saliency: np.ndarray, angles: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """The smoothed map's mean within the disc in each 10 degrees, as a share of the largest."""
    bins = (angles[disc] // 10).astype(int)
    means = np.bincount(bins, smooth(saliency)[disc], 36) / np.maximum(
        np.bincount(bins, None, 36), 1
    )
    return means / (means.max() or 1)


def _shares(indices: np.ndarray) -> Shares:
    counts = np.bincount(indices, minlength=len(REGIONS))
    return Shares(dict(zip(REGIONS, (counts / len(indices)).tolist(), strict=True)), len(indices))


def _furthest_above(scores: dict[str, float], chance: dict[str, float]) -> str:
    return max(scores, key=lambda region: scores[region] - chance[region])


def _leader(scores: dict[str, float], chance: dict[str, float], spots: float) -> str | None:
    """A binomial test on the spots, corrected for picking the best of seven regions."""
    best = _furthest_above(scores, chance)
    hits = scores[best] * spots
    by_luck = betainc(hits, spots - hits + 1, chance[best])
    # Among very many spots even a slight excess is significant, but it is not clear.
    is_clear = scores[best] - chance[best] >= CLEAR_LEAD
    return best if is_clear and by_luck * len(REGIONS) < _SIGNIFICANCE else None
