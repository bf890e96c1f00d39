"""Turn or mirror a picture, and the points on it."""

from typing import NamedTuple

import numpy as np

from fundus_core.errors import FundusError

TURNS = (0, 90, 180, 270)


class Orientation(NamedTuple):
    """A clockwise turn in degrees, followed by a swap of left and right if `mirror` is set."""

    turn: int = 0
    mirror: bool = False

    @classmethod
    def stated(cls, turn: int | None, mirror: bool) -> Orientation | None:
        """Check a user's arguments. The result is None if they say nothing."""
        if turn not in (None, *TURNS):
            raise FundusError(f"A picture is turned by 0, 90, 180 or 270 degrees, not {turn!r}.")
        return cls(turn or 0, mirror) if turn is not None or mirror else None

    def turned_by(self, degrees: int) -> Orientation:
        """Add a clockwise turn of the picture as it now appears."""
        return self._replace(turn=(self.turn + (-degrees if self.mirror else degrees)) % 360)

    def of_pixels(self, pixels: np.ndarray) -> np.ndarray:
        turned = np.rot90(pixels, -self.turn // 90)
        return np.ascontiguousarray(turned[:, ::-1] if self.mirror else turned)

    def of_points(self, points: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """Give the places to which (x, y) points on the unturned `pixels` move."""
        (x, y), (height, width) = points.T, pixels.shape[:2]
        for _ in range(self.turn // 90):
            x, y, height, width = height - 1 - y, x, width, height
        return np.column_stack([width - 1 - x if self.mirror else x, y])
