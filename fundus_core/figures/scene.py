"""What is drawn over a crop. The live viewer and the saved figure both draw this."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage import measure

from fundus_core.anatomy.outlines import centroid, circle, diameter
from fundus_core.anatomy.sectors import Scheme, sector_polygons
from fundus_core.figures.colours import heat_table
from fundus_core.metrics.sector_scores import strongest
from fundus_core.photos.panels import find_panels
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye

_PIXEL_CEILING = 99.5
_SPECK = 3
_MOST_RINGS = 60


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Lines, and the places of the sectors' labels, in the crop's pixels."""

    disc: np.ndarray
    cup: np.ndarray | None
    by_model: bool
    sectors: dict[str, np.ndarray]
    labels: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Heat:
    """The map as RGBA, the name of its brightest colour, and lines round its strongest pixels."""

    picture: np.ndarray
    top_label: str
    strongest: list[np.ndarray]


def anatomy_layer(eye: Eye, size: int, scheme: Scheme) -> Anatomy:
    outlines = eye.frame(size).place(eye.outlines)
    sectors = sector_polygons(outlines.disc, eye.side, scheme) if eye.side else {}
    labels = {}
    for name, wedge in sectors.items():
        outwards = wedge[(len(wedge) + 1) // 2] - wedge[0]
        labels[name] = wedge[0] + outwards * (1 + 0.055 * size / np.linalg.norm(outwards))
    return Anatomy(outlines.disc, outlines.cup, outlines.source == "model", sectors, labels)


def heat_layer(explanation: Explanation, threshold: float) -> Heat | None:
    if explanation.is_empty:
        return None
    saliency = explanation.map
    top, top_label = float(saliency.max()), "maximum"
    # A few extreme pixels would leave the rest of a pixel-level map invisible.
    if (
        explanation.progress.step.grain == 1
        and (ceiling := np.percentile(saliency, _PIXEL_CEILING)) > 0
    ):
        top, top_label = float(ceiling), f"top {100 - _PIXEL_CEILING:g}% of pixels"
    levels = np.rint(255 * np.clip(saliency / top, 0, 1)).astype(np.uint8)
    return Heat(heat_table()[levels], top_label, _outline_mask(strongest(saliency, threshold)))


def overview(pixels: np.ndarray, size: int) -> np.ndarray:
    """The whole photograph, small. Its corners and any page round it are blank: names stand there."""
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
