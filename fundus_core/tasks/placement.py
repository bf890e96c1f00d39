"""Where a model's picture lies on an eye, which is all that scoring and drawing its maps needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import fill
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGIONS
from fundus_core.anatomy.window import Window
from fundus_core.errors import Refused
from fundus_core.models.model import ModelInput
from fundus_core.photos.panels import Panel
from fundus_core.tasks.eye import Eye

_FRAME = 224
# Of the picture's shorter side. In a 30 degree photograph the disc spans about a fifth.
_WIDEST_DISC = 1 / 3


@dataclass(frozen=True, eq=False)
class Placement:
    """An eye as one kind of model sees it: the square on its disc, or its whole photograph."""

    eye: Eye
    input: ModelInput

    @property
    def is_whole(self) -> bool:
        return self.input.fit is not None

    @cached_property
    def frame(self) -> Frame:
        """The square on the disc, in which sectors are found."""
        return self.eye.frame(_FRAME if self.is_whole else self.input.shape[0])

    @cached_property
    def window(self) -> Window:
        """Raises if a whole photograph is needed, and this is a crop."""
        if not (fit := self.input.fit):
            return Window.of_frame(self.frame, self.input.shape)
        panel = self.eye.panel
        if self.eye.outlines.diameter > _WIDEST_DISC * min(panel.width, panel.height):
            raise Refused(
                "This picture is cropped to the disc, but the model takes whole photographs."
            )
        return Window.fitted(self.eye.photograph.pixels, panel, fit, self.input.shape)

    @cached_property
    def square(self) -> Panel | None:
        """The square on the disc in the pixels of a whole photograph's picture, or else None."""
        if not self.is_whole:
            return None
        corner = self.window.inward(np.array([self.frame.left, self.frame.top]) - 0.5) + 0.5
        sides = np.maximum(self.frame.side * self.window.scale, 1)
        return Panel(*np.rint([*corner, *sides]).astype(int).tolist())

    @property
    def span(self) -> int:
        """The height of the square on the disc, in the picture's pixels."""
        return self.square.height if self.square else self.input.shape[0]

    def picture(self) -> np.ndarray:
        """Cut the model's exact input, as RGB in 0..255."""
        rows, columns = self.input.shape
        if self.is_whole:
            return self.window.cut(self.eye.photograph.pixels, self.eye.panel)
        crop = self.eye.crop(max(rows, columns), self.input.mean_colour)
        whole = Panel.whole(crop)
        return crop if rows == columns else Window(whole, (rows, columns)).cut(crop, whole)

    def regions(self, scheme: str = DEFAULT_SCHEME) -> np.ndarray | None:
        """Give each pixel's index in REGIONS, or None if the side is unknown."""
        regions = self.eye.regions(self.frame.size, scheme)
        return None if regions is None else self.from_frame(regions, REGIONS.index("B"))

    def disc(self) -> np.ndarray:
        """Mark the picture's pixels that lie on the disc."""
        return self.from_frame(fill(self.frame.inward(self.eye.outlines.disc), self.frame.size), 0)

    def from_frame(self, labels: np.ndarray, outside: int) -> np.ndarray:
        return Window.of_frame(self.frame).carry(labels, self.window, outside)

    def to_frame(self, values: np.ndarray, frame: Frame | None = None) -> np.ndarray:
        """Show values on the picture's pixels in a square: by default the one on the disc."""
        return self.window.carry(values, Window.of_frame(frame or self.frame))


def picture_for(eye: Eye, model_input: ModelInput) -> np.ndarray:
    return Placement(eye, model_input).picture()


def check_framing(eye: Eye, inputs: list[ModelInput]) -> Eye:
    """Give the eye, or refuse it if it cannot be given to a model with one of those inputs."""
    for each in {*inputs}:
        _ = each.fit and Placement(eye, each).window
    return eye
