"""The outlines of disc and cup: closed polygons of (x, y), with pixel centres at whole numbers."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from skimage import draw, measure

POINTS = 128
OutlineSource = Literal["dataset", "user", "model", "corrected"]


@dataclass(frozen=True, eq=False)
class Outlines:
    """`disc` and `cup` are (points, 2) arrays. The cup may be unknown.

    `cropped_on` is the disc as it was before small corrections, which keep the models' crop.
    """

    disc: np.ndarray
    cup: np.ndarray | None
    source: OutlineSource
    cropped_on: np.ndarray | None = None

    @property
    def crop_disc(self) -> np.ndarray:
        return self.disc if self.cropped_on is None else self.cropped_on

    @property
    def center(self) -> np.ndarray:
        return centroid(self.disc)

    @property
    def diameter(self) -> float:
        return diameter(self.disc)

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> Outlines:
        """Apply a function of (points, 2) arrays to every line."""
        cup, cropped_on = (None if x is None else move(x) for x in (self.cup, self.cropped_on))
        return Outlines(move(self.disc), cup, self.source, cropped_on)


def centroid(polygon: np.ndarray) -> np.ndarray:
    following = np.roll(polygon, -1, axis=0)
    cross = polygon[:, 0] * following[:, 1] - following[:, 0] * polygon[:, 1]
    return np.asarray(cross @ (polygon + following) / (3 * cross.sum()))


def diameter(polygon: np.ndarray) -> float:
    """The larger of width and height."""
    return float(np.ptp(polygon, axis=0).max())


def area(polygon: np.ndarray) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def circle(center: np.ndarray, radius: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    return center + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def resample(polygon: np.ndarray, points: int = POINTS) -> np.ndarray:
    """The same closed line, as points at equal distances along it."""
    closed = np.vstack([polygon, polygon[:1]])
    travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(closed, axis=0), axis=1))]
    stops = np.linspace(0, travelled[-1], points, endpoint=False)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in closed.T])


def trace(region: np.ndarray) -> np.ndarray | None:
    """The outline of the largest part of a mask, or of probabilities above one half."""
    left, top, width, height = cv2.boundingRect((region > 0.5).astype(np.uint8))
    if width == 0:
        return None
    left, top = max(left - 1, 0), max(top - 1, 0)
    window = np.pad(region[top : top + height + 2, left : left + width + 2].astype(np.float32), 1)
    largest = max(measure.find_contours(window, 0.5), key=area)
    return resample(largest[:, ::-1] + [left - 1, top - 1])


def fill(polygon: np.ndarray | None, size: int) -> np.ndarray:
    """The pixels of a size x size picture whose centres lie inside the polygon."""
    if polygon is None:
        return np.zeros((size, size), bool)
    return _filled(polygon.astype(float).tobytes(), size).copy()


@functools.lru_cache(maxsize=8)
def _filled(polygon: bytes, size: int) -> np.ndarray:
    points = np.frombuffer(polygon).reshape(-1, 2)
    return np.asarray(draw.polygon2mask((size, size), points[:, ::-1].copy()))


def dice(first: np.ndarray, second: np.ndarray, size: int = 256) -> float:
    """The overlap of two polygons, from 0 to 1, on a grid that just holds both."""
    both = np.vstack([first, second])
    one, other = (
        fill((p - both.min(axis=0)) * (size - 1) / diameter(both), size) for p in (first, second)
    )
    return float(2 * (one & other).sum() / max(one.sum() + other.sum(), 1))


def reach(polygon: np.ndarray, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far along each unit (x, y) direction a ray last crosses the polygon; 0 if it misses."""
    start = polygon - origin
    edge = np.roll(polygon, -1, axis=0) - polygon
    x, y = directions[:, :1], directions[:, 1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = x * edge[:, 1] - y * edge[:, 0]
        along_ray = (start[:, 0] * edge[:, 1] - start[:, 1] * edge[:, 0]) / slant
        along_edge = (start[:, 0] * y - start[:, 1] * x) / slant
    crosses = (along_edge > -1e-9) & (along_edge < 1 + 1e-9) & (along_ray > 0)
    return np.where(crosses, along_ray, 0).max(axis=1)
