"""Notice a photograph that lies on its side or upside down, which would give the wrong sectors."""

from typing import Literal

import cv2
import numpy as np

from fundus_core.anatomy.finder import CLOSE_SPAN, Finding, Segmenter
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines
from fundus_core.photos.panels import largest_channel

Turned = Literal["on its side", "upside down"]
_PLAINLY_UPRIGHT = 4.5  # in logits, as is the next
_CLEARER = 1
_LOGITS_OF_VESSELS = 10
_UNIT = 16  # pixels to a disc diameter, in the search for the fovea
_FOVEA_ABOVE_DEGREES = 3


def looks_turned(
    pixels: np.ndarray, outlines: Outlines, finding: Finding, segmenter: Segmenter
) -> Turned | None:
    """Say how the photograph seems to be turned, or None if nothing shows that it is."""
    # The segmenter learned the side from upright discs, and is surer of it on those.
    upright = abs(finding.side_logit) + _LOGITS_OF_VESSELS * _vessels_run_upright(pixels, outlines)
    if upright < _PLAINLY_UPRIGHT:
        turned = segmenter.side_logit_on_its_side(pixels, outlines)
        if abs(turned) > upright + _CLEARER:
            return "on its side"
    angle = fovea_angle(pixels, outlines, temporal=-np.sign(finding.side_logit))
    return "upside down" if angle is not None and angle < -_FOVEA_ABOVE_DEGREES else None


def fovea_angle(pixels: np.ndarray, outlines: Outlines, temporal: float) -> float | None:
    """Give the degrees by which the fovea lies below the disc, which is about 7 in most eyes.

    `temporal` is 1 if the fovea is to the right, and -1 if to the left. The result is None unless
    one dark spot there stands out from all others.
    """
    step = max(int(outlines.diameter / (3 * _UNIT)), 1)
    frame = Frame.at(outlines.center / step, 10 * outlines.diameter / step, 10 * _UNIT)
    view = frame.cut(pixels[::step, ::step], cv2.BORDER_CONSTANT).astype(np.float32)
    brightness = largest_channel(view)
    lit = _shrunk(brightness > 0.15 * np.percentile(brightness, 95), 2)
    shade = np.log(view[..., 0] + 2 * view[..., 1] + 8)
    without_vessels = cv2.morphologyEx(shade, cv2.MORPH_CLOSE, np.ones((3, 3))) * lit

    def blurred(diameters: float) -> np.ndarray:
        total, weight = (
            cv2.GaussianBlur(x, (0, 0), diameters * _UNIT) for x in (without_vessels, lit)
        )
        return np.asarray(total / (weight + 1e-6))

    darkness = blurred(0.45) - blurred(0.15)
    y, x = (np.indices(lit.shape) + 0.5) / _UNIT - 5
    distance, angle = np.hypot(x, y), np.degrees(np.arctan2(y, temporal * x))
    # The field's edge is dark too, so the search keeps away from it.
    searched = (distance > 1.7) & (distance < 3.9) & (abs(angle) < 25) & (_shrunk(lit, _UNIT) > 0)
    darkness = np.where(searched, darkness, 0)
    spot = np.unravel_index(darkness.argmax(), darkness.shape)
    rival = darkness[np.hypot(x - x[spot], y - y[spot]) > 0.6].max()
    stands_out = darkness[spot] > max(0.03, 1.5 * rival) and _shrunk(searched, 2)[spot]
    return float(angle[spot]) if stands_out else None


def _vessels_run_upright(pixels: np.ndarray, outlines: Outlines) -> float:
    """Give 1 if all vessels leave the disc at its top and bottom, and -1 if all at its sides."""
    green = Frame.on_disc(outlines.disc, 96, CLOSE_SPAN).cut(pixels)[..., 1]
    width = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
    vessels = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, width)
    y, x = np.indices(green.shape) - 47.5
    distance = np.hypot(x, y)
    weights = vessels * ((distance > 20) & (distance < 48)) + 1e-6
    return float(np.average((y**2 - x**2) / distance**2, weights=weights))


def _shrunk(mask: np.ndarray, by: int) -> np.ndarray:
    return cv2.erode(mask.astype(np.float32), np.ones((2 * by + 1, 2 * by + 1)))
