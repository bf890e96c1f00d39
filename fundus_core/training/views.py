"""Training pictures for the disc finder and the segmenter, with their targets."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fundus_core.anatomy.finder import CLOSE_SPAN, SIZE
from fundus_core.anatomy.outlines import Outlines
from fundus_core.photos.photograph import Side
from fundus_core.training.augmentation import Camera, Pose, reduce, warp, warped_masks
from fundus_core.training.painted import scene, shapes, with_artefacts, with_atrophy, with_fovea

_CAMERA = Camera(1.3, 1.35, 1.25, 1.45, 1.5, shading=1.2, blur=1.8, noise=4)
_CLOSE_POSE = Pose(rotation=20, shift=0.05, zoom=1.18, stretch=1.06)
_LOOSE_POSE = Pose(rotation=20, shift=0.15, zoom=1.45, stretch=1.06)
_WIDE_POSE = Pose(rotation=20, shift=0.02, zoom=1.0, stretch=1.05)


@dataclass(frozen=True, eq=False)
class Example:
    """A reduced photograph at halving sizes, with outlines on the largest."""

    pyramid: list[np.ndarray]
    outlines: Outlines
    side: Side | None
    dataset: str

    @classmethod
    def of(cls, pixels: np.ndarray, outlines: Outlines, side: Side | None, dataset: str) -> Example:
        scale = min(1, 1024 / max(pixels.shape), 170 / outlines.diameter)
        pyramid = [reduce(pixels, scale)]
        for _ in range(3):
            pyramid.append(reduce(pyramid[-1], 0.5))
        disc = (outlines.disc + 0.5) * scale - 0.5
        cup = None if outlines.cup is None else (outlines.cup + 0.5) * scale - 0.5
        return cls(pyramid, Outlines(disc, cup, outlines.source), side, dataset)

    @property
    def extent(self) -> np.ndarray:
        return np.array(self.pyramid[0].shape[1::-1], float)

    @property
    def is_whole_field(self) -> bool:
        return bool(self.outlines.diameter < 0.3 * self.extent.min())

    def render(self, matrix: np.ndarray, border: int) -> np.ndarray:
        shrink = 1 / np.sqrt(abs(np.linalg.det(matrix[:, :2])))
        level = int(np.clip(np.log2(shrink) + 0.3, 0, len(self.pyramid) - 1))
        step = 2**level
        from_level = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]])
        return warp(self.pyramid[level], matrix @ from_level, SIZE, border)


@dataclass(frozen=True, eq=False)
class View:
    """`masks` holds disc and cup, `facts` (a disc, a right eye); `known` weighs those four."""

    picture: np.ndarray
    masks: np.ndarray
    facts: tuple[float, float]
    known: tuple[float, float, float, float]


def wide_view(rng: np.random.Generator, example: Example, lookalikes: float = 0) -> View:
    """The photograph at any framing, from smaller than the picture to a tight crop."""
    whole, width = example.extent.max(), example.outlines.diameter
    if rng.random() < 0.65:
        side = whole * rng.uniform(0.9, 1.5 if rng.random() < 0.4 else 1.05)
    else:
        side = np.exp(rng.uniform(np.log(1.03 * width), np.log(max(whole, 1.04 * width))))
    slack = np.maximum(example.extent - side, 0) / 2
    wanted = example.outlines.center + rng.uniform(-0.5, 0.5, 2) * max(side - width, 0)
    center = np.clip(wanted, example.extent / 2 - slack, example.extent / 2 + slack)
    matrix = _WIDE_POSE.draw(rng, center, side, SIZE)
    # Rotation must not give a crop black corners, which real crops lack.
    border = cv2.BORDER_CONSTANT if side > 1.05 * whole else cv2.BORDER_REPLICATE
    picture, masks = example.render(matrix, border), warped_masks(example.outlines, matrix, SIZE)
    if lookalikes and rng.random() < lookalikes:
        picture = with_atrophy(rng, picture, masks[..., 0])
    if lookalikes and example.is_whole_field and rng.random() < 2 * lookalikes:
        disc, spot = matrix @ [*example.outlines.center, 1], rng.uniform(0.15, 0.85, 2) * SIZE
        if math.dist(disc, spot) > 1.5 * (seen := width * SIZE / side):
            picture = with_fovea(rng, picture, spot, seen * rng.uniform(0.15, 0.5))
    if example.is_whole_field and rng.random() < 0.6:
        picture = with_artefacts(rng, picture, masks[..., 0])
    return View(_CAMERA.apply(rng, picture), masks, (1, 0), (1, 0, 0, 0))


def close_view(rng: np.random.Generator, example: Example, lookalikes: float = 0) -> View:
    outlines = example.outlines
    pose = _LOOSE_POSE if rng.random() < 0.2 else _CLOSE_POSE
    matrix = pose.draw(rng, outlines.center, outlines.diameter / CLOSE_SPAN, SIZE)
    picture, masks = (
        example.render(matrix, cv2.BORDER_REPLICATE),
        warped_masks(outlines, matrix, SIZE),
    )
    if lookalikes and rng.random() < lookalikes:
        picture = with_atrophy(rng, picture, masks[..., 0])
    if rng.random() < 0.2:  # as if the photograph had been cropped tightly
        left, top, width, height = cv2.boundingRect((masks[..., 0] > 0).astype(np.uint8))
        free = np.array([top, SIZE - top - height, left, SIZE - left - width])
        above, below, before, after = (free * rng.random(4)).astype(int)
        kept = picture[above : SIZE - below, before : SIZE - after]
        picture = cv2.copyMakeBorder(kept, above, below, before, after, cv2.BORDER_REPLICATE)
    mirrored = np.linalg.det(matrix[:, :2]) < 0
    drawn = outlines.source != "model"
    return View(
        _CAMERA.apply(rng, picture),
        masks,
        (1, float((example.side == "OD") != mirrored)),
        (1 if drawn else 0.3, drawn and outlines.cup is not None, 1, example.side is not None),
    )


def discless_view(
    rng: np.random.Generator, whole_fields: list[Example], close: bool, lookalikes: float
) -> View:
    """Retina away from the disc, or no eye at all."""
    picture = _away_from_disc(rng, whole_fields, close) if rng.random() < 0.55 else None
    if picture is None:
        picture = scene(rng) if rng.random() < 0.4 else shapes(rng)
    elif lookalikes and rng.random() < 2.5 * lookalikes:
        slack, radii = (0.06, (0.12, 0.35)) if close else (0.35, (0.025, 0.15))
        spot = SIZE * (0.5 + rng.uniform(-slack, slack, 2))
        picture = with_fovea(rng, picture, spot, SIZE * rng.uniform(*radii))
    masks = np.zeros((SIZE, SIZE, 2), np.float32)
    return View(_CAMERA.apply(rng, picture), masks, (0, 0), (0 if close else 1, 0, 1, 0))


def _away_from_disc(
    rng: np.random.Generator, whole_fields: list[Example], close: bool
) -> np.ndarray | None:
    for _ in range(20 if whole_fields else 0):
        example = whole_fields[rng.integers(len(whole_fields))]
        side = example.outlines.diameter * rng.uniform(*((0.8, 3) if close else (1.5, 5)))
        places = rng.uniform(0.08, 0.92, (8, 2)) * example.extent
        # The brightest of a few places is the likeliest to be mistaken for a disc.
        center = max(places, key=lambda p: example.pyramid[0][int(p[1]), int(p[0]), 1])
        center = center if rng.random() < 0.5 else places[0]
        matrix = _WIDE_POSE.draw(rng, center, side, SIZE)
        if not warped_masks(example.outlines, matrix, SIZE).any():
            picture = example.render(matrix, cv2.BORDER_REPLICATE)
            return with_artefacts(rng, picture, np.zeros((SIZE, SIZE), np.float32))
    return None
