"""Clinical measures of the disc and cup. Rim widths are in disc diameters."""

from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.outlines import Outlines, reach
from fundus_core.anatomy.sectors import SECTORS, Scheme, directions
from fundus_core.photos.photograph import Side

ANGLES = np.arange(360) + 0.5
QUADRANTS = ("T", "S", "N", "I")


@dataclass(frozen=True, eq=False)
class Rim:
    """The rim's width at each of ANGLES, and its mean in each sector and 90-degree quadrant."""

    widths: np.ndarray
    sectors: dict[str, float]
    quadrants: dict[str, float]

    @property
    def order(self) -> str:
        """The quadrants from the widest to the thinnest, such as "ISNT"."""
        return "".join(sorted("ISNT", key=lambda quadrant: -round(self.quadrants[quadrant], 6)))

    @property
    def thinnest(self) -> str:
        return min(self.sectors, key=self.sectors.__getitem__)

    @property
    def follows_isnt(self) -> bool:
        return self.order == "ISNT"


def vertical_cdr(outlines: Outlines) -> float | None:
    if outlines.cup is None:
        return None
    return min(float(np.ptp(outlines.cup[:, 1]) / np.ptp(outlines.disc[:, 1])), 1.0)


def measure_rim(outlines: Outlines, side: Side, scheme: Scheme) -> Rim | None:
    if outlines.cup is None:
        return None
    rays, center = directions(ANGLES, side), outlines.center
    gap = reach(outlines.disc, center, rays) - reach(outlines.cup, center, rays)
    widths = np.maximum(gap, 0) / outlines.diameter

    def means(names: tuple[str, ...], index: np.ndarray) -> dict[str, float]:
        return {name: float(widths[index == i].mean()) for i, name in enumerate(names)}

    sectors = means(SECTORS, scheme.sector_index(ANGLES))
    return Rim(widths, sectors, means(QUADRANTS, quadrant_index(ANGLES)))


def quadrant_index(degrees: np.ndarray) -> np.ndarray:
    return ((degrees + 45) % 360 // 90).astype(int)
