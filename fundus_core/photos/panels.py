"""Find the photographs within a picture, which may be a page, a screenshot or a montage."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

_SAMPLE = 256
_SMALLEST_SHARE = 1 / 8  # of the largest panel's area; below it are thumbnails and icons
_MOST_TOUCHING = 16
_BLACK, _PALE = 24, 180


@dataclass(frozen=True)
class Panel:
    """A rectangle of a picture's pixels."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def whole(cls, pixels: np.ndarray) -> Panel:
        return cls(0, 0, pixels.shape[1], pixels.shape[0])

    @property
    def corner(self) -> np.ndarray:
        return np.array([self.left, self.top])

    @property
    def area(self) -> int:
        return self.width * self.height

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.top : self.top + self.height, self.left : self.left + self.width]

    def padded_of(self, pixels: np.ndarray, border: int) -> np.ndarray:
        """Give the rectangle's pixels, filled by OpenCV's `border` where it passes the edge."""
        height, width = pixels.shape[:2]
        right, bottom = self.left + self.width, self.top + self.height
        part = pixels[max(self.top, 0) : bottom, max(self.left, 0) : right]
        beyond = [max(n, 0) for n in (-self.top, bottom - height, -self.left, right - width)]
        if any(beyond):
            part = cv2.copyMakeBorder(part, beyond[0], beyond[1], beyond[2], beyond[3], border)
        return part

    def holds(self, point: np.ndarray) -> bool:
        x, y = point - self.corner
        return bool(0 <= x < self.width and 0 <= y < self.height)

    def squares(self) -> list[Panel]:
        """Cut a long panel into equal parts that are roughly square."""
        across = max(int(self.width / self.height + 0.35), 1)
        down = max(int(self.height / self.width + 0.35), 1)
        width, height = self.width // across, self.height // down
        return [
            Panel(self.left + column * width, self.top + row * height, width, height)
            for row in range(down)
            for column in range(across)
        ]


def find_panels(pixels: np.ndarray) -> list[Panel]:
    """Find the warm-coloured areas on a blank ground, in reading order.

    An ordinary photograph, with or without a black surround, is one panel: the whole picture.
    """
    step = max(max(pixels.shape[:2]) // _SAMPLE, 1)
    sample = np.ascontiguousarray(pixels[::step, ::step])
    if min(sample.shape[:2]) < 16:
        return [Panel.whole(pixels)]
    ground = np.median(np.vstack([sample[0], sample[-1], sample[:, 0], sample[:, -1]]), axis=0)
    boxes = _solid_areas(_is_warm(sample, ground))
    largest = max((box.area for box in boxes), default=0)
    covered = np.zeros(sample.shape[:2], np.uint8)
    boxes = [box for box in boxes if box.area >= _SMALLEST_SHARE * largest]
    for box in boxes:
        box.of(covered)[:] = 1
    if sum(box.area for box in boxes) > 1.05 * covered.sum():  # one unevenly lit field, in pieces
        boxes = [Panel(*cv2.boundingRect(covered))]
        boxes[0].of(covered)[:] = 1
    outside = covered == 0
    is_black = largest_channel(sample) < _BLACK
    is_flat = largest_channel(cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((2, 2)))) <= 1
    rest = outside & ~is_black
    is_page = (rest & is_flat).sum() > 0.3 * rest.sum() > _SAMPLE
    is_on_black = rest.mean() < 0.1 and (len(boxes) > 1 or outside.mean() > 0.7)
    if not (boxes and (is_page or is_on_black)):
        return [Panel.whole(pixels)]
    row_height = min(box.height for box in boxes)
    top = min(box.top + box.height / 2 for box in boxes)
    boxes.sort(key=lambda box: (round((box.top + box.height / 2 - top) / row_height), box.left))
    return [_at_full_size(box, step, pixels, ground) for box in boxes]


def largest_channel(pixels: np.ndarray) -> np.ndarray:
    """Give each pixel's largest value, many times faster than NumPy's `max` over so short an axis."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def _is_warm(pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Tell which pixels could be retina: from red to olive, and not the colour of a tinted page."""
    red, green, blue = np.moveaxis(pixels.astype(np.float32), -1, 0)
    is_warm = (red > blue + 4) & (red > 0.6 * green)
    is_paper = ground.min() > _PALE and largest_channel(np.abs(pixels - ground)) < 12
    return np.asarray(is_warm & np.logical_not(is_paper))


def _solid_areas(mask: np.ndarray) -> list[Panel]:
    """Give the box of each thick part of a mask. Two round fields that touch are two parts."""
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    boxes = []
    for contour in cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = cv2.drawContours(np.zeros_like(opened), [contour], 0, (1,), cv2.FILLED)
        depth = cv2.distanceTransform(np.pad(area, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
        cores, count = ndimage.label(depth > (reach := 0.7 * depth.max()))
        parts = []
        for core in range(1, min(count, _MOST_TOUCHING) + 1):
            away = cv2.distanceTransform((cores != core).astype(np.uint8), cv2.DIST_L2, 5)
            parts.append(Panel(*cv2.boundingRect(area * (away <= reach + 1))))
        # Round fields fill their boxes to 79%, and a ragged shape's boxes overlap.
        are_fields = count > 1 and 0.7 < area.sum() / sum(part.area for part in parts) < 1.02
        is_even = min(part.area for part in parts) > 0.7 * max(part.area for part in parts)
        boxes += parts if are_fields and is_even else [Panel(*cv2.boundingRect(contour))]
    return boxes


def _at_full_size(box: Panel, step: int, pixels: np.ndarray, ground: np.ndarray) -> Panel:
    """Find the box's edges again to the pixel, so that none of the page is in a crop."""
    left, top = max(step * (box.left - 1), 0), max(step * (box.top - 1), 0)
    near = Panel(left, top, step * (box.width + 2), step * (box.height + 2)).of(pixels)
    columns = np.flatnonzero(_is_warm(near[::step], ground).any(axis=0))
    rows = np.flatnonzero(_is_warm(near[:, ::step], ground).any(axis=1))
    width, height = np.ptp(columns) + 1, np.ptp(rows) + 1
    return Panel(left + int(columns[0]), top + int(rows[0]), int(width), int(height))
