"""Which class a model's maps explain, and the network that speaks for it."""

import numpy as np
from scipy.special import expit

from fundus_core.backends.protocol import Classifier
from fundus_core.models.model import Model
from fundus_core.models.spec import GLAUCOMA
from fundus_core.precision import Precision
from fundus_core.saliency.registry import Method
from fundus_core.tasks.prediction import predicted_class


def explained_class(model: Model, p_glaucoma: float) -> str:
    if model.kind == "elsewhere":
        return "its class"
    return model.target or (GLAUCOMA if predicted_class(p_glaucoma) == GLAUCOMA else model.negative)


def sign_of(model: Model, p_glaucoma: float) -> int:
    """Give 1 if the explained class is glaucoma, -1 if it is its absence, and 0 for any other."""
    return {GLAUCOMA: 1, model.negative: -1}.get(explained_class(model, p_glaucoma), 0)


def gives_reason(method: Method, model: Model) -> bool:
    """Tell whether the maps can name a rim. That rule was made for the square on the disc."""
    (rows, columns), _, fit = model.input
    return method.signed and bool(sign_of(model, 1)) and rows == columns and not fit


def explained_network(
    crop: np.ndarray, model: Model, precision: Precision = "float32", *, for_gradient: bool = False
) -> tuple[Classifier, float]:
    """Give the network whose margin speaks for the explained class, and its score for glaucoma."""
    from fundus_core.backends.loading import load_network, own_network

    network = load_network(model, precision)
    margin = network.margin_before_gradient(crop) if for_gradient else network.margin(crop)
    p_glaucoma = float(expit(margin))
    if sign := sign_of(model, p_glaucoma):
        return network if sign > 0 else network.opposite, p_glaucoma
    return own_network(model).speaking_for(explained_class(model, p_glaucoma)), p_glaucoma
