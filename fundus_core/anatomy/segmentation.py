"""Find every eye in a picture: its outlines, its side, and whether it seems to be turned."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy import quality
from fundus_core.anatomy.finder import Finding, segmenter
from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.upright import Turned, looks_turned
from fundus_core.errors import Refused
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import Photograph

VERSION = 2  # raise it when a picture's result can change


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One eye in a picture. `p_right` is the probability that it is a right eye."""

    outlines: Outlines
    p_right: float
    turned: Turned | None


def segment(photograph: Photograph, drawn: Outlines | None) -> list[Segmentation | Refused]:
    """Give each eye in reading order, or the reason why it cannot be judged.

    Drawn outlines say which eye is meant, so there is then only one.
    """
    pixels = photograph.pixels
    if drawn:
        finding = segmenter().look(pixels, drawn.center, drawn.diameter)
        return [_segmentation(pixels, drawn, finding, np.zeros(2))]
    results = [each for panel in photograph.panels for each in _in_panel(pixels, panel)]
    # A page's other pictures are passed over, but never a photograph that may be the other eye.
    largest = max(panel.area for panel, _ in results)
    eyes = [
        result
        for panel, result in results
        if isinstance(result, Segmentation)
        or (panel.area > largest / 2 and quality.looks_like_retina(panel.of(pixels)))
    ]
    return eyes or [results[0][1]]


def _in_panel(pixels: np.ndarray, panel: Panel) -> list[tuple[Panel, Segmentation | Refused]]:
    """A long panel may be several crops with no gap between them."""
    if len(squares := panel.squares()) > 1:
        results = [(square, _one_eye(pixels, square)) for square in squares]
        if sum(isinstance(result, Segmentation) for _, result in results) > 1:
            return results
    return [(panel, _one_eye(pixels, panel))]


def _one_eye(pixels: np.ndarray, panel: Panel) -> Segmentation | Refused:
    within = panel.of(pixels)
    try:
        quality.check_picture(within)
        outlines, finding = _find_disc(within)
        quality.check_disc(within, outlines)
    except Refused as refusal:
        return Refused(str(refusal))  # without the traceback, which holds the picture
    return _segmentation(within, outlines, finding, panel.corner)


def _find_disc(pixels: np.ndarray) -> tuple[Outlines, Finding]:
    """The finder can miss the disc of a picture on its side, so it also looks at it turned."""
    try:
        finding = segmenter().find(pixels)
        return quality.accepted_outlines(pixels, finding), finding
    except Refused:
        with suppress(Refused):
            turned = Orientation(90).of_pixels(pixels)
            outlines = quality.accepted_outlines(turned, segmenter().find(turned))
            outlines = outlines.moved(lambda line: Orientation(270).of_points(line, turned))
            finding = segmenter().look(pixels, outlines.center, outlines.diameter)
            if looks_turned(pixels, outlines, finding, segmenter()) == "on its side":
                return outlines, finding
        raise


def _segmentation(
    pixels: np.ndarray, outlines: Outlines, finding: Finding, corner: np.ndarray
) -> Segmentation:
    turned = looks_turned(pixels, outlines, finding, segmenter())
    return Segmentation(outlines.moved(lambda line: line + corner), finding.p_right, turned)
