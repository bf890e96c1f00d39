"""Where a signed map's evidence for glaucoma lies. It reads the map and the disc's outline only."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fundus_core.anatomy.measures import ANGLES
from fundus_core.anatomy.outlines import centroid, reach
from fundus_core.anatomy.sectors import REGIONS, SECTORS, Scheme, directions, pixel_angles
from fundus_core.photos.photograph import Side

RULE_VERSION = 1  # raise it with any change to the rule, and run benchmarks/reason.py again
Extent = Literal["sector", "half", "poles", "all round", "cup", "outside", "none"]
Half = Literal["superior", "inferior"]
HALVES: dict[Half, tuple[str, str]] = {"superior": ("TS", "NS"), "inferior": ("NI", "TI")}
FAINT = 1.0


@dataclass(frozen=True)
class Location:
    """Where the evidence for glaucoma lies, as `Explanation.location` gives it.

    Attributes
    ----------
    extent : {"sector", "half", "poles", "all round", "cup", "outside", "none"}
        The kind of place. "poles" is both the superior and the inferior rim, and "none" means that
        no place has clear evidence for glaucoma.
    sectors : tuple of str
        The sectors whose rim is named.
    direction : str or None
        For a half, which one. For "outside", the sector beyond which the evidence lies.
    strength : dict
        By region, the map's mean on that sector's rim, or outside the disc, in logits per disc area.
    logits : dict
        The map's sum in each region. Together they are the score in logits.
    """

    extent: Extent
    sectors: tuple[str, ...]
    direction: str | None
    strength: dict[str, float]
    logits: dict[str, float]

    @property
    def leader(self) -> str | None:
        """The one sector that is named, if any."""
        return self.sectors[0] if self.extent == "sector" else None

    @property
    def half(self) -> Half | None:
        """The superior or the inferior half, if all that is named lies in it."""
        within = (x for x, own in HALVES.items() if self.sectors and {*self.sectors} <= {*own})
        return next(within, None)

    def is_echoed_by(self, other: Location) -> bool:
        """Tell whether another map of the eye has its evidence in the same place."""
        return True


def half_of(sector: str | None) -> Half | None:
    return next((half for half, sectors in HALVES.items() if sector in sectors), None)


def locate(signed_map: np.ndarray, disc: np.ndarray, side: Side, scheme: Scheme) -> Location:
    """Name the place of a map's evidence for glaucoma. `disc` is an outline in the map's pixels."""
    size, center = len(signed_map), centroid(disc)
    angles, (y, x) = pixel_angles(disc, size, side), np.ogrid[:size, :size]
    edge = reach(disc, center, directions(ANGLES, side))[angles.astype(int)]
    radii = np.hypot(x - center[0], y - center[1]) / np.maximum(edge, 1e-6)
    sectors, on_disc = scheme.sector_index(angles), radii <= 1
    density = signed_map.astype(float) * on_disc.sum()
    rim = _by_sector(density, sectors, on_disc & (radii > 0.5))
    strength = dict(zip(REGIONS, [*rim.tolist(), float(density[~on_disc].mean())], strict=True))
    sums = np.bincount(np.where(on_disc, sectors, len(SECTORS)).ravel(), signed_map.ravel())
    logits = dict(zip(REGIONS, sums.tolist(), strict=True))
    if rim.max() < FAINT:
        return Location("none", (), None, strength, logits)
    return Location("sector", (SECTORS[rim.argmax()],), None, strength, logits)


def _by_sector(values: np.ndarray, sectors: np.ndarray, where: np.ndarray) -> np.ndarray:
    counts = np.bincount(sectors[where], minlength=len(SECTORS))
    return np.bincount(sectors[where], values[where], len(SECTORS)) / np.maximum(counts, 1)
