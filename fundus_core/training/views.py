"""Training pictures for the disc finder and the segmenter, with their targets."""

from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.datasets import load_sample_images

from fundus_core.anatomy.finder import CLOSE_SPAN, SIZE
from fundus_core.anatomy.outlines import Outlines
from fundus_core.photos.photograph import Side
from fundus_core.training.augmentation import Camera, Pose, warp

_CAMERA = Camera(1.3, 1.35, 1.25, 1.45, 1.5, shading=1.2, blur=1.8, noise=4)
_CLOSE_POSE = Pose(rotation=20, shift=0.05, zoom=1.18, stretch=1.06)
_LOOSE_POSE = Pose(rotation=20, shift=0.15, zoom=1.45, stretch=1.06)
_WIDE_POSE = Pose(rotation=20, shift=0.02, zoom=1.0, stretch=1.05)
_SCENES = load_sample_images().images


@dataclass(frozen=True, eq=False)
class Example:
    """A reduced photograph at halving sizes, with outlines on the largest."""

    pyramid: list[np.ndarray]
    outlines: Outlines
    side: Side | None
    dataset: str

    @classmethod
    def of(
        cls, pixels: np.ndarray, outlines: Outlines, side: Side | None, dataset: str
    ) -> "Example":
        scale = min(1, 1024 / max(pixels.shape), 170 / outlines.diameter)
        pyramid = [_reduce(pixels, scale)]
        for _ in range(3):
            pyramid.append(_reduce(pyramid[-1], 0.5))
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


def wide_view(rng: np.random.Generator, example: Example) -> View:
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
    picture, masks = example.render(matrix, border), _masks(example.outlines, matrix)
    if example.is_whole_field and rng.random() < 0.6:
        picture = _with_artefacts(rng, picture, masks[..., 0])
    return View(_CAMERA.apply(rng, picture), masks, (1, 0), (1, 0, 0, 0))


def close_view(rng: np.random.Generator, example: Example) -> View:
    outlines = example.outlines
    pose = _LOOSE_POSE if rng.random() < 0.2 else _CLOSE_POSE
    matrix = pose.draw(rng, outlines.center, outlines.diameter / CLOSE_SPAN, SIZE)
    picture, masks = example.render(matrix, cv2.BORDER_REPLICATE), _masks(outlines, matrix)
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


def discless_view(rng: np.random.Generator, whole_fields: list[Example], close: bool) -> View:
    """Retina away from the disc, or no eye at all."""
    picture = _away_from_disc(rng, whole_fields, close) if rng.random() < 0.55 else None
    if picture is None:
        picture = _scene(rng) if rng.random() < 0.4 else _shapes(rng)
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
        if not _masks(example.outlines, matrix).any():
            picture = example.render(matrix, cv2.BORDER_REPLICATE)
            return _with_artefacts(rng, picture, np.zeros((SIZE, SIZE), np.float32))
    return None


def _with_artefacts(rng: np.random.Generator, picture: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """Reflections, shadows and haze, and a disc that is no brighter than the retina."""
    image = picture.astype(np.float32)
    if rng.random() < 0.5:
        image *= 1 - rng.uniform(0, 0.45) * cv2.GaussianBlur(disc, (0, 0), 2)[..., None]
    lit = picture[..., :1] > 8
    axis = np.arange(SIZE, dtype=np.float32)
    for _ in range(rng.integers(4)):
        radius = float(np.exp(rng.uniform(np.log(3), np.log(70))))
        across, down = ((axis - float(at)) ** 2 / radius**2 for at in rng.uniform(0, SIZE, 2))
        spot = np.exp(-((across + down[:, None]) ** int(rng.integers(1, 4))))[..., None] * lit
        shade = rng.uniform(130, 255) * rng.uniform([0.9, 0.6, 0.3], 1) * (rng.random() < 0.65)
        image += float(rng.uniform(0.2, 0.7)) * spot * (shade.astype(np.float32) - image)
    return image.clip(0, 255).astype(np.uint8)


def _scene(rng: np.random.Generator) -> np.ndarray:
    scene = _SCENES[rng.integers(len(_SCENES))]
    center = rng.uniform(0.2, 0.8, 2) * scene.shape[1::-1]
    matrix = Pose(180, 0, 2).draw(rng, center, 250, SIZE)
    picture = warp(scene, matrix, SIZE, cv2.BORDER_REFLECT)
    return np.ascontiguousarray(picture[..., rng.permutation(3)]) if rng.random() < 0.4 else picture


def _shapes(rng: np.random.Generator) -> np.ndarray:
    """Ellipses and strokes, often in a fundus's colours, with a bright round one in the middle."""
    tint = np.array([1, 0.55, 0.3]) if rng.random() < 0.6 else np.ones(3)
    cells = rng.integers(2, 40)
    clouds = (rng.uniform(60, 60 + rng.uniform(5, 190), (cells, cells, 1)) * tint).astype(np.uint8)
    picture = cv2.resize(clouds, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    count = int(np.exp(rng.uniform(0, 4.5)))
    for remaining in range(count, 0, -1):
        center, axes = rng.integers(0, SIZE, 2), np.exp(rng.uniform(0.5, 4.2, 2))
        colour = rng.uniform(0, 255) * tint * rng.uniform(0.6, 1, 3)
        if remaining <= 2 and rng.random() < 0.6:
            center = rng.integers(SIZE // 2 - 10, SIZE // 2 + 10, 2)
            axes = rng.uniform(5, 35) * remaining * rng.uniform(0.9, 1.1, 2)
            colour = 255 * np.sqrt(tint) * rng.uniform(0.7, 1, 3)
        box = (center.tolist(), (2 * axes).tolist(), rng.uniform(0, 180))
        cv2.ellipse(picture, box, colour.tolist(), int(rng.choice([-1, -1, -1, 2])), cv2.LINE_AA)
    return picture


def _masks(outlines: Outlines, matrix: np.ndarray) -> np.ndarray:
    # OpenCV fills every pixel that an edge touches, so draw large and reduce.
    canvas = np.zeros((2, 4 * SIZE, 4 * SIZE), np.uint8)
    for layer, line in zip(canvas, (outlines.disc, outlines.cup), strict=True):
        if line is not None:
            placed = 4 * (line @ matrix[:, :2].T + matrix[:, 2]) + 1.5
            cv2.fillPoly(layer, [np.rint(placed).astype(np.int32)], 255)
    return np.dstack([_reduce(layer, 0.25) for layer in canvas]).astype(np.float32) / 255


def _reduce(pixels: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
