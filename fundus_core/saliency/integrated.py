"""Integrated Gradients (Sundararajan et al. 2017)."""

from collections.abc import Iterator

import numpy as np
from scipy.special import roots_sh_legendre

from fundus_core.backends.protocol import Classifier
from fundus_core.saliency.step import GRADIENT_BATCH, Step, batches, plain_image


def integrated_gradients(
    network: Classifier, image: np.ndarray, *, steps: int, baseline: str, seed: int
) -> Iterator[Step]:
    """The signed map, by Gauss-Legendre quadrature. Ideally it sums to the margin's change."""
    start = plain_image(image, baseline, seed)
    change = network.margin(image) - float(network.margins(start[None])[0])
    places, weights = roots_sh_legendre(steps)
    # Golden-ratio order: every early picture samples the whole path.
    order = np.argsort(np.arange(steps) * 0.618 % 1)
    places, weights = places[order].astype(np.float32), weights[order]

    total = np.zeros(image.shape)
    for batch in batches(steps, GRADIENT_BATCH):
        gradients = network.gradients(start + places[batch, None, None, None] * (image - start))
        total += np.einsum("n,nyxc->yxc", weights[batch], gradients)
        shares = np.einsum("yxc,yxc->yx", total, image - start) / weights[: batch.stop].sum()
        notes = {"margin_change": change, "completeness_error": abs(float(shares.sum()) - change)}
        yield Step(batch.stop / steps, {"intgrad": shares.astype(np.float32)}, notes=notes)
