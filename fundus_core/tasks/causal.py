"""What taking parts of an eye away does to a model's answer."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGIONS
from fundus_core.errors import FundusError
from fundus_core.models.catalogue import DEFAULT_MODEL, Model, ModelName, select_model
from fundus_core.saliency import removal
from fundus_core.tasks.explanation import Explanation, explained_network
from fundus_core.tasks.eye import Eye


@dataclass(frozen=True, eq=False)
class Curves:
    """The explained score in logits, as 0 to 100% of the crop is deleted or inserted. A row an order."""

    deletion: np.ndarray
    insertion: np.ndarray

    @property
    def areas(self) -> np.ndarray:
        """Each curve's mean height: (deletion or insertion, orders)."""
        curves = np.stack([self.deletion, self.insertion])
        return np.asarray(np.trapezoid(curves, dx=1 / removal.CELLS))


def shapley(
    eye: Eye, model: ModelName = DEFAULT_MODEL, scheme: str = DEFAULT_SCHEME
) -> dict[str, float]:
    """Each region's share, in logits, of the explained score's change from a blank to the crop."""
    chosen = select_model(model)
    if (regions := eye.regions(chosen.size, scheme)) is None:
        raise FundusError("Sectors need the eye's side.")
    return deque(compute_shapley(eye.crop(*chosen.input), chosen, regions), 1)[0][1]


def curves(explanation: Explanation, *, at_random: bool = False) -> Curves:
    """In the order of the map, or in five random ones."""
    if explanation.is_empty and not at_random:
        raise FundusError("An empty map gives no order.")
    orders = removal.random_orders() if at_random else removal.order_of(explanation.map)
    return deque(compute_curves(explanation.crop, explanation.model, orders), 1)[0][1]


def compute_shapley(
    crop: np.ndarray, model: Model, regions: np.ndarray
) -> Iterator[tuple[float, dict[str, float]]]:
    network, image = explained_network(crop, model)[0], crop.astype(np.float32)
    for done, values in removal.shapley_values(network, image, regions, len(REGIONS)):
        yield done, dict(zip(REGIONS, values.tolist(), strict=True))


def compute_curves(
    crop: np.ndarray, model: Model, orders: np.ndarray
) -> Iterator[tuple[float, Curves]]:
    network, image = explained_network(crop, model)[0], crop.astype(np.float32)
    for done, margins in removal.removal_curves(network, image, orders):
        yield done, Curves(*margins)
