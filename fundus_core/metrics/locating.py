"""Where a signed map's evidence for glaucoma lies. It reads the map and the disc's outline only."""

from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

import numpy as np

from fundus_core.anatomy.measures import ANGLES, QUADRANTS, quadrant_index
from fundus_core.anatomy.outlines import centroid, reach
from fundus_core.anatomy.sectors import REGIONS, SECTORS, Scheme, directions, pixel_angles
from fundus_core.photos.photograph import Side

RULE_VERSION = 1  # raise it with any change to the rule, and run benchmarks/reason.py again
Extent = Literal["sector", "half", "poles", "all round", "cup", "outside", "none"]
Half = Literal["superior", "inferior"]
HALVES: dict[Half, tuple[str, str]] = {"superior": ("TS", "NS"), "inferior": ("NI", "TI")}
_SIDES = {"T": ("temporal", ("TI", "T", "TS")), "N": ("nasal", ("NS", "N", "NI"))}

# Chosen on RIM-ONE DL's training eyes. Radii are in disc radii, and strengths as in `Location`.
_RIM, _BEYOND = 0.6, 1.4
_FAINT, _CLEAR = 0.25, 0.5
_LEAD, _FAR_SHARE = 1.5, 0.25  # of a named sector, against the three that lie opposite
_MARGIN = 0.2  # of a named sector over its neighbours
_GAP, _GAP_SHARE = 0.7, 0.25  # between the halves
_NEAR_PEAK = 0.8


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
        For a half: superior, inferior, temporal or nasal. For "outside": the nearest sector.
    strength : dict
        By region, the map's mean on that sector's rim, or outside the disc, in logits per disc area.
    logits : dict
        The map's sum in each region. Together they are about the score, in logits.
    quadrants : dict
        The share of the rim's evidence for glaucoma in each quarter of the disc, as an OCT printout
        divides it: T, S, N and I. It is empty if the rim has no clear evidence.
    """

    extent: Extent
    sectors: tuple[str, ...]
    direction: str | None
    strength: dict[str, float]
    logits: dict[str, float]
    quadrants: dict[str, float] = field(default_factory=dict)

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
        if not self.sectors:
            return other.extent == self.extent
        there = fmean(other.strength[x] for x in self.sectors)
        elsewhere = [other.strength[x] for x in SECTORS if x not in self.sectors]
        return there > 0 and there > fmean(elsewhere or [0])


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
    rim = _by_sector(density, sectors, on_disc & (radii > _RIM))
    strength = dict(zip(REGIONS, [*rim.tolist(), float(density[~on_disc].mean())], strict=True))
    regions = np.where(on_disc, sectors, len(SECTORS))
    sums = np.bincount(regions.ravel(), signed_map.ravel(), len(REGIONS))
    logits = dict(zip(REGIONS, sums.tolist(), strict=True))
    beyond = _by_sector(density, sectors, ~on_disc & (radii < _BEYOND))
    if beyond.max() > max(rim.max(), _CLEAR):
        location = Location("outside", (), SECTORS[beyond.argmax()], strength, logits)
    elif named := name_rim({sector: strength[sector] for sector in SECTORS}):
        location = Location(*named, strength, logits)
    else:
        in_cup = density[radii <= _RIM].mean() >= _CLEAR
        return Location("cup" if in_cup else "none", (), None, strength, logits)
    evidence = np.maximum(density, 0) * (on_disc & (radii > _RIM))
    quarters = np.bincount(quadrant_index(angles).ravel(), evidence.ravel(), len(QUADRANTS))
    shares = (quarters / quarters.sum()).tolist() if rim.max() >= _FAINT else []
    return replace(location, quadrants=dict(zip(QUADRANTS, shares, strict=False)))


def name_rim(strength: dict[str, float]) -> tuple[Extent, tuple[str, ...], str | None] | None:
    """Give the narrowest true description of the six sectors' evidence, or None if it is faint."""
    top, second, *_ = sorted(SECTORS, key=lambda sector: -strength[sector])
    peak = strength[top]
    far = max(strength[SECTORS[SECTORS.index(top) - step]] for step in (2, 3, 4))
    stands_out = far <= min(peak - _LEAD, _FAR_SHARE * peak)
    if peak >= _FAINT and stands_out and peak - strength[second] >= _MARGIN:
        return "sector", (top,), None
    if peak < (_FAINT if stands_out else _CLEAR):
        return None

    means = {half: fmean(strength[x] for x in own) for half, own in HALVES.items()}
    peaks = {half: max(strength[x] for x in own) for half, own in HALVES.items()}
    weaker, stronger = sorted(HALVES, key=means.__getitem__)
    gap = means[stronger] - means[weaker]
    if gap >= max(_GAP, _GAP_SHARE * means[stronger]) and peaks[stronger] >= _NEAR_PEAK * peak:
        return "half", HALVES[stronger], stronger
    with_evidence = tuple(sector for sector in SECTORS if strength[sector] >= _FAINT)
    if len(with_evidence) >= len(SECTORS) - 1:
        return "all round", with_evidence, None
    if (half := half_of(top)) is None:
        return "half", _SIDES[top][1], _SIDES[top][0]
    if min(peaks.values()) >= peak / 2:
        return "poles", tuple(filter(half_of, with_evidence)), None
    return "half", HALVES[half], half


def _by_sector(values: np.ndarray, sectors: np.ndarray, where: np.ndarray) -> np.ndarray:
    counts = np.bincount(sectors[where], minlength=len(SECTORS))
    return np.bincount(sectors[where], values[where], len(SECTORS)) / np.maximum(counts, 1)
