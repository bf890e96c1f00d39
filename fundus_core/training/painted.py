"""What is painted into training pictures: faults, lookalikes of a disc, and pictures that show no eye."""

import cv2
import numpy as np
from sklearn.datasets import load_sample_images

from fundus_core.anatomy.finder import SIZE
from fundus_core.training.augmentation import Pose, warp

_SCENES = load_sample_images().images


def with_atrophy(rng: np.random.Generator, picture: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """A pale, mottled patch round the disc, as in high myopia. Vessels still cross it."""
    moments = cv2.moments(disc)
    if moments["m00"] < 20:
        return picture
    radius = np.sqrt(moments["m00"] / np.pi)
    reach = radius * np.exp(rng.uniform(0.1, 1.35))
    center = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    center += rng.uniform(-0.7, 0.7, 2) * (reach - 0.7 * radius)

    def mottle(grain: float) -> np.ndarray:
        cells = int(np.clip(SIZE / grain, 2, SIZE))
        noise = rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(noise, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)

    y, x = np.ogrid[:SIZE, :SIZE]
    inside = 1 - np.hypot(x - center[0], y - center[1]) / reach + 0.1 * mottle(reach / 2)
    patch = np.clip(inside * rng.uniform(6, 30), 0, 1) * (picture[..., 0] > 8)
    patch *= 1 - rng.uniform(0.6, 1) * cv2.GaussianBlur(disc, (0, 0), radius / 25 + 0.3)
    patch *= np.clip(1 + rng.uniform(0.05, 0.25) * mottle(radius / rng.uniform(1, 5)), 0, 1.3)

    image = picture.astype(np.float32)
    around = np.average(image, (0, 1), patch + 1e-6)
    sclera = np.average(image, (0, 1), disc)[0] * rng.uniform(0.9, 1.2)
    sclera *= np.array([1, 0.62, 0.38]) + rng.uniform(0, 1) * np.array([0, 0.26, 0.3])
    pale = sclera * (image / (around + 1)) ** rng.uniform(0.4, 0.9)
    pigment = np.exp(-((inside * 20) ** 2)) * mottle(radius / 3).clip(0, 1) * (1 - disc)
    image = (image + patch[..., None] * (pale - image)) * (
        1 - rng.uniform(0, 0.5) * pigment[..., None]
    )
    return image.clip(0, 255).astype(np.uint8)


def with_fovea(
    rng: np.random.Generator, picture: np.ndarray, center: np.ndarray, radius: float
) -> np.ndarray:
    """A young eye's macula: a dark round spot within a paler ring, and no disc."""
    y, x = np.ogrid[:SIZE, :SIZE]
    distance = np.hypot(x - center[0], (y - center[1]) * rng.uniform(0.85, 1.2)) / radius
    core = np.exp(-(distance ** rng.uniform(2, 6))) * rng.uniform(0, 0.3)
    shade = np.exp(-((distance / rng.uniform(1, 2.5)) ** 2)) * rng.uniform(0.08, 0.35)
    ring = np.exp(-((distance - rng.uniform(2, 4)) ** 2)) * rng.uniform(0, 0.12)
    change = (ring - core - shade)[..., None] * [rng.uniform(0.4, 1), 1, rng.uniform(0.7, 1.3)]
    return (picture * (1 + change)).clip(0, 255).astype(np.uint8)


def with_artefacts(rng: np.random.Generator, picture: np.ndarray, disc: np.ndarray) -> np.ndarray:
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


def scene(rng: np.random.Generator) -> np.ndarray:
    scene = _SCENES[rng.integers(len(_SCENES))]
    center = rng.uniform(0.2, 0.8, 2) * scene.shape[1::-1]
    matrix = Pose(180, 0, 2).draw(rng, center, 250, SIZE)
    picture = warp(scene, matrix, SIZE, cv2.BORDER_REFLECT)
    return np.ascontiguousarray(picture[..., rng.permutation(3)]) if rng.random() < 0.4 else picture


def shapes(rng: np.random.Generator) -> np.ndarray:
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
