"""Refuse the pictures that the models cannot judge, with the reason."""

import cv2
import numpy as np
from PIL import Image

from fundus_core.anatomy.finder import Finding, field_frame, lies_within
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines, fill
from fundus_core.errors import Refused

MIN_DISC_PIXELS = 48
_MIN_COLOUR = 1.5
_MIN_LIGHT = 40
_MIN_DETAIL = 0.15
_FEWEST_COLOURS = 100
_MIN_P_DISC = 0.5
_MIN_IN_VIEW = 0.6


def check_picture(pixels: np.ndarray) -> None:
    """The checks that need no network."""
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_DISC_PIXELS:
        raise Refused(f"The picture is too small: {width} x {height} pixels.")
    if max(height, width) > 8 * min(height, width):
        raise Refused("This is not a fundus photograph: it is a narrow strip.")
    field = _lit_field(pixels)
    if np.percentile(field.max(axis=1), 99.5) < _MIN_LIGHT:
        raise Refused("The picture is too dark to judge.")
    # Not the mean, so that a coloured caption does not make a grey photograph a colour one.
    if np.percentile(np.ptp(field, axis=1), 75) < _MIN_COLOUR:
        raise Refused("The picture is greyscale. The models judge only colour fundus photographs.")
    red, green, blue = field.mean(axis=0)
    if red < 0.7 * max(green, blue):
        raise Refused("This is not a colour fundus photograph: it has too little red.")


def accepted_outlines(pixels: np.ndarray, finding: Finding) -> Outlines:
    """The outlines that the segmenter found, if it is sure of a disc and most of that is in view."""
    outlines = finding.outlines
    if outlines is None or finding.p_disc < _MIN_P_DISC:
        if outlines and _looks_like_retina(pixels) and finding.p_disc > 0.1:
            check_disc(pixels, outlines)
        raise Refused(
            "No optic disc is in view, or the photograph is too blurred to show one."
            if _looks_like_retina(pixels)
            else "This is not a fundus photograph: it shows no optic disc."
        )
    if np.mean([lies_within(point, pixels) for point in outlines.disc]) < _MIN_IN_VIEW:
        raise Refused("Too little of the optic disc is in view.")
    return outlines


def check_disc(pixels: np.ndarray, outlines: Outlines) -> None:
    if outlines.diameter < MIN_DISC_PIXELS:
        raise Refused(
            f"The optic disc is too small: {outlines.diameter:.0f} pixels across, "
            f"and the models need {MIN_DISC_PIXELS}."
        )
    light, detail = light_and_detail(pixels, outlines)
    if light < _MIN_LIGHT:
        raise Refused("The optic disc is too dark to judge.")
    if detail < _MIN_DETAIL:
        raise Refused("The optic disc is too blurred to judge.")
    if _is_posterized(pixels, outlines):
        raise Refused(
            "The picture was saved with a palette of at most 256 colours, too few of them on "
            "the disc to show the cup's shading. Export it again in full colour."
        )


def _is_posterized(pixels: np.ndarray, outlines: Outlines) -> bool:
    """A palette has few colours to spare for the disc, and a flat pale patch reads as a large cup."""
    step = max(len(pixels) // 256, 1)
    if Image.fromarray(pixels[::step, ::step]).getcolors(256) is None:
        return False
    side = round(outlines.diameter)
    frame = Frame.at(outlines.center, side, side)
    disc = frame.cut(pixels)[fill(frame.inward(outlines.disc), side)]
    return Image.fromarray(disc[None]).getcolors(_FEWEST_COLOURS) is not None


def light_and_detail(pixels: np.ndarray, outlines: Outlines) -> tuple[float, float]:
    """The disc's brightest red, and the contrast of vessel-sized detail against coarse shapes'."""
    crop = Frame.on_disc(outlines.disc, 128).cut(pixels).astype(np.float32)
    blurs = [
        cv2.GaussianBlur(crop[..., 1], (0, 0), sigma)[16:-16, 16:-16] for sigma in (1, 2, 4, 8)
    ]
    detail = (blurs[0] - blurs[1]).std() / ((blurs[2] - blurs[3]).std() + 0.05)
    return float(np.percentile(crop[..., 0], 99)), float(detail)


def _lit_field(pixels: np.ndarray) -> np.ndarray:
    """A sample of the picture, (n, 3), without its black surround."""
    step = max(max(pixels.shape[:2]) // 192, 1)
    sample = pixels[::step, ::step].reshape(-1, 3)
    brightness = sample.max(axis=1)
    return sample[brightness >= 0.12 * np.percentile(brightness, 98)]


def _looks_like_retina(pixels: np.ndarray) -> bool:
    """Reddish nearly everywhere, and smooth: this only chooses the words of a refusal."""
    red, green, blue = _lit_field(pixels).T.astype(float)
    shown = field_frame(pixels, 128).cut(pixels)[32:-32, 32:-32, 0]
    roughness = np.abs(cv2.Laplacian(shown, cv2.CV_32F)).mean() / (shown.mean() + 1)
    return bool(np.mean((red > green) & (red > 1.2 * blue)) > 0.85 and roughness < 0.06)
