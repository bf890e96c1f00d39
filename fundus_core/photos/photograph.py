"""A photograph, and the two sides that an eye can be on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from fundus_core.photos.orientation import Orientation
from fundus_core.photos.panels import Panel, find_panels

Side = Literal["OD", "OS"]
SIDE_NAMES: dict[Side, str] = {"OD": "Right eye (OD)", "OS": "Left eye (OS)"}


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright RGB pixels, (height, width, 3) uint8, and the side that a DICOM file states.

    `orientation` is how the user turned the file's picture, or None if they have not said. Only
    results from a photograph that `is_on_disk` may be cached on disk: an upload's stay in memory.
    A photograph `is_simulated` if its rim was edited, here or before its file was saved.
    """

    pixels: np.ndarray
    side: Side | None = None
    orientation: Orientation | None = None
    is_on_disk: bool = False
    is_simulated: bool = False

    def oriented(self, orientation: Orientation | None) -> Photograph:
        if orientation is None:
            return self
        return replace(self, pixels=orientation.of_pixels(self.pixels), orientation=orientation)

    def simulated(self, pixels: np.ndarray) -> Photograph:
        """Give the photograph with an edited disc. Its panels stay, and are not looked for again."""
        edited = replace(self, pixels=pixels, is_simulated=True)
        vars(edited)["panels"] = self.panels
        return edited

    @cached_property
    def panels(self) -> list[Panel]:
        return find_panels(self.pixels)

    def panel_at(self, point: np.ndarray) -> Panel:
        """Give the panel that holds an (x, y) point, or else the whole picture."""
        return next((x for x in self.panels if x.holds(point)), Panel.whole(self.pixels))

    @cached_property
    def digest(self) -> str:
        return pixel_digest(self.pixels)


def pixel_digest(pixels: np.ndarray) -> str:
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()
