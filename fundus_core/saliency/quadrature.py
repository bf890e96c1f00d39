"""Bayesian quadrature: a sum of maps, each weighted by a probability, from a few of the weights."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import expit

MOST_FITTED = 512
_NOISE = 0.02


class Quadrature:
    """A Gaussian process over the maps' `places`: near ones have like margins.

    Which maps it chooses does not depend on the margins found.
    """

    def __init__(self, places: np.ndarray, maps: np.ndarray) -> None:
        distances = cdist(places, places)
        self._covariance = np.exp(-distances / (2 * distances.mean() + 1e-9))
        np.fill_diagonal(self._covariance, 1 + _NOISE)
        self._maps, self._with_sum = maps, self._covariance @ maps
        self._variance = self._covariance.diagonal().copy()
        self._factors = np.zeros((min(MOST_FITTED, len(maps)), len(maps)))
        self._waiting = np.ones(len(maps), bool)
        self.chosen: list[int] = []

    def choose(self) -> int:
        """The map whose weight tells most about the sum."""
        gains = np.square(self._with_sum).sum(axis=1) / self._variance.clip(_NOISE)
        pick, turn = int(np.where(self._waiting, gains, -1).argmax()), len(self.chosen)
        if turn < MOST_FITTED:
            earlier, factor = self._factors[:turn], self._factors[turn]
            factor[:] = self._covariance[pick] - earlier[:, pick] @ earlier
            factor /= np.sqrt(self._variance[pick])
            self._variance -= factor**2
            self._with_sum -= np.outer(factor, factor @ self._maps)
        self._waiting[pick] = False
        self.chosen.append(pick)
        return pick

    def probabilities(self, margins: np.ndarray) -> np.ndarray:
        """Every map's expected weight, from the margins of those chosen."""
        residuals = self._residuals(margins)
        mean = margins.mean() + residuals @ self._factors[: len(residuals)]
        variance = np.mean(residuals**2) * self._variance.clip(0)
        expected: np.ndarray = expit(mean / np.sqrt(1 + np.pi * variance / 8))
        expected[self.chosen] = expit(margins)
        return expected

    def deviation(self, margins: np.ndarray) -> np.ndarray:
        """The standard deviation of each of the sum's cells."""
        scale = np.mean(self._residuals(expit(margins)) ** 2)
        return np.asarray(np.sqrt(scale * (self._maps * self._with_sum).sum(axis=0).clip(0)))

    def _residuals(self, values: np.ndarray) -> np.ndarray:
        """How far each value is from what the earlier ones predict, in standard deviations."""
        fitted = self.chosen[:MOST_FITTED]
        cholesky = self._factors[: len(fitted), fitted].T
        centred = values[:MOST_FITTED] - values.mean()
        return np.asarray(solve_triangular(cholesky, centred, lower=True))
