"""Outlines that someone drew: masks, polygons, and the files that the dashboard saves."""

import functools
import json
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, get_args

import cv2
import numpy as np

from fundus_core.anatomy.outlines import (
    POINTS,
    Outlines,
    OutlineSource,
    area,
    centroid,
    diameter,
    resample,
    trace,
)
from fundus_core.errors import UnreadableFile
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import SIDE_NAMES, Photograph, Side
from fundus_core.photos.read import read_photograph

SAVED_FORMAT = 1
_MOST_DRIFT = 0.08
_MOST_OVERHANG = 0.01


class Drawing(Protocol):
    """Outlines on disk, read when they are needed."""

    @property
    def files(self) -> tuple[Path | None, ...]: ...

    def read(self, photograph: Photograph, source: OutlineSource) -> Outlines: ...


@dataclass(frozen=True)
class Masks:
    """Pictures in which disc and cup stand out from the border's shade.

    The levels are shares of the mask's range. The defaults read black-and-white masks, and one
    three-shade mask (background, rim, cup) that is given as both.
    """

    disc: Path
    cup: Path | None
    disc_level: float = 0.25
    cup_level: float = 0.75

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.disc, self.cup

    def read(self, photograph: Photograph, source: OutlineSource) -> Outlines:
        disc = _trace_mask(self.disc, "disc", self.disc_level, photograph)
        if disc is None:
            raise UnreadableFile("The disc mask is blank.")
        cup = self.cup and _trace_mask(self.cup, "cup", self.cup_level, photograph)
        return checked_outlines(disc, cup, photograph, source)


def checked_outlines(
    disc: Any, cup: Any | None, photograph: Photograph, source: OutlineSource
) -> Outlines:
    """Make outlines of lists of (x, y), unless they cannot be this photograph's disc and cup."""
    disc_line = _polygon(disc, "disc")
    cup_line = None if cup is None else _polygon(cup, "cup")
    size = np.array(photograph.pixels.shape[1::-1])
    center = centroid(disc_line)
    if (center < 0).any() or (center > size - 1).any():
        raise UnreadableFile("The disc's outline lies outside the photograph.")
    if np.ptp(disc_line, axis=0).max() > 1.5 * size.max():
        raise UnreadableFile("The disc's outline is larger than the photograph.")
    if cup_line is not None:
        if area(cup_line) >= area(disc_line):
            raise UnreadableFile("The cup is as large as the disc. Are the two swapped?")
        if cv2.pointPolygonTest(disc_line.astype(np.float32), tuple(centroid(cup_line)), False) < 0:
            raise UnreadableFile("The cup lies outside the disc.")
    return Outlines(disc_line, cup_line, source)


def corrected(
    before: Outlines, disc: Any, cup: Any | None, photograph: Photograph, *, keep_crop: bool
) -> Outlines:
    """Check a user's edit, which must not take the cup outside the disc.

    A dataset's cup may already stick out a little. It can be edited, but not moved further out.
    """
    outlines = checked_outlines(disc, cup, photograph, "corrected")
    if _overhang(outlines) > max(_MOST_OVERHANG, _overhang(before) + 1e-5):
        raise UnreadableFile("The cup must stay inside the disc.")
    return _keeping_crop(outlines, before.crop_disc) if keep_crop else outlines


def _overhang(outlines: Outlines) -> float:
    """Measure how far the cup sticks out of the disc, in disc diameters. Inside, it is negative."""
    if outlines.cup is None:
        return 0
    disc = outlines.disc.astype(np.float32)
    depth = min(cv2.pointPolygonTest(disc, tuple(point), True) for point in outlines.cup)
    return -depth / outlines.diameter


def _keeping_crop(outlines: Outlines, cropped_on: np.ndarray) -> Outlines:
    """Keep the crop, and so its maps, unless the disc has drifted from it."""
    moved = math.dist(outlines.center, centroid(cropped_on))
    resized = abs(outlines.diameter - diameter(cropped_on))
    is_near = max(moved, resized) <= _MOST_DRIFT * outlines.diameter
    return replace(outlines, cropped_on=cropped_on) if is_near else outlines


def save_outlines(outlines: Outlines, side: Side | None, photograph: Photograph) -> str:
    """Write outlines as JSON that names the photograph only by a hash of its pixels."""
    saved = {
        "format": SAVED_FORMAT,
        "photograph": photograph.digest,
        "source": outlines.source,
        "eye": side,
        "disc": outlines.disc.tolist(),
        "cup": None if outlines.cup is None else outlines.cup.tolist(),
        "cropped_on": outlines.crop_disc.tolist(),
        "orientation": photograph.orientation,
    }
    return json.dumps(saved)


def saved_orientation(content: bytes) -> Orientation | None:
    """Give the turn of the picture that outlines were saved on. `load_outlines` reports a bad file."""
    with suppress(ValueError, KeyError, TypeError):
        return Orientation.stated(*json.loads(content)["orientation"])
    return None


def load_outlines(content: bytes, photograph: Photograph) -> tuple[Outlines, Side | None]:
    """Read what `save_outlines` wrote for this photograph, with the side if one was saved."""
    try:
        saved = json.loads(content)
        if saved["format"] > SAVED_FORMAT:
            raise UnreadableFile("These outlines come from a newer fundus-saliency. Upgrade it.")
        if saved["photograph"] != photograph.digest:
            turn, mirror = saved_orientation(content) or Orientation()
            how = f", turned by {turn} degrees" * bool(turn) + ", mirrored" * mirror
            raise UnreadableFile(f"These outlines were saved for another photograph{how}.")
        # Saving does not make a model's outline the user's.
        source: OutlineSource = (
            saved["source"] if saved["source"] in get_args(OutlineSource) else "user"
        )
        outlines = checked_outlines(saved["disc"], saved["cup"], photograph, source)
        outlines = _keeping_crop(outlines, _polygon(saved["cropped_on"], "disc"))
        return outlines, saved["eye"] if saved["eye"] in SIDE_NAMES else None
    except (ValueError, KeyError, TypeError) as error:
        raise UnreadableFile("The file does not hold outlines that were saved here.") from error


def _polygon(points: Any, part: str) -> np.ndarray:
    polygon = np.asarray(points, float)
    is_line = polygon.ndim == 2 and polygon.shape[1] == 2 and np.isfinite(polygon).all()
    if not is_line or area(polygon) < 1:
        raise UnreadableFile(f"The {part}'s outline encloses nothing.")
    return polygon if len(polygon) == POINTS else resample(polygon)


def _trace_mask(path: Path, part: str, level: float, photograph: Photograph) -> np.ndarray | None:
    try:
        mask = read_photograph(path).pixels
    except UnreadableFile as error:
        raise UnreadableFile(f"The {part} mask cannot be read. {error}") from error
    height, width = photograph.pixels.shape[:2]
    if mask.shape[:2] != (height, width):
        raise UnreadableFile(
            f"The {part} mask has {mask.shape[1]} x {mask.shape[0]} pixels, "
            f"but the upright photograph has {width} x {height}."
        )
    background = np.median(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]), axis=0)
    shades = np.abs(np.arange(256)[None, :, None] - background).astype(np.uint8)
    contrast = functools.reduce(cv2.max, cv2.split(cv2.LUT(mask, shades)))
    return trace(contrast > level * contrast.max())
