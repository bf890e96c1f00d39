"""Thin or restore the neuroretinal rim in a photograph, or make a sham edit of the same size.

The disc is split into two layers. The smooth colour of the tissue is stretched along rays from the
cup's centre, and kept pale up to the cup's new edge. The vessels and the fine texture move part of
the way with it, as a whole across each vessel's width, so that no vessel swells or narrows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines, centroid, reach, resample
from fundus_core.anatomy.sectors import SECTORS, Scheme, directions
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import Side

ALL = "all"
PLACES = (ALL, *SECTORS)
Shares = Mapping[str, float]

_MOST = 0.98  # a trace of rim or cup always stays, so that both keep an outline
_DEGREES = np.arange(360)
_RAYS = np.column_stack([np.cos(np.radians(_DEGREES)), np.sin(np.radians(_DEGREES))])
_BROADER = 21  # degrees added to a sector, so that most of it gets its whole share
_FLANK = np.hanning(57) / np.hanning(57).sum()  # a sector's edit fades over this many degrees
_SHAM_SPREAD = 30  # degrees; a narrower twist would fold the picture
_DARK = 16  # added before colours are divided, since a channel may be black

# The movement is worked out on a small square, and these lengths are in its pixels.
_SIZE, _SPAN = 144, 0.9
_WIDEST_VESSEL = 25
_VESSEL_REACH = 6
_CUP_EDGE = 3.5

# Chosen on RIM-ONE DL training eyes, by their look and by what the segmenter measures.
_FOLLOW_OUTWARDS, _FOLLOW_INWARDS = 0.3, 0.7  # the part of the tissue's way that vessels go
_PALLOR = np.array([1.35, 1.1, 0.7])  # a cup's colour, in units of the rim's brightest channel
_LEAST_PALLOR = 0.55  # how far a new cup's colour is from the rim's towards that
_BRIGHTEST = 230  # a brighter rim counts as this bright, or its cup would burn out
_OPACITY = 0.45  # how much of a change in the tissue's colour a vessel hides


@dataclass(frozen=True, eq=False)
class Rays:
    """The distances from the cup's centre to the cup's and the disc's edge, at each degree."""

    origin: np.ndarray
    cup: np.ndarray
    disc: np.ndarray

    @classmethod
    def of(cls, outlines: Outlines) -> Rays:
        assert outlines.cup is not None
        origin = centroid(outlines.cup)
        disc = np.maximum(reach(outlines.disc, origin, _RAYS), 1e-3)
        return cls(origin, np.clip(reach(outlines.cup, origin, _RAYS), disc / 200, disc), disc)

    def points(self, distances: np.ndarray) -> np.ndarray:
        return self.origin + _RAYS * distances[:, None]

    def edited_cup(self, shares: np.ndarray) -> np.ndarray:
        """Move the cup's edge. A notch joins the cup along tangents, as the tip of an egg does."""
        even = self._moved(np.minimum(shares, max(shares.min(), 0)))
        notched = self._moved(shares)
        widening = self._hull(notched) - self._hull(even)
        cup = even + np.maximum(notched - even, widening)
        return np.minimum(cup, self._moved(np.full_like(shares, _MOST)))

    def _moved(self, shares: np.ndarray) -> np.ndarray:
        return self.cup + shares * np.where(shares > 0, self.disc - self.cup, self.cup)

    def _hull(self, distances: np.ndarray) -> np.ndarray:
        corners = cv2.convexHull((_RAYS * distances[:, None]).astype(np.float32))[:, 0]
        return reach(corners.astype(float), np.zeros(2), _RAYS)


def ray_shares(outlines: Outlines, side: Side | None, scheme: Scheme, thin: Shares) -> np.ndarray:
    """Give each ray its share: that of the sector in which it ends, added to the all-round one."""
    shares = np.full(len(_RAYS), float(thin.get(ALL, 0)))
    if side:
        rays = Rays.of(outlines)
        temporal, up = (
            directions(np.array([0, 90]), side) @ (rays.points(rays.disc) - outlines.center).T
        )
        sectors = scheme.sector_index(np.degrees(np.arctan2(up, temporal)))
        own = np.array([thin.get(sector, 0) for sector in SECTORS])[sectors]
        shares += ndimage.maximum_filter1d(own.clip(min=0), _BROADER, mode="wrap")
        shares += ndimage.minimum_filter1d(own.clip(max=0), _BROADER, mode="wrap")
    return ndimage.convolve1d(shares.clip(-_MOST, _MOST), _FLANK, mode="wrap")


def edited_outlines(outlines: Outlines, shares: np.ndarray) -> Outlines:
    """Move the cup's outline by each ray's share."""
    rays = Rays.of(outlines)
    return replace(outlines, cup=resample(rays.points(rays.edited_cup(shares))))


def edit_rim(
    pixels: np.ndarray, outlines: Outlines, shares: np.ndarray, *, sham: bool = False
) -> np.ndarray:
    """Give a copy of the picture in which the cup's edge has moved by each ray's share.

    A positive share takes that part of the rim's width away, and a negative one gives that part of
    the cup's radius back. With `sham`, the tissue moves as far, but along the cup's edge.
    """
    return _painted(pixels, outlines.disc, *movement(pixels, outlines, shares, sham=sham))


def movement(
    pixels: np.ndarray, outlines: Outlines, shares: np.ndarray, *, sham: bool = False
) -> tuple[Frame, np.ndarray, np.ndarray]:
    """Give a small square on the disc, where each of its pixels comes from, and its change of colour."""
    frame = Frame.at(
        (outlines.disc.min(axis=0) + outlines.disc.max(axis=0)) / 2,
        outlines.diameter / _SPAN,
        _SIZE,
    )
    grid = _Grid(Rays.of(frame.place(outlines)), shares)
    tissue, vessels = _layers(frame.cut(pixels))
    shift = grid.twist() if sham else grid.stretch()
    follow = np.where(grid.new < grid.cup, _FOLLOW_INWARDS, _FOLLOW_OUTWARDS).astype(np.float32)
    vessel_shift = _rigid_across(vessels, follow[..., None] * shift * grid.inside(22))
    vessel_shift *= grid.inside(10)
    colours = _moved(tissue, shift)
    if not sham:
        colours = grid.repainted(colours, tissue)
    gain = colours / _moved(tissue, vessel_shift)
    clear = 1 - _OPACITY * np.tanh(_moved(vessels, vessel_shift) / 0.2) ** 2
    gain = 1 + (_blurred(gain, 1) - 1) * grid.inside(6) * clear[..., None]
    return frame, vessel_shift, gain


class _Grid:
    """The small square in polar coordinates. A shift says where each pixel is fetched from."""

    def __init__(self, rays: Rays, shares: np.ndarray) -> None:
        self.rays, self.new_cup = rays, rays.edited_cup(shares)
        self.offset = np.dstack(np.meshgrid(range(_SIZE), range(_SIZE))) - rays.origin
        self.radius = np.maximum(np.hypot(*self.offset.transpose(2, 0, 1)), 1e-6)
        self.angle = np.degrees(np.arctan2(self.offset[..., 1], self.offset[..., 0]))
        self.cup, self.new, self.disc = (
            _at(self.angle, each) for each in (rays.cup, self.new_cup, rays.disc)
        )

    def inside(self, margin: float) -> np.ndarray:
        """Rise smoothly from 0 at the disc's edge to 1 at `margin` within it."""
        depth = ((self.disc - self.radius) / margin).clip(0, 1)
        return (depth * depth * (3 - 2 * depth)).astype(np.float32)[..., None]

    def stretch(self) -> np.ndarray:
        source = _carried(self.radius, self.new, self.disc, self.cup, self.disc)
        return (self.offset * (source / self.radius - 1)[..., None]).astype(np.float32)

    def twist(self) -> np.ndarray:
        """Slide the tissue along the cup's edge, by the same mean distance as `stretch` moves it."""
        moved = np.abs(self.new_cup - self.rays.cup)
        spread = _at(self.angle, ndimage.gaussian_filter1d(moved, _SHAM_SPREAD, mode="wrap"))
        turn = spread * np.cos(np.pi / 2 * np.minimum(self.radius / self.disc, 1) ** 2) ** 2
        wanted = _length(self.stretch())
        turn *= wanted / max((turn * self.radius).mean(), 1e-9)
        for _ in range(3):  # an arc is longer than the distance that it covers
            shift = self._turned(turn)
            turn *= min(wanted / max(_length(shift), 1e-9), 1.2)
        return shift

    def _turned(self, turn: np.ndarray) -> np.ndarray:
        angle = np.radians(self.angle) + turn
        cup, disc = (_at(np.degrees(angle), each) for each in (self.rays.cup, self.rays.disc))
        radius = _carried(self.radius, self.cup, self.disc, cup, disc)
        source = np.dstack([radius * np.cos(angle), radius * np.sin(angle)])
        return (source - self.offset).astype(np.float32)

    def repainted(self, stretched: np.ndarray, tissue: np.ndarray) -> np.ndarray:
        """Make the cup pale up to its new edge and the rim pink beyond it, as stretching may not."""
        change = (self.new - self.cup) / self.disc
        moved = np.tanh(np.abs(change) / 0.3)
        in_cup = 0.5 + 0.5 * np.tanh((self.new - self.radius) / _CUP_EDGE)
        is_cup = self.radius <= np.maximum(self.cup, 1)
        is_rim = ~is_cup & (self.radius < self.disc)
        rim = np.median(tissue[is_rim if is_rim.any() else is_cup], axis=0)
        least = rim + _LEAST_PALLOR * (min(rim.max(), _BRIGHTEST) * _PALLOR - rim)
        pale = np.maximum(np.percentile(tissue[is_cup], 70, axis=0), least)
        grown = moved * (change > 0)
        central = 1 - np.minimum(self.radius / self.new, 1) ** 2
        grown += 0.7 * central * (grown.max() - grown)  # a notch's pallor joins the cup's
        paler = (0.8 * grown * in_cup)[..., None] * np.maximum(pale - stretched, 0)
        near = np.exp(-((np.maximum(self.radius - self.new, 0) / (0.4 * self.disc)) ** 2))
        pinker = (moved * (1 - in_cup) * near)[..., None] * np.maximum(stretched - rim, 0)
        return (stretched + paler - pinker).astype(np.float32)


def _at(degrees: np.ndarray, by_ray: np.ndarray) -> np.ndarray:
    return np.interp(degrees % 360, np.arange(361), np.r_[by_ray, by_ray[0]])


def _carried(
    radius: np.ndarray, cup: np.ndarray, disc: np.ndarray, to_cup: np.ndarray, to_disc: np.ndarray
) -> np.ndarray:
    """Give the radius that lies as far through the other cup, or through the other rim."""
    through_rim = (radius - cup) / np.maximum(disc - cup, 1e-6)
    within = np.where(
        radius < cup, radius * to_cup / cup, to_cup + through_rim * (to_disc - to_cup)
    )
    return np.where(radius < disc, within, radius)


def _length(shift: np.ndarray) -> float:
    return float(np.hypot(shift[..., 0], shift[..., 1]).mean())


def _layers(square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the tissue's colour with the vessels filled in, and how much each pixel is a vessel."""
    colours = square.astype(np.float32) + _DARK
    green = _blurred(colours[..., 1], 0.7)
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDEST_VESSEL,) * 2)
    vessels = 1 - green / cv2.morphologyEx(green, cv2.MORPH_CLOSE, disk)
    clear = np.exp(-((cv2.dilate(vessels, np.ones((3, 3))) / 0.07) ** 2)) + 1e-4
    return _weighted_mean(colours, clear, {1.5: 1, 4: 0.1, 10: 0.01}), vessels.clip(0)


def _rigid_across(vessels: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Give each pixel the mean shift of the vessels near it, which is even across each vessel."""
    for _ in range(2):
        shift = _weighted_mean(shift, _moved(vessels, shift) ** 2 + 1e-5, {_VESSEL_REACH: 1})
    return shift


def _weighted_mean(
    values: np.ndarray, weights: np.ndarray, scales: dict[float, float]
) -> np.ndarray:
    """Average each pixel's neighbours, at Gaussian scales that count as much as `scales` says."""
    stack = np.dstack([values * weights[..., None], weights])
    sums = np.sum([share * _blurred(stack, sigma) for sigma, share in scales.items()], axis=0)
    return sums[..., :-1] / sums[..., -1:]


def _blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def _moved(values: np.ndarray, shift: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    flags = method | cv2.WARP_RELATIVE_MAP
    return cv2.remap(values, shift, None, flags, borderMode=cv2.BORDER_REPLICATE)


def _painted(
    pixels: np.ndarray, disc: np.ndarray, frame: Frame, shift: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    """Apply the small square's shift and gain to the picture's own pixels, inside the disc only."""
    side = frame.side
    shift, gain = (cv2.resize(x, (side, side)) for x in (shift * (side / _SIZE), gain))
    square = _moved(replace(frame, size=side).cut(pixels), shift, cv2.INTER_CUBIC)
    square = cv2.add(
        cv2.multiply(square.astype(np.float32) + _DARK, gain), (-_DARK,) * 3 + (0,), dtype=cv2.CV_8U
    )
    corners = np.rint((disc - [frame.left, frame.top]) * 16).astype(np.int32)
    inside = cv2.fillPoly(np.zeros((side, side), np.uint8), [corners], (1,), shift=4)
    inside = cv2.erode(inside, np.ones((3, 3)))  # fillPoly takes the pixels that the line touches
    edited = pixels.copy()
    left, top = max(frame.left, 0), max(frame.top, 0)
    window = edited[top : frame.top + side, left : frame.left + side]
    seen = Panel(left - frame.left, top - frame.top, window.shape[1], window.shape[0])
    np.copyto(window, seen.of(square), where=seen.of(inside)[..., None] > 0)
    return edited
