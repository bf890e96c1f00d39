"""The part of a photograph that a model is given, and how its pixels lie on the photograph."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from fundus_core.anatomy.field import field_frame
from fundus_core.anatomy.frame import Frame
from fundus_core.photos.panels import Panel

Fit = Literal["stretch", "pad", "crop", "field"]
Shape = tuple[int, int]  # rows and columns


@dataclass(frozen=True)
class Window:
    """A rectangle of a photograph, shown as a picture of `shape`. It may reach past the edge."""

    box: Panel
    shape: Shape

    @classmethod
    def of_frame(cls, frame: Frame, shape: Shape | None = None) -> Window:
        return cls(frame.box, shape or (frame.size, frame.size))

    @classmethod
    def fitted(cls, pixels: np.ndarray, panel: Panel, fit: Fit, shape: Shape) -> Window:
        """Fit the whole of a panel, or only its lit field, to a picture of that shape."""
        box = panel
        if fit == "field":
            field = field_frame(panel.of(pixels), 1)
            box = Panel(panel.left + field.left, panel.top + field.top, field.side, field.side)
        if fit == "stretch":
            return cls(box, shape)
        scale = (min if fit == "crop" else max)(box.height / shape[0], box.width / shape[1])
        height, width = (round(scale * side) for side in shape)
        left, top = box.left + (box.width - width) // 2, box.top + (box.height - height) // 2
        return cls(Panel(left, top, width, height), shape)

    @property
    def scale(self) -> np.ndarray:
        """The picture's pixels to one of the photograph's, across and down."""
        return np.array([self.shape[1] / self.box.width, self.shape[0] / self.box.height])

    def cut(self, pixels: np.ndarray, panel: Panel) -> np.ndarray:
        """Give the picture. It is black beyond the panel."""
        box = replace(self.box, left=self.box.left - panel.left, top=self.box.top - panel.top)
        part = box.padded_of(panel.of(pixels), cv2.BORDER_CONSTANT)
        smoothing = cv2.INTER_AREA if self.scale.max() <= 1 else cv2.INTER_CUBIC
        return cv2.resize(part, self.shape[::-1], interpolation=smoothing)

    def inward(self, points: np.ndarray) -> np.ndarray:
        """From the photograph's (x, y) to the picture's."""
        return (points - self.box.corner + 0.5) * self.scale - 0.5

    def outward(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) / self.scale - 0.5 + self.box.corner

    def carry(self, values: np.ndarray, other: Window, beyond: float = 0) -> np.ndarray:
        """Give each pixel of another window the nearest of these values, or `beyond` past the edge."""
        if other == self:
            return values
        padded = np.pad(
            values, [(1, 1), (1, 1), *[(0, 0)] * (values.ndim - 2)], constant_values=beyond
        )
        steps = np.arange(max(other.shape))[:, None] * np.ones(2)
        nearest = np.floor(self.inward(other.outward(steps)) + 1.5).astype(int)
        rows = nearest[: other.shape[0], 1].clip(0, self.shape[0] + 1)
        columns = nearest[: other.shape[1], 0].clip(0, self.shape[1] + 1)
        return padded[np.ix_(rows, columns)]
