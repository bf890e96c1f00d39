"""The camera's field: the lit, round part of a whole photograph."""

import cv2
import numpy as np

from fundus_core.anatomy.frame import Frame
from fundus_core.photos.panels import largest_channel


def field_frame(pixels: np.ndarray, size: int) -> Frame:
    """Give the least square that holds the lit part of the picture."""
    step = max(max(pixels.shape[:2]) // 256, 1)
    red = cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step, 0]), 5)
    lit = red > 0.12 * np.percentile(red, 98)
    left, top, width, height = cv2.boundingRect(lit.astype(np.uint8))
    if min(width, height) < 8:
        return Frame.around(pixels, size)
    center = step * np.array([left + (width - 1) / 2, top + (height - 1) / 2])
    return Frame.at(center, step * max(width, height), size)


def field_mask(pixels: np.ndarray) -> np.ndarray:
    """Mark with 1 the hull of the largest lit area, which leaves out any text beside the field."""
    brightness, stroke = largest_channel(pixels), np.ones((len(pixels) // 64 + 1,) * 2)
    lit = (brightness > 0.06 * np.percentile(brightness, 98)).astype(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, stroke)
    areas = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hulls = [cv2.convexHull(max(areas, key=cv2.contourArea))] if areas else []
    return cv2.fillPoly(np.zeros_like(lit), hulls, (1,))


def lit_colours(pixels: np.ndarray) -> np.ndarray:
    """Give a sample of the picture's pixels, (n, 3), without its black surround."""
    step = max(max(pixels.shape[:2]) // 192, 1)
    sample = pixels[::step, ::step].reshape(-1, 3)
    brightness = largest_channel(sample)
    return sample[brightness >= 0.12 * np.percentile(brightness, 98)]


def field_aspect(pixels: np.ndarray) -> float | None:
    """Give the height over the width of the ellipse that the field's edge follows, if it does."""
    step = max(max(pixels.shape[:2]) // 384, 1)
    sample = np.ascontiguousarray(pixels[::step, ::step])
    surround = np.median(sample[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    unlike = cv2.absdiff(sample, (*surround.tolist(), 0.0))  # type: ignore[call-overload]
    contrast = cv2.medianBlur(largest_channel(unlike), 5)
    # A dim field's edge shows only at a low level, and one with a glow round it at a high one.
    return next(filter(None, (_ellipse_aspect(contrast > level) for level in (8, 4, 16, 28))), None)


def _ellipse_aspect(field: np.ndarray) -> float | None:
    contours = cv2.findContours(field.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return None
    edge = max(contours, key=cv2.contourArea)[:, 0].astype(float)
    low, high = edge.min(axis=0), edge.max(axis=0)
    # Many cameras cut off the top and the bottom, and those straight parts are left out.
    arcs = edge[((edge > low + 2) & (edge < high - 2)).all(axis=1)]
    if len(arcs) < (high - low).sum() / 2 + 32:
        return None
    points = 2 * (arcs - (low + high) / 2) / (high - low).max()
    terms, near = np.hstack([points**2, points]), np.ones(len(points), bool)
    for _ in range(3):  # each fit drops the points that stray most, such as the camera's notch
        weights = np.linalg.lstsq(terms[near], np.ones(near.sum()))[0]
        strays = np.abs(terms @ weights - 1)
        near = strays <= np.percentile(strays, 80)
    is_ellipse = strays[near].max() < 0.02 and weights[:2].min() > 0
    return float(np.sqrt(weights[0] / weights[1])) if is_ellipse else None
