"""The disc's six sectors. Angles are 0 on the temporal side and 90 degrees at the top."""

from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.outlines import centroid, fill, reach
from fundus_core.errors import FundusError
from fundus_core.photos.photograph import Side

SECTORS = ("T", "TS", "NS", "N", "NI", "TI")
REGIONS = (*SECTORS, "B")
REGION_NAMES = {
    "T": "temporal",
    "TS": "superior temporal",
    "NS": "superior nasal",
    "N": "nasal",
    "NI": "inferior nasal",
    "TI": "inferior temporal",
    "B": "outside the disc",
}


@dataclass(frozen=True)
class Scheme:
    """`edges` are the angles at which TS, NS, N, NI, TI and T begin."""

    title: str
    edges: tuple[int, int, int, int, int, int]

    @property
    def spans(self) -> dict[str, tuple[int, int]]:
        starts = (self.edges[-1] - 360, *self.edges[:-1])
        return dict(zip(SECTORS, zip(starts, self.edges, strict=True), strict=True))

    def sector_index(self, degrees: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, degrees % 360, side="right") % len(SECTORS)


SCHEMES = {
    "90-40-110": Scheme("90/40/110", (45, 85, 125, 235, 275, 315)),
    "90-45-90": Scheme("90/45/90", (45, 90, 135, 225, 270, 315)),
    "garway-heath": Scheme("Garway-Heath 2000", (40, 80, 120, 230, 270, 310)),
}
DEFAULT_SCHEME = "90-40-110"


def scheme_named(name: str) -> Scheme:
    if name not in SCHEMES:
        raise FundusError(f"There is no scheme {name!r}. Choose from {', '.join(SCHEMES)}.")
    return SCHEMES[name]


def directions(degrees: np.ndarray, side: Side) -> np.ndarray:
    """Unit (x, y) steps in the picture, whose y runs downwards."""
    radians = np.radians(degrees)
    return np.column_stack([_temporal_x(side) * np.cos(radians), -np.sin(radians)])


def pixel_angles(disc: np.ndarray, size: int, side: Side) -> np.ndarray:
    center_x, center_y = centroid(disc)
    y, x = np.ogrid[:size, :size]
    # Rounding keeps a pixel that lies on an edge in the same sector as its mirror image.
    across, up = np.round(_temporal_x(side) * (x - center_x), 6), np.round(center_y - y, 6)
    return np.round(np.degrees(np.arctan2(up + 0.0, across + 0.0)), 6) % 360


def region_map(disc: np.ndarray, size: int, side: Side, scheme: Scheme) -> np.ndarray:
    """Each pixel's index in REGIONS."""
    sectors = scheme.sector_index(pixel_angles(disc, size, side))
    return np.where(fill(disc, size), sectors, REGIONS.index("B"))


def sector_polygons(disc: np.ndarray, side: Side, scheme: Scheme) -> dict[str, np.ndarray]:
    """Each wedge: the disc's centroid, then its arc from the first angle to the last."""
    center = centroid(disc)
    polygons = {}
    for sector, (start, end) in scheme.spans.items():
        rays = directions(np.arange(start, end + 1, 2.5), side)
        polygons[sector] = np.vstack([center, center + rays * reach(disc, center, rays)[:, None]])
    return polygons


def _temporal_x(side: Side) -> int:
    return {"OD": -1, "OS": 1}[side]
