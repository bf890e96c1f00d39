"""Square cuts from a photograph, among them the classifiers' input."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fundus_core.anatomy.outlines import Outlines, centroid, diameter
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import Photograph

DISC_SPAN = 0.75
Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Frame:
    """A square of `side` photograph pixels, shown at `size` pixels."""

    left: int
    top: int
    side: int
    size: int

    @classmethod
    def at(cls, center: np.ndarray, side: float, size: int) -> Frame:
        whole_side = max(round(side), 1)
        left, top = np.rint(center - (whole_side - 1) / 2).astype(int)
        return cls(int(left), int(top), whole_side, size)

    @classmethod
    def on_disc(cls, disc: np.ndarray, size: int, span: float = DISC_SPAN) -> Frame:
        """The square centred on the disc, which spans `span` of it."""
        return cls.at(centroid(disc), diameter(disc) / span, size)

    @classmethod
    def around(cls, pixels: np.ndarray, size: int) -> Frame:
        """The least square that holds the whole picture."""
        height, width = pixels.shape[:2]
        return cls.at(np.array([width - 1, height - 1]) / 2, max(width, height), size)

    @property
    def box(self) -> Panel:
        return Panel(self.left, self.top, self.side, self.side)

    def cut(self, pixels: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The square's pixels. Beyond the photograph, its nearest pixel is repeated."""
        return self._resized(self.box.padded_of(pixels, border))

    def cut_in_colour(self, pixels: np.ndarray, mean_colour: Colour) -> np.ndarray:
        """Cut the square, and scale each channel to that mean, which undoes exposure and casts."""
        crop = self._resized(self.box.padded_of(pixels, cv2.BORDER_REPLICATE).astype(np.float32))
        gains = np.array(mean_colour) / np.maximum(cv2.mean(crop)[:3], 1)
        return np.rint(crop * gains.astype(np.float32)).clip(0, 255).astype(np.uint8)

    def cut_from(self, photograph: Photograph, mean_colour: Colour | None = None) -> np.ndarray:
        """Cut the square from the panel that it lies in, so that none of a page gets into it."""
        panel = photograph.panel_at(np.array([self.left, self.top]) + self.side / 2)
        frame = replace(self, left=self.left - panel.left, top=self.top - panel.top)
        pixels = panel.of(photograph.pixels)
        return frame.cut_in_colour(pixels, mean_colour) if mean_colour else frame.cut(pixels)

    def _resized(self, square: np.ndarray) -> np.ndarray:
        smoothing = cv2.INTER_AREA if self.side >= self.size else cv2.INTER_CUBIC
        return cv2.resize(square, (self.size, self.size), interpolation=smoothing)

    def inward(self, points: np.ndarray) -> np.ndarray:
        """From the photograph's (x, y) to the square's."""
        return (points - [self.left, self.top] + 0.5) * self.size / self.side - 0.5

    def outward(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.side / self.size - 0.5 + [self.left, self.top]

    def place(self, outlines: Outlines) -> Outlines:
        return outlines.moved(self.inward)
