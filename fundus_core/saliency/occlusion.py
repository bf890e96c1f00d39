"""Occlusion (Zeiler and Fergus 2014)."""

from collections.abc import Iterator

import numpy as np

from fundus_core.backends.protocol import Classifier
from fundus_core.saliency.step import Step, batches, plain_image


def occlusion(
    network: Classifier, image: np.ndarray, *, squares: int, overlap: int, fill: str, seed: int
) -> Iterator[Step]:
    """The square is 1/`squares` of the shorter side, and moves by 1/`overlap` of its own."""
    shape = image.shape[:2]
    square = max(round(min(shape) / squares), 1)
    counts = [int(np.ceil((side - square) / max(square / overlap, 1))) + 1 for side in shape]
    tops, lefts = (
        np.rint(np.linspace(0, side - square, count)).astype(int)
        for side, count in zip(shape, counts, strict=True)
    )
    # Squares that tile the image come first, so an early picture covers all of it.
    places = sorted(np.ndindex(*counts), key=lambda place: (place[0] % overlap, place[1] % overlap))
    windows = [np.s_[tops[i] : tops[i] + square, lefts[j] : lefts[j] + square] for i, j in places]

    # The intact margin is rounded as the others are.
    cover, intact = plain_image(image, fill, seed), network.margins(image[None])[0]
    drops, covered = np.zeros(shape), np.zeros(shape)
    for batch in batches(len(windows)):
        images = np.repeat(image[None], batch.stop - batch.start, axis=0)
        for occluded, window in zip(images, windows[batch], strict=True):
            occluded[window] = cover[window]
        for margin, window in zip(network.margins(images, near=image), windows[batch], strict=True):
            drops[window] += max(intact - margin, 0)
            covered[window] += 1
        mean_drop = (drops / np.maximum(covered, 1)).astype(np.float32)
        yield Step(batch.stop / len(windows), {"occlusion": mean_drop}, grain=square)
