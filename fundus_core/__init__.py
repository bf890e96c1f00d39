"""See why a CNN calls an eye glaucomatous. For research and teaching, not diagnosis."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fundus_core.errors import FundusError, Refused, UnreadableFile
    from fundus_core.networks.catalogue import own_model
    from fundus_core.pipeline.causal import curves, shapley
    from fundus_core.pipeline.explanation import Explanation, explain, explain_many
    from fundus_core.pipeline.eye import Eye
    from fundus_core.pipeline.prediction import Prediction, predict
    from fundus_core.pipeline.reading import read_eye
    from fundus_core.saliency.options import Option
    from fundus_core.saliency.own import saliency_method
    from fundus_core.saliency.seam import Step

__all__ = [
    "Explanation",
    "Eye",
    "FundusError",
    "Option",
    "Prediction",
    "Refused",
    "Step",
    "UnreadableFile",
    "curves",
    "explain",
    "explain_many",
    "own_model",
    "predict",
    "read_eye",
    "saliency_method",
    "shapley",
]
_HOMES = (
    "errors",
    "networks.catalogue",
    "saliency.own",
    "pipeline.reading",
    "pipeline.prediction",
    "pipeline.explanation",
    "pipeline.causal",
)


def __getattr__(name: str) -> Any:
    """Import the API when it is first used, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (importlib.import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
