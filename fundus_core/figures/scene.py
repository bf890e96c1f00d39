"""What is drawn over a crop. The live viewer and the saved figure both draw this."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage import measure

from fundus_core.anatomy.outlines import centroid, circle, diameter
from fundus_core.anatomy.sectors import SCHEMES, sector_polygons
from fundus_core.figures.colours import heat_table
from fundus_core.photos.panels import find_panels
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Display, Result

RED_FREE_GAIN = 1.4
_PIXEL_CEILING = 99.5
_SPECK = 3
_MOST_RINGS = 60


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The lines that are shown, and the places of the sectors' labels, in the crop's pixels."""

    disc: np.ndarray | None
    cup: np.ndarray | None
    is_dashed: bool
    spokes: list[np.ndarray]
    labels: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Heat:
    """What is shown of a map: RGBA, the name of its brightest colour, and lines round the scored area."""

    picture: np.ndarray | None = None
    top_label: str | None = None
    strongest: list[np.ndarray] | None = None


def anatomy_layer(eye: Eye, size: int, display: Display) -> Anatomy:
    outlines, shown = eye.frame(size).place(eye.outlines), display.layers
    sectors = {}
    if eye.side and "Sectors" in shown:
        sectors = sector_polygons(outlines.disc, eye.side, SCHEMES[display.scheme])
    labels = {}
    for name, wedge in sectors.items():
        outwards = wedge[(len(wedge) + 1) // 2] - wedge[0]
        labels[name] = wedge[0] + outwards * (1 + 0.055 * size / np.linalg.norm(outwards))
    return Anatomy(
        disc=outlines.disc if "Disc" in shown else None,
        cup=outlines.cup if "Cup" in shown else None,
        is_dashed=outlines.source == "model",
        spokes=[wedge[:2] for wedge in sectors.values()],
        labels=labels,
    )


def heat_layer(result: Result) -> Heat:
    explanation, shown = result.explanation, result.display.layers
    if explanation.is_empty:
        return Heat()
    strongest = _outline_mask(result.area()) if "Strongest" in shown else None
    if "Map" not in shown:
        return Heat(strongest=strongest)
    saliency = explanation.map
    top, top_label = float(saliency.max()), "maximum"
    # A few extreme pixels would leave the rest of a pixel-level map invisible.
    if (
        explanation.progress.step.grain == 1
        and (ceiling := np.percentile(saliency, _PIXEL_CEILING)) > 0
    ):
        top, top_label = float(ceiling), f"top {100 - _PIXEL_CEILING:g}% of pixels"
    levels = np.rint(255 * np.clip(saliency / top, 0, 1)).astype(np.uint8)
    return Heat(heat_table()[levels], top_label, strongest)


def overview(pixels: np.ndarray, size: int) -> np.ndarray:
    """Shrink the whole photograph. Its corners and any page round it are blanked: names stand there."""
    scale = size / max(pixels.shape[:2])
    shape = [max(round(scale * side), 1) for side in pixels.shape[1::-1]]
    step = max(int(0.25 / scale), 1)
    small = cv2.resize(pixels[::step, ::step], shape, interpolation=cv2.INTER_AREA)
    shown = np.zeros(small.shape[:2], np.uint8)
    for panel in (square for each in find_panels(small) for square in each.squares()):
        # An ellipse, and no wider than a camera's field is when its top and bottom are cut off.
        sides = np.array([panel.width, panel.height])
        center, axes = panel.corner + (sides - 1) / 2, np.minimum(sides, 1.2 * sides.min()) - 3
        cv2.ellipse(shown, (center.tolist(), axes.tolist(), 0), (1,), cv2.FILLED)
    return small * shown[..., None]


def _outline_mask(mask: np.ndarray) -> list[np.ndarray]:
    """The edges of the kept pixels, and a ring round each speck that would not be seen."""
    edges = [line[:, ::-1] - 1 for line in measure.find_contours(np.pad(mask, 1), 0.5)]
    specks = [edge for edge in edges if diameter(edge) <= _SPECK]
    rings = [circle(centroid(speck), len(mask) / 56)[::8] for speck in specks[:_MOST_RINGS]]
    return edges + (rings if len(specks) <= _MOST_RINGS else [])
