"""Refuse the pictures that the models cannot judge, with the reason."""

import cv2
import numpy as np
from PIL import Image

from fundus_core.anatomy.field import field_aspect, field_frame, lit_colours
from fundus_core.anatomy.finder import Finding, lies_within
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines, fill
from fundus_core.errors import Refused
from fundus_core.photos.panels import largest_channel

MIN_DISC_PIXELS = 48
_MIN_COLOUR = 1.5
_MIN_LIGHT = 40
_MIN_DETAIL = 0.15
_FEWEST_COLOURS = 100
_MIN_P_DISC = 0.5
_MIN_IN_VIEW = 0.6
_MOST_SQUASHED = 1.12
_USUAL_DISC_ASPECT = 1.08
_DRAWN_ON = (
    "This is not a fundus photograph as a camera takes it: lines, letters or a map are drawn over "
    "it. Give the photograph without them."
)
_ONE_HUE = (
    "The picture has only one hue, as a red-free or tinted one has. The models judge only colour "
    "fundus photographs."
)


def check_picture(pixels: np.ndarray) -> None:
    """The checks that need no network."""
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_DISC_PIXELS:
        raise Refused(f"The picture is too small: {width} x {height} pixels.")
    if max(height, width) > 8 * min(height, width):
        raise Refused("This is not a fundus photograph: it is a narrow strip.")
    field = lit_colours(pixels)
    if np.percentile(largest_channel(field), 99.5) < _MIN_LIGHT:
        raise Refused("The picture is too dark to judge.")
    # Not the mean, so that a coloured caption does not make a grey photograph a colour one.
    if np.percentile(largest_channel(field) - ~largest_channel(~field), 75) < _MIN_COLOUR:
        raise Refused("The picture is greyscale. The models judge only colour fundus photographs.")
    red, green, blue = cv2.mean(field[None])[:3]
    if red < 0.7 * max(green, blue):
        raise Refused(
            "This is not a colour fundus photograph: it has too little red. A red-free picture "
            "cannot be judged, nor can one with a map drawn over it."
        )


def accepted_outlines(pixels: np.ndarray, finding: Finding) -> Outlines:
    """The outlines that the segmenter found, if it is sure of a disc and most of that is in view."""
    outlines = finding.outlines
    if outlines is None or finding.p_disc < _MIN_P_DISC or _is_dark_spot(pixels, outlines):
        if looks_like_retina(pixels):
            _check_field(pixels)
        if outlines and looks_like_retina(pixels) and finding.p_disc > 0.1:
            check_disc(pixels, outlines)
        middle = field_frame(pixels, 128).cut(pixels)[32:-32, 32:-32]
        if _has_highlighter(pixels):
            raise Refused(_DRAWN_ON)
        if (middle[..., 0] >= 250).mean() > 0.9 and (middle[..., 1] >= 245).mean() > 0.02:
            raise Refused("No optic disc can be seen: the picture is washed out by overexposure.")
        if _has_one_hue(middle) and not looks_like_retina(pixels):
            raise Refused(_ONE_HUE)
        raise Refused(
            "No optic disc is in view, or the photograph is too blurred to show one."
            if looks_like_retina(pixels)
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
    _check_field(pixels)
    light, detail = light_and_detail(pixels, outlines)
    frame = Frame.on_disc(outlines.disc, 256)
    crop = frame.cut(pixels)
    if light < _MIN_LIGHT:
        raise Refused("The optic disc is too dark to judge.")
    if detail < _MIN_DETAIL:
        raise Refused("The optic disc is too blurred to judge.")
    if _has_one_hue(crop):
        raise Refused(_ONE_HUE)
    if _is_washed_out(crop, frame.inward(outlines.disc)):
        raise Refused("The optic disc is washed out by overexposure, which hides the cup's edge.")
    if _is_drawn_on(crop):
        raise Refused(_DRAWN_ON)
    if _is_squashed_crop(pixels, outlines):
        raise Refused(
            "The picture seems squashed: the disc is stretched the same way as the picture. Export "
            "it in its own proportions or, if the disc really is that oval, cut the picture square."
        )
    if _is_posterized(pixels, outlines):
        raise Refused(
            "The picture was saved with a palette of at most 256 colours, too few of them on "
            "the disc to show the cup's shading. Export it again in full colour."
        )


def _check_field(pixels: np.ndarray) -> None:
    aspect = field_aspect(pixels) or 1
    if (stretch := max(aspect, 1 / aspect)) > _MOST_SQUASHED:
        shape = "tall as wide" if aspect > 1 else "wide as tall"
        raise Refused(
            f"The picture is squashed: its round field is {stretch:.2f} times as {shape}. "
            "Export it again in its own proportions."
        )


def _is_dark_spot(pixels: np.ndarray, outlines: Outlines) -> bool:
    """The segmenter can take the fovea for a disc, but no disc is darker than its surround."""
    view = Frame.on_disc(outlines.disc, 32, 0.5).cut(pixels).sum(axis=-1)
    distance = np.hypot(*np.indices(view.shape) - 15.5)
    return bool(view[distance < 6].mean() < 0.9 * np.median(view[distance > 12]))


def _is_washed_out(crop: np.ndarray, disc: np.ndarray) -> bool:
    """Many cameras clip the disc's red. Scores move once its green is lost too."""
    inside = cv2.fillPoly(
        np.zeros(crop.shape[:2], np.uint8), [np.rint(disc).astype(np.int32)], (1,)
    )
    red, green, _ = (crop[inside > 0] >= (250, 245, 245)).mean(axis=0)
    return bool(green > (0.05 if red > 0.9 else 0.3))


def _has_one_hue(picture: np.ndarray) -> bool:
    """In colour, vessels and rim differ in hue. In a tinted grey picture all colours lie on a line."""
    colours = cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    colours = colours[largest_channel(colours) < 250].astype(float)
    if len(colours) < 400:
        return False
    along, across, _ = np.linalg.svd(colours - colours.mean(axis=0), compute_uv=False)
    return bool(across < 0.055 * along)


def _is_drawn_on(crop: np.ndarray) -> bool:
    """Look for what no retina has: thin white or black lines, and blue or green."""
    red, green, blue = cv2.split(crop)
    thin = np.ones((5, 5))
    is_white = cv2.morphologyEx(blue, cv2.MORPH_TOPHAT, thin) > 60
    is_black = cv2.morphologyEx(red, cv2.MORPH_BLACKHAT, thin) > 80
    is_cold = cv2.subtract(cv2.max(green, blue), red) > 50
    return bool((is_white | is_black | is_cold).mean() > 0.004)


def _has_highlighter(pixels: np.ndarray) -> bool:
    """Look for the pink with which this product outlines a map's strongest area."""
    red, green, blue = lit_colours(pixels).T
    return bool(np.mean((red > 230) & (green < 110) & (blue > 200)) > 0.001)


def _is_squashed_crop(pixels: np.ndarray, outlines: Outlines) -> bool:
    """A crop has no round field to go by, so its disc's shape must tell."""
    width, height = np.ptp(outlines.disc, axis=0)
    stretches = height / width / _USUAL_DISC_ASPECT, pixels.shape[0] / pixels.shape[1]
    is_stretched = min(stretches) > 1.22 or max(stretches) < 1 / 1.22
    return bool(is_stretched and outlines.diameter > min(pixels.shape[:2]) / 2)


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


def looks_like_retina(pixels: np.ndarray) -> bool:
    """Reddish nearly everywhere, and smooth: this is no proof, but chooses a refusal's words."""
    red, green, blue = lit_colours(pixels).T.astype(float)
    shown = field_frame(pixels, 128).cut(pixels)[32:-32, 32:-32, 0]
    roughness = np.abs(cv2.Laplacian(shown, cv2.CV_32F)).mean() / (shown.mean() + 1)
    return bool(np.mean((red > green) & (red > 1.2 * blue)) > 0.85 and roughness < 0.06)
