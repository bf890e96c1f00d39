"""Score-CAM (Wang et al. 2020), exact or from a budget of masks."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from fundus_core.backends.protocol import Classifier
from fundus_core.models.architectures import Grid
from fundus_core.saliency.cams import as_blocks, cell_positions
from fundus_core.saliency.quadrature import MOST_FITTED, Quadrature
from fundus_core.saliency.step import PAPER_THRESHOLD, Step, batches, plain_image

_FEWEST = 48
_DEVIATION = 0.022  # as a share of the map's peak
_MISPLACED = 0.02  # as a share of the cells above the threshold
_NEAR = 0.02
_FOCUS = 0.6  # of half the side


def score_cam(network: Classifier, image: np.ndarray, *, masks: int | str) -> Iterator[Step]:
    """Run that many of the channels' masks, "all", or by "auto" enough. The others are estimated."""
    activations, _ = network.activations(image)
    cells, shape, grid = activations.shape[:2], image.shape[:2], network.grid
    channels = _by_channel(activations)
    alive = channels.any(axis=1)
    if not alive.any():
        yield Step(1, {"scorecam": np.zeros(shape, np.float32)}, grid.stride)
        return

    total = len(np.unique(_masks(channels[alive]), axis=0))
    budgets = {"all": total, "auto": np.clip(total * 3 // 4, _FEWEST, MOST_FITTED)}
    count = min(int(budgets[masks] if isinstance(masks, str) else masks), total)
    # Sister folds that run their base's masks share the trunk's passes.
    guide = _by_channel(network.base_activations(image)) if count < total else None
    if guide is None or not _can_stand_in(guide, channels):
        channels = guide = channels[alive]
    # Channels with the same mask share a pass.
    shapes, shape_of = np.unique(_masks(guide), axis=0, return_inverse=True)
    summed, guiding = np.zeros((2, *shapes.shape))
    np.add.at(summed, shape_of, channels)
    np.add.at(guiding, shape_of, guide)
    count = min(count, len(shapes))

    down, across = map(_bilinear, grid.axes, cells, shape, strict=True)
    # Masks score alike if they are alike in the middle, where the disc is.
    focus = (np.exp(-((np.linspace(-1, 1, len(x)) / _FOCUS) ** 2) / 2) @ x for x in (down, across))
    quadrature = Quadrature(shapes * np.outer(*focus).ravel(), guiding)
    faded, margins = plain_image(image, "mean", seed=0), np.empty(0)
    for batch in batches(count):
        chosen = shapes[[quadrature.choose() for _ in range(count)[batch]]]
        enlarged = down @ chosen.reshape(-1, *cells) @ across.T
        margins = np.r_[margins, network.margins(faded + enlarged[..., None] * (image - faded))]
        cam = np.maximum(quadrature.probabilities(margins) @ summed, 0).reshape(cells)
        may_stop = masks == "auto" and batch.stop >= _FEWEST
        is_sure = may_stop and _is_settled(cam.ravel(), quadrature.deviation(margins))
        notes: dict[str, float] = {"masks_run": batch.stop, "masks": total}
        maps = {"scorecam": as_blocks(cam, grid, shape)}
        yield Step(1 if is_sure else batch.stop / count, maps, grid.stride, notes)
        if is_sure:
            return


def _by_channel(activations: np.ndarray) -> np.ndarray:
    return activations.reshape(-1, activations.shape[-1]).T


def _bilinear(grid: Grid, cells: int, size: int) -> np.ndarray:
    distance = cell_positions(grid, cells, size)[:, None] - np.arange(cells)
    return np.maximum(1 - np.abs(distance), 0).astype(np.float32)


def _is_settled(cam: np.ndarray, deviation: np.ndarray) -> bool:
    """Whether its values are sure enough, and also which of them a sector's score will count."""
    above = cam - PAPER_THRESHOLD * cam.max()
    misplaced = ndtr(-np.abs(above) / deviation.clip(1e-30)).sum()
    return bool(
        deviation.max() <= _DEVIATION * cam.max() and misplaced <= _MISPLACED * np.sum(above > 0)
    )


def _masks(channels: np.ndarray) -> np.ndarray:
    lowest, spread = channels.min(axis=1, keepdims=True), np.ptp(channels, axis=1, keepdims=True)
    return np.asarray((channels - lowest) / np.where(spread > 0, spread, 1))


def _can_stand_in(others: np.ndarray, channels: np.ndarray) -> bool:
    """Whether their masks' cells differ little, in the channels that weigh."""
    gaps = np.sqrt(np.square(_masks(others) - _masks(channels)).mean(axis=1))
    return bool(np.average(gaps, weights=np.abs(channels).max(axis=1)) < _NEAR)
