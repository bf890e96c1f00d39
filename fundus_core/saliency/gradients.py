"""Sensitivity: the gradient, its guided form, and its statistics under noise."""

from collections.abc import Iterator

import numpy as np

from fundus_core.backends.protocol import Classifier
from fundus_core.saliency.step import GRADIENT_BATCH, Step, batches


def gradient(network: Classifier, image: np.ndarray) -> Iterator[Step]:
    """Simonyan et al. 2014."""
    yield Step(1, {"grad": _strongest_channel(network.gradients(image[None])[0])})


def guided_backpropagation(network: Classifier, image: np.ndarray) -> Iterator[Step]:
    """Springenberg et al. 2015."""
    yield Step(1, {"guided": _strongest_channel(network.gradients(image[None], guided=True)[0])})


def noisy_gradients(
    network: Classifier, image: np.ndarray, *, samples: int, sigma: float, seed: int
) -> Iterator[Step]:
    """SmoothGrad (Smilkov et al. 2017), its square and VarGrad, from one set of gradients."""
    rng = np.random.default_rng(seed)
    total, squares = np.zeros(image.shape), np.zeros(image.shape)
    for batch in batches(samples, GRADIENT_BATCH):
        noise = rng.standard_normal((batch.stop - batch.start, *image.shape), np.float32)
        gradients = network.gradients(image + sigma * noise).astype(float)
        total += gradients.sum(axis=0)
        squares += np.square(gradients).sum(axis=0)
        mean, mean_square = total / batch.stop, squares / batch.stop
        variance = mean_square - mean**2
        # Equal gradients leave rounding error here, which must not pass for a map.
        variance[variance < 1e-10 * mean_square] = 0
        maps = {"smoothgrad": mean, "smoothgrad2": mean_square, "vargrad": variance}
        yield Step(batch.stop / samples, {name: _strongest_channel(m) for name, m in maps.items()})


def _strongest_channel(values: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(np.abs(values, dtype=np.float32), -1, 0)
    return np.maximum(np.maximum(red, green), blue)
