"""What taking parts of an eye away does to a model's answer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGIONS
from fundus_core.backends.protocol import Classifier
from fundus_core.errors import FundusError
from fundus_core.models.catalogue import DEFAULT_MODEL, Model, ModelName, select_model
from fundus_core.models.spec import NORMAL
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import Side
from fundus_core.saliency import removal
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import Placement
from fundus_core.tasks.targets import explained_class, explained_network
from fundus_core.tasks.task import Task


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
    """Compute how much each region of the disc adds to the model's answer.

    These are exact Shapley values, from all 128 sets of the seven regions. A region that is left
    out is replaced by that of a reference eye: a healthy one if the answer is glaucoma, and one
    with simulated advanced cupping if it is normal.

    Parameters
    ----------
    eye : Eye
        From `read_eye`. Its side must be known.
    model : str, path or Model
        One model.
    scheme : {"90-40-110", "90-45-90", "garway-heath"}
        The sectors' angles.

    Returns
    -------
    dict
        Logits by region. They sum to the change in the explained score from the reference
        to the crop.

    Examples
    --------
    >>> list(shapley(read_eye(photo), keras_file))
    ['T', 'TS', 'NS', 'N', 'NI', 'TI', 'B']
    """
    return shapley_task(eye, select_model(model), scheme).result()


def curves(explanation: Explanation, *, at_random: bool = False) -> Curves:
    """Follow the explained score as the map's strongest parts are deleted, or inserted, first.

    What is deleted is replaced by the same part of a reference eye, as in `shapley`.

    Parameters
    ----------
    explanation : Explanation
        From `explain`. Its map gives the order of the crop's 14 x 14 cells.
    at_random : bool
        Use five random orders instead, as the reference that a faithful map should beat.

    Returns
    -------
    Curves
        `deletion` and `insertion`, each (orders, 15), in logits.

    Examples
    --------
    >>> explanation = explain(read_eye(photo), keras_file, "grad")
    >>> curves(explanation).deletion.shape, curves(explanation, at_random=True).areas.shape
    ((1, 15), (2, 5))
    """
    return curves_task(explanation, at_random=at_random).result()


def shapley_task(eye: Eye, model: Model, scheme: str) -> Task[dict[str, float]]:
    placed = Placement(eye, model.input)
    if (regions := placed.regions(scheme)) is None:
        raise FundusError("Sectors need the eye's side.")
    arguments = (placed.picture(), model, eye.side, placed.square, regions)
    return Task("shapley", compute_shapley, arguments, eye.photograph.is_on_disk)


def curves_task(explanation: Explanation, *, at_random: bool = False) -> Task[Curves]:
    if explanation.votes or explanation.model.kind == "elsewhere":
        raise FundusError(
            f'Curves are for one model. Name one, as in explain(eye, "{DEFAULT_MODEL}").'
        )
    if explanation.is_empty and not at_random:
        raise FundusError("An empty map gives no order.")
    orders = removal.random_orders() if at_random else removal.order_of(explanation.map)
    arguments = (
        explanation.crop,
        explanation.model,
        explanation.eye.side,
        explanation.placement.square,
        orders,
    )
    return Task("curves", compute_curves, arguments, explanation.eye.photograph.is_on_disk)


def compute_shapley(
    crop: np.ndarray, model: Model, side: Side | None, square: Panel | None, regions: np.ndarray
) -> Iterator[tuple[float, dict[str, float]]]:
    setting = _setting(crop, model, side, square)
    for done, values in removal.shapley_values(*setting, regions, len(REGIONS), square):
        yield done, dict(zip(REGIONS, values.tolist(), strict=True))


def compute_curves(
    crop: np.ndarray, model: Model, side: Side | None, square: Panel | None, orders: np.ndarray
) -> Iterator[tuple[float, Curves]]:
    for done, margins in removal.removal_curves(*_setting(crop, model, side, square), orders):
        yield done, Curves(*margins)


def _setting(
    crop: np.ndarray, model: Model, side: Side | None, square: Panel | None
) -> tuple[Classifier, np.ndarray, np.ndarray]:
    """The network for the explained class, the image, and the reference that lacks that class."""
    network, p_glaucoma = explained_network(crop, model)
    is_a_disease = explained_class(model, p_glaucoma) not in (NORMAL, model.negative)
    reference = removal.reference_for(crop, is_a_disease, side, square)
    return network, crop.astype(np.float32), reference
