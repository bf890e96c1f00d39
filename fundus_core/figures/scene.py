"""What is drawn over a crop. The live viewer and the saved figure both draw this."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import cv2
import numpy as np
from skimage import measure

from fundus_core.anatomy.field import field_frame, field_mask
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import centroid, circle, diameter
from fundus_core.anatomy.sectors import SCHEMES, sector_polygons
from fundus_core.anatomy.window import Window
from fundus_core.figures import colours
from fundus_core.models.spec import GLAUCOMA
from fundus_core.photos.panels import find_panels
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import Placement
from fundus_core.tasks.result import Display, Result
from fundus_core.text.results import area_note

RED_FREE_GAIN = 1.4
_PIXEL_CEILING = 99.5
_SPECK = 3
_WHOLE_SIZE = 448
_MOST_RINGS = 60
_CONTOURS = (0.25, 0.5, 0.75)  # of a signed map's largest value
_LEAST_TOP = 6  # in logits per crop, so that a map with next to no evidence stays faint
_ARC_GAP = 1.035  # in disc radii, so that the arc covers no rim


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The lines that are shown, and the places of the sectors' labels, in the crop's pixels."""

    disc: np.ndarray | None
    cup: np.ndarray | None
    is_dashed: bool
    spokes: list[np.ndarray]
    labels: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Lines:
    """Closed lines over a map, with what they mean."""

    kind: Literal["contour", "strongest", "named"]
    colour: str
    label: str
    lines: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Heat:
    """What is shown of a map: RGBA, the name of its brightest colour, and lines over it.

    A signed map has no `top_label`, since its contours explain its colours.
    """

    picture: np.ndarray | None = None
    top_label: str | None = None
    lines: list[Lines] = field(default_factory=list)


def frame_on(eye: Eye, size: int, *, whole: bool = False) -> Frame:
    """Give the square that a picture shows: the one on the disc, or one round the whole photograph."""
    if not whole:
        return eye.frame(size)
    panel = eye.panel
    field = field_frame(panel.of(eye.photograph.pixels), size)
    return replace(field, left=field.left + panel.left, top=field.top + panel.top)


def photograph_in(eye: Eye, size: int, *, whole: bool = False) -> np.ndarray:
    if not whole:
        return eye.crop(size)
    window = Window.of_frame(frame_on(eye, size, whole=True))
    return _blanked(window.cut(eye.photograph.pixels, eye.panel), eye, window)


def input_picture(placed: Placement) -> np.ndarray:
    """Give a model's input as it may be shown or saved."""
    picture = placed.picture()
    return _blanked(picture, placed.eye, placed.window) if placed.is_whole else picture


def _blanked(picture: np.ndarray, eye: Eye, window: Window) -> np.ndarray:
    """Blank what lies outside the camera's field in a picture of a whole photograph: names stand there."""
    field, panel = frame_on(eye, 1, whole=True), eye.panel
    center = window.inward(np.array([field.left, field.top]) + (field.side - 1) / 2)
    axes = min(field.side, 1.2 * min(panel.width, panel.height)) * window.scale
    shown = np.zeros(window.shape, np.uint8)
    cv2.ellipse(shown, (center.tolist(), axes.tolist(), 0), (1,), cv2.FILLED)
    return picture * (shown & field_mask(picture))[..., None]


def anatomy_layer(eye: Eye, size: int, display: Display, *, whole: bool = False) -> Anatomy:
    outlines, shown = frame_on(eye, size, whole=whole).place(eye.outlines), display.layers
    sectors = {}
    if eye.side and "Sectors" in shown and not whole:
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


def heat_layer(result: Result, *, whole: bool = False) -> Heat:
    """Give a map's picture and lines in a square of `heat_size` pixels.

    Colours are scaled to the whole map, also where only the part on the disc is shown.
    """
    explanation, shown = result.explanation, result.display.layers
    frame = frame_on(explanation.eye, heat_size(result), whole=whole)
    in_view = partial(explanation.placement.to_frame, frame=frame)
    saliency, signed, strongest = explanation.map, explanation.signed_map, []
    if "Strongest" in shown and not explanation.is_empty:
        note, edges = area_note(result.display), _outline_mask(in_view(result.area()))
        strongest.append(Lines("strongest", colours.STRONGEST, note, edges))
    if "Map" in shown and signed is not None:
        levels = in_view(signed / max(np.abs(signed).max(), _LEAST_TOP / signed.size))
        lines = [*_contours(levels, GLAUCOMA, _CONTOURS), *_named_arcs(result), *strongest]
        return Heat(colours.signed_tint(levels), None, lines)
    is_signed = (result.display.signed or explanation.method.signed) and bool(saliency.min() < 0)
    if (explanation.is_empty and not is_signed) or "Map" not in shown:
        return Heat(lines=strongest)
    sizes = np.abs(saliency) if is_signed else saliency
    top, top_label = float(sizes.max()), "maximum"
    # A few extreme pixels would leave the rest of a pixel-level map invisible.
    if (
        explanation.progress.step.grain == 1
        and (ceiling := np.percentile(sizes, _PIXEL_CEILING)) > 0
    ):
        top, top_label = float(ceiling), f"top {100 - _PIXEL_CEILING:g}% of pixels"
    levels = in_view(np.clip(saliency / top, -is_signed, 1))
    if is_signed:
        # One colour means glaucoma in every picture, whatever the answer.
        levels = (explanation.sign or 1) * levels
        key = _contours(levels, GLAUCOMA if explanation.sign else explanation.explained_class, ())
        return Heat(colours.signed_tint(levels, 255), None, [*key, *strongest])
    picture = colours.heat_table()[np.rint(255 * levels).astype(np.uint8)]
    # It is clear where the model saw nothing.
    picture[..., 3] *= in_view(np.ones(saliency.shape, np.uint8))
    return Heat(picture, top_label, strongest)


def heat_size(result: Result) -> int:
    placed = result.explanation.placement
    return _WHOLE_SIZE if placed.is_whole else placed.frame.size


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


def _contours(levels: np.ndarray, name: str, heights: tuple[float, ...]) -> list[Lines]:
    labels = {1: f"Evidence for {name}", -1: "Evidence against"}
    return [
        Lines(
            "contour",
            colours.signed_colour(sign),
            label,
            [line[::3] for level in heights for line in _edges(sign * levels, level)],
        )
        for sign, label in labels.items()
    ]


def _named_arcs(result: Result) -> list[Lines]:
    """Run along the outside of each named sector, and back."""
    explanation, location = result.explanation, result.location
    if not (location and location.sectors and (side := explanation.eye.side)):
        return []
    wedges = sector_polygons(explanation.outlines.disc, side, SCHEMES[result.display.scheme])
    arcs = [x[0] + _ARC_GAP * (x[1:] - x[0]) for x in map(wedges.__getitem__, location.sectors)]
    return [Lines("named", colours.FOR, "Named rim", [np.vstack([x, x[::-1]]) for x in arcs])]


def _edges(values: np.ndarray, level: float) -> list[np.ndarray]:
    return [line[:, ::-1] - 1 for line in measure.find_contours(np.pad(values, 1), level)]


def _outline_mask(mask: np.ndarray) -> list[np.ndarray]:
    """The edges of the kept pixels, and a ring round each speck that would not be seen."""
    edges = _edges(mask, 0.5)
    specks = [edge for edge in edges if diameter(edge) <= _SPECK]
    rings = [circle(centroid(speck), len(mask) / 56)[::8] for speck in specks[:_MOST_RINGS]]
    return edges + (rings if len(specks) <= _MOST_RINGS else [])
