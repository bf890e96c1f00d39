"""Integrated Gradients (Sundararajan et al. 2017)."""

import bisect
from collections.abc import Iterator

import numpy as np
from scipy.special import roots_sh_legendre

from fundus_core.backends.protocol import Classifier
from fundus_core.saliency.step import GRADIENT_BATCH, Step, batches, plain_image

MOST_AUTO_STEPS = 256
# The first steps are the same for every model, so sister folds share them. They run from coarse to
# fine, and lie closer near the baseline, where the contrast grows fastest.
_FIRST = (np.array([0, 16, 8, 4, 12, 2, 6, 10, 14, 1, 3, 5, 7, 9, 11, 13, 15]) / 16) ** 2


def allowed_error(change: float) -> float:
    """Give how far, in logits, a converged map's sum may be from the change in the margin."""
    return max(0.05 * abs(change), 0.2)


def integrated_gradients(
    network: Classifier, image: np.ndarray, *, steps: int | str, baseline: str, seed: int
) -> Iterator[Step]:
    """Give the signed map, from that many steps or by "auto" from enough to sum to the change."""
    start = plain_image(image, baseline, seed)
    if isinstance(steps, int):
        return _in_fixed_steps(network, start, image, steps)
    return _until_converged(network, start, image)


def _in_fixed_steps(
    network: Classifier, start: np.ndarray, image: np.ndarray, steps: int
) -> Iterator[Step]:
    """Integrate by Gauss-Legendre quadrature."""
    change = network.margin(image) - network.margin(start)
    places, weights = roots_sh_legendre(steps)
    # Golden-ratio order: every early picture samples the whole path.
    order = np.argsort(np.arange(steps) * 0.618 % 1)
    places, weights, total = places[order], weights[order], np.zeros(image.shape[:2])
    for batch in batches(steps, GRADIENT_BATCH):
        total += np.tensordot(weights[batch], _along(network, start, image, places[batch])[1], 1)
        shares = total / weights[: batch.stop].sum()
        yield _step(batch.stop / steps, shares, change, batch.stop)


def _until_converged(network: Classifier, start: np.ndarray, image: np.ndarray) -> Iterator[Step]:
    """Keep halving the intervals on which the map explains the margin's change worst."""
    path, done = _Path(), 0.0
    opening = (_FIRST[batch] for batch in batches(len(_FIRST), GRADIENT_BATCH))
    while done < 1:
        if (places := next(opening, None)) is None:
            places = path.worst_middles(min(GRADIENT_BATCH, MOST_AUTO_STEPS - len(path.places)))
        path.add(places, *_along(network, start, image, places))
        count, errors, change = len(path.places), path.errors(), path.margins[-1] - path.margins[0]
        # Large errors that happen to cancel are no convergence, so their typical sum counts too.
        excess = max(abs(errors.sum()), np.linalg.norm(errors)) / allowed_error(change)
        # The error falls about as fast as the steps grow, which foretells how many are needed.
        needed = count * excess if count >= len(_FIRST) else 2 * len(_FIRST)
        done = min(max(count / np.clip(needed, 1, MOST_AUTO_STEPS), done + (1 - done) / 100), 1)
        yield _step(float(done), path.integral, change, count)


def _along(
    network: Classifier, start: np.ndarray, image: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the margin at each place on the path, and each pixel's part of its slope there."""
    pictures = start + places.astype(np.float32)[:, None, None, None] * (image - start)
    margins, gradients = network.margins_and_gradients(pictures)
    return margins, np.einsum("nyxc,yxc->nyx", gradients, image - start)


def _step(done: float, shares: np.ndarray, change: float, steps: int) -> Step:
    error = abs(float(shares.sum()) - change)
    notes = {"margin_change": change, "completeness_error": error, "steps_run": steps}
    return Step(done, {"intgrad": shares.astype(np.float32)}, notes=notes)


class _Path:
    """Places from the baseline (0) to the image (1), in order, and what the network gave at each.

    `integral` is the map so far, by the trapezoid rule.
    """

    def __init__(self) -> None:
        self.places: list[float] = []
        self.margins: list[float] = []
        self._slopes: list[float] = []
        self._shares: list[np.ndarray] = []
        self.integral = np.zeros(())

    def add(self, places: np.ndarray, margins: np.ndarray, shares: np.ndarray) -> None:
        for place, margin, share in zip(places, margins, shares, strict=True):
            at = bisect.bisect(self.places, place)
            self.integral = self.integral - self._area(at - 1)
            self.places.insert(at, float(place))
            self.margins.insert(at, float(margin))
            self._slopes.insert(at, float(share.sum(dtype=float)))
            self._shares.insert(at, share)
            self.integral = self.integral + self._area(at - 1) + self._area(at)

    def errors(self) -> np.ndarray:
        """Give how far each interval's part of the map is from the margin's true change over it."""
        slopes = np.array(self._slopes)
        return np.diff(self.places) * (slopes[:-1] + slopes[1:]) / 2 - np.diff(self.margins)

    def worst_middles(self, count: int) -> np.ndarray:
        """Give the middles of the intervals that most need a step."""
        errors, widths = np.abs(self.errors()), np.diff(self.places)
        # A wide interval can be right by luck, so each also bears its share of the whole error.
        worst = np.argsort(-(errors + widths * errors.sum()), kind="stable")[:count]
        return np.array(self.places)[worst] + widths[worst] / 2

    def _area(self, left: int) -> np.ndarray | float:
        if not 0 <= left < len(self.places) - 1:
            return 0.0
        ends = np.add(self._shares[left], self._shares[left + 1], dtype=float)
        return (self.places[left + 1] - self.places[left]) / 2 * ends
