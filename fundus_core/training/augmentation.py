"""Random changes of pose, and of the camera that took the picture."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from fundus_core.anatomy.outlines import Outlines


@dataclass(frozen=True)
class Pose:
    """The largest rotation in degrees, shift as a share of the side, and zoom and stretch factors."""

    rotation: float
    shift: float
    zoom: float
    stretch: float = 1.0

    def draw(
        self, rng: np.random.Generator, center: np.ndarray, side: float, size: int
    ) -> np.ndarray:
        """A 2 x 3 matrix that takes about `side` pixels round `center` to `size`, maybe mirrored."""
        angle = np.radians(rng.uniform(-self.rotation, self.rotation))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        stretch = _factor(rng, self.stretch)
        scale = size / side * _factor(rng, self.zoom)
        linear = scale * np.diag([rng.choice([-1, 1]) * stretch, 1 / stretch]) @ turn
        middle = (size - 1) / 2 + size * rng.uniform(-self.shift, self.shift, 2)
        return np.column_stack([linear, middle - linear @ center])


@dataclass(frozen=True)
class Camera:
    """The largest factors of exposure, colour and contrast, and of blur and noise on the output."""

    brightness: float
    contrast: float
    colour: float
    gamma: float
    saturation: float
    shading: float
    blur: float
    noise: float

    def apply(self, rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
        size = len(pixels)
        levels = np.linspace(0, 1, 256)[:, None] ** _factor(rng, self.gamma)
        gain = _factor(rng, self.brightness) * self.colour ** rng.uniform(-1, 1, 3)
        image = cv2.LUT(pixels, (255 * levels * gain).astype(np.float32)[None])

        saturation, contrast = _factor(rng, self.saturation), _factor(rng, self.contrast)
        mix = saturation * np.eye(3) + (1 - saturation) / 3
        offset = (1 - contrast) * mix @ cv2.mean(image)[:3]
        image = cv2.transform(image, np.column_stack([contrast * mix, offset]))

        light = (self.shading ** rng.uniform(-1, 1, (3, 3, 1))).astype(np.float32)
        image = image * cv2.resize(light, (size, size), interpolation=cv2.INTER_CUBIC)[..., None]
        if (focus := rng.uniform(-self.blur, self.blur)) > 0.3:
            image = cv2.GaussianBlur(image, (0, 0), focus)
        elif focus < -0.7 * self.blur:
            image = 2 * image - cv2.GaussianBlur(image, (0, 0), 1.5)
        if (noise := rng.uniform(-self.noise, self.noise)) > 0:
            image += noise * rng.standard_normal(image.shape, np.float32)
        return np.clip(image + 0.5, 0, 255).astype(np.uint8)


def resaved(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """The same picture after lossy saving, or with a palette, and cropped a pixel or two off."""
    size = len(pixels)
    middle = np.full(2, (size - 1) / 2)
    scale = _factor(rng, 1.015)
    nudge = np.column_stack([scale * np.eye(2), (1 - scale) * middle + rng.uniform(-1.5, 1.5, 2)])
    image = Image.fromarray(
        cv2.warpAffine(pixels, nudge, (size, size), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    )
    if rng.random() < 0.5:
        saved = io.BytesIO()
        image.save(
            saved, str(rng.choice(["JPEG", "JPEG", "WEBP"])), quality=int(rng.integers(75, 97))
        )
        return np.asarray(Image.open(saved))
    palette = image.quantize(
        int(2 ** rng.uniform(4.5, 8)), Image.Quantize(int(rng.choice([0, 0, 2])))
    )
    if rng.random() < 0.3:
        palette = image.quantize(palette=palette)  # dithered
    return np.asarray(palette.convert("RGB"))


def warp(
    pixels: np.ndarray, matrix: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    return cv2.warpAffine(pixels, matrix, (size, size), flags=cv2.INTER_LINEAR, borderMode=border)


def warped_masks(outlines: Outlines, matrix: np.ndarray, size: int) -> np.ndarray:
    """The share of each pixel that the disc and the cup cover: (size, size, 2)."""
    # OpenCV fills every pixel that an edge touches, so draw large and reduce.
    canvas = np.zeros((2, 4 * size, 4 * size), np.uint8)
    for layer, line in zip(canvas, (outlines.disc, outlines.cup), strict=True):
        if line is not None:
            placed = 4 * (line @ matrix[:, :2].T + matrix[:, 2]) + 1.5
            cv2.fillPoly(layer, [np.rint(placed).astype(np.int32)], 255)
    return np.dstack([reduce(layer, 0.25) for layer in canvas]).astype(np.float32) / 255


def reduce(pixels: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _factor(rng: np.random.Generator, largest: float) -> float:
    return float(largest ** rng.uniform(-1, 1))
