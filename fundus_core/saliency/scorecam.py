"""Score-CAM (Wang et al. 2020), exact or from a budget of masks."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from fundus_core.saliency.cams import as_blocks, cell_positions
from fundus_core.saliency.seam import Explained, Step, batches, plain_image


def score_cam(network: Explained, image: np.ndarray, *, masks: int | str) -> Iterator[Step]:
    """Run `masks` of the channels' masks, or "all". A mask that is not run gets an estimate."""
    activations, _ = network.activations(image)
    cells, size = len(activations), len(image)
    channels = activations.reshape(cells**2, -1).T
    alive = channels.any(axis=1)
    if not alive.any():
        yield Step(1, {"scorecam": np.zeros((size, size), np.float32)}, network.grid.stride)
        return

    total = len(np.unique(_masks(channels[alive]), axis=0))
    count = total if isinstance(masks, str) else min(masks, total)
    # Sister folds that run their base's masks share the trunk's passes.
    base = network.base_activations(image).reshape(cells**2, -1).T
    if count < total and _can_stand_in(base, channels):
        guide = base
    else:
        channels = guide = channels[alive]
    # Channels with the same mask share a pass.
    shapes, shape_of = np.unique(_masks(guide), axis=0, return_inverse=True)
    summed, guiding = np.zeros((2, *shapes.shape))
    np.add.at(summed, shape_of, channels)
    np.add.at(guiding, shape_of, guide)

    count = min(count, len(shapes))
    likeness = _likeness(shapes)
    order = _most_telling(likeness, np.linalg.norm(guiding, axis=1), count)
    distance = cell_positions(network.grid, cells, size)[:, None] - np.arange(cells)
    bilinear = np.maximum(1 - np.abs(distance), 0).astype(np.float32)
    faded = plain_image(image, "mean", seed=0)

    margins = np.empty(count)
    for batch in batches(count):
        enlarged = bilinear @ shapes[order[batch]].reshape(-1, cells, cells) @ bilinear.T
        margins[batch] = network.margins(faded + enlarged[..., None] * (image - faded))
        weights = _estimate(likeness, order[: batch.stop], expit(margins[: batch.stop]))
        cam = np.maximum(weights @ summed, 0).reshape(cells, cells)
        notes: dict[str, float] = {"masks_run": batch.stop, "masks": total}
        blocks = as_blocks(cam, network.grid, size)
        yield Step(batch.stop / count, {"scorecam": blocks}, network.grid.stride, notes)


_FITTED = 256
_NOISE = 0.02
_NEAR = 0.02


def _masks(channels: np.ndarray) -> np.ndarray:
    lowest, spread = channels.min(axis=1, keepdims=True), np.ptp(channels, axis=1, keepdims=True)
    return np.asarray((channels - lowest) / np.where(spread > 0, spread, 1))


def _can_stand_in(others: np.ndarray, channels: np.ndarray) -> bool:
    """Whether their masks' cells differ little, in the channels that weigh."""
    gaps = np.sqrt(np.square(_masks(others) - _masks(channels)).mean(axis=1))
    return bool(np.average(gaps, weights=np.abs(channels).max(axis=1)) < _NEAR)


def _likeness(shapes: np.ndarray) -> np.ndarray:
    """The covariance of two masks' scores in a Gaussian process: like masks score alike."""
    distances = cdist(shapes, shapes)
    return np.asarray(np.exp(-distances / (2 * distances.mean() + 1e-9)))


def _most_telling(likeness: np.ndarray, weight: np.ndarray, count: int) -> np.ndarray:
    """Masks in turn, each the one whose weight in the map is then least certain."""
    doubt = np.ones(len(weight))
    factors = np.zeros((min(count, _FITTED), len(weight)))
    chosen = []
    for factor in factors:
        pick = int(np.argmax(doubt * weight))
        factor[:] = (likeness[pick] - factors[:, pick] @ factors) / np.sqrt(doubt[pick] + _NOISE)
        doubt -= factor**2
        doubt[pick] = -np.inf
        chosen.append(pick)
    return np.r_[chosen, np.argsort(-doubt * weight)][:count]


def _estimate(likeness: np.ndarray, run: np.ndarray, scores: np.ndarray) -> np.ndarray:
    fitted, level = run[:_FITTED], scores.mean()
    covariance = likeness[np.ix_(fitted, fitted)] + _NOISE * np.eye(len(fitted))
    weights = level + np.linalg.solve(covariance, scores[:_FITTED] - level) @ likeness[fitted]
    weights[run] = scores
    return np.asarray(weights.clip(0, 1))
