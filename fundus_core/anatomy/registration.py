"""Lay two photographs of one eye over each other, by their vessels.

The pictures are cut into a chessboard. OpenCV's ECC (Evangelidis and Psarakis 2008) fits an affine map
on the black squares, and the vessels of the white squares, which took no part, check it.
"""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines

VERSION = 1
TOLERANCE = 0.03  # in disc diameters, as are all errors
_DISC, _SIZE, _SQUARE = 128, 384, 48  # in pixels of the pictures that are fitted
_REACH = 14  # how far the check looks for a square's vessels
_FEWEST_SQUARES, _LEAST_LIKENESS = 3, 0.4
_TURNS, _SCALES = range(-24, 25, 4), (0.8, 0.9, 1.0, 1.1, 1.25)
_COARSE = 4
_BLACK = np.add.outer(*[np.arange(_SIZE) // _SQUARE] * 2) % 2 == 0


class Registration(NamedTuple):
    """`matrix` takes (x, y, 1) of the moving picture's frame to (x, y) of the fixed one's.

    `error` is the median distance that is left between the vessels that took no part in the fit. It
    is infinite if most of them were not found.
    """

    matrix: np.ndarray
    error: float

    @property
    def holds(self) -> bool:
        return self.error <= TOLERANCE


def surround(outlines: Outlines) -> Frame:
    """Give the square of three disc diameters that is registered."""
    return Frame.on_disc(outlines.crop_disc, _SIZE, _DISC / _SIZE)


def register(fixed: np.ndarray, moving: np.ndarray) -> Registration:
    """Register two RGB pictures, each cut by `surround`, and black where it has no pixels."""
    (target, in_target), (source, in_source) = _vessels(fixed), _vessels(moving)
    fitted = in_target & _BLACK
    matrix = _coarse_fit(target * fitted, source)
    try:
        for blur in (15, 5):
            stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)
            mask = (fitted & (_warped(in_source.astype(np.float32), matrix) > 0.99)).astype(
                np.uint8
            )
            _, matrix = cv2.findTransformECC(
                source, target, matrix, cv2.MOTION_AFFINE, stop, mask, blur
            )
    except cv2.error:  # which is how it says that it found no fit
        return Registration(np.eye(2, 3), np.inf)
    shared = in_target & (_warped(in_source.astype(np.float32), matrix) > 0.99)
    return Registration(matrix.astype(float), _error(target, _warped(source, matrix), shared))


def _vessels(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the dark lines' strength against their neighbourhood's, and where it is known."""
    seen = cv2.erode((picture.max(axis=-1) > 20).astype(np.uint8), np.ones((13, 13), np.uint8)) > 0
    green = cv2.GaussianBlur(np.log(picture[..., 1] + np.float32(8)), (0, 0), 1.2)
    wider = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (19, 19))
    dark = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, wider) * seen
    spread = np.sqrt(cv2.GaussianBlur(dark**2, (0, 0), 30))
    return dark / (spread + 0.3 * spread.mean() + 1e-6), seen


def _coarse_fit(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Try turns and scales round the disc, each with its best shift."""
    small = _SIZE // _COARSE
    target, source = (
        cv2.resize(x, (small, small), interpolation=cv2.INTER_AREA) for x in (target, source)
    )
    known = cv2.resize(_BLACK.astype(np.float32), (small, small), interpolation=cv2.INTER_AREA)
    margin = small // 8
    inner = (slice(margin, -margin),) * 2
    pattern = ((target - target[known > 0.5].mean()) * known)[inner]
    source = source - cv2.GaussianBlur(source, (0, 0), 4)
    trials = []
    for turn, scale in itertools.product(_TURNS, _SCALES):
        matrix = cv2.getRotationMatrix2D([(small - 1) / 2] * 2, turn, scale)
        likeness = cv2.matchTemplate(_warped(source, matrix), pattern, cv2.TM_CCORR_NORMED)
        _, best, _, place = cv2.minMaxLoc(likeness)
        trials.append((best, turn, scale, place))
    _, turn, scale, place = max(trials)
    matrix = cv2.getRotationMatrix2D([(_SIZE - 1) / 2] * 2, turn, scale)
    matrix[:, 2] += _COARSE * (margin - np.array(place))
    return matrix.astype(np.float32)


def _error(target: np.ndarray, laid_over: np.ndarray, shared: np.ndarray) -> float:
    """Look for each white square's vessels in the other picture, near the disc."""
    distances, around = [], np.pad(laid_over, _REACH)
    for top, left in itertools.product(range(2 * _SQUARE, _SIZE - 2 * _SQUARE, _SQUARE), repeat=2):
        square = slice(top, top + _SQUARE), slice(left, left + _SQUARE)
        if _BLACK[top, left] or shared[square].mean() < 0.6:
            continue
        window = around[top : top + _SQUARE + 2 * _REACH, left : left + _SQUARE + 2 * _REACH]
        likeness = cv2.matchTemplate(window, target[square], cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(likeness)
        distance = np.hypot(*np.subtract(place, _REACH)) / _DISC
        distances.append(distance if best >= _LEAST_LIKENESS else np.inf)
    return float(np.median(distances)) if len(distances) >= _FEWEST_SQUARES else np.inf


def _warped(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1])
