"""Square cuts from a photograph, among them the classifiers' input."""

from dataclasses import dataclass

import cv2
import numpy as np

from fundus_core.anatomy.outlines import Outlines, centroid, diameter

DISC_SPAN = 0.75


@dataclass(frozen=True)
class Frame:
    """A square of `side` photograph pixels, shown at `size` pixels."""

    left: int
    top: int
    side: int
    size: int

    @classmethod
    def at(cls, center: np.ndarray, side: float, size: int) -> "Frame":
        whole_side = max(round(side), 1)
        left, top = np.rint(center - (whole_side - 1) / 2).astype(int)
        return cls(int(left), int(top), whole_side, size)

    @classmethod
    def on_disc(cls, disc: np.ndarray, size: int, span: float = DISC_SPAN) -> "Frame":
        """The square centred on the disc, which spans `span` of it."""
        return cls.at(centroid(disc), diameter(disc) / span, size)

    @classmethod
    def around(cls, pixels: np.ndarray, size: int) -> "Frame":
        """The least square that holds the whole picture."""
        height, width = pixels.shape[:2]
        return cls.at(np.array([width - 1, height - 1]) / 2, max(width, height), size)

    def cut(self, pixels: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The square's pixels. Beyond the photograph, its nearest pixel is repeated."""
        height, width = pixels.shape[:2]
        right, bottom = self.left + self.side, self.top + self.side
        square = pixels[max(self.top, 0) : bottom, max(self.left, 0) : right]
        beyond = [max(n, 0) for n in (-self.top, bottom - height, -self.left, right - width)]
        if any(beyond):
            square = cv2.copyMakeBorder(square, beyond[0], beyond[1], beyond[2], beyond[3], border)
        smoothing = cv2.INTER_AREA if self.side >= self.size else cv2.INTER_CUBIC
        return cv2.resize(square, (self.size, self.size), interpolation=smoothing)

    def inward(self, points: np.ndarray) -> np.ndarray:
        """From the photograph's (x, y) to the square's."""
        return (points - [self.left, self.top] + 0.5) * self.size / self.side - 0.5

    def outward(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.side / self.size - 0.5 + [self.left, self.top]

    def place(self, outlines: Outlines) -> Outlines:
        cup = None if outlines.cup is None else self.inward(outlines.cup)
        return Outlines(self.inward(outlines.disc), cup, outlines.source)
