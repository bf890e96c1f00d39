"""See why a CNN calls an eye glaucomatous. For research and teaching, not diagnosis."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from fundus_core.api.accuracy import evaluate
    from fundus_core.api.papers import agreement, figure, methods_paragraph
    from fundus_core.api.studies import run_study
    from fundus_core.api.study_report import open_study
    from fundus_core.errors import (
        FundusError,
        FundusWarning,
        NotApplicable,
        Refused,
        UnreadableFile,
    )
    from fundus_core.models.catalogue import own_model
    from fundus_core.saliency.options import Option
    from fundus_core.saliency.own import saliency_method
    from fundus_core.saliency.step import Step
    from fundus_core.tasks.causal import curves, shapley
    from fundus_core.tasks.elsewhere import own_map
    from fundus_core.tasks.explanation import Explanation, explain, explain_many
    from fundus_core.tasks.eye import Eye
    from fundus_core.tasks.prediction import Prediction, predict
    from fundus_core.tasks.reading import read_eye
    from fundus_core.tasks.rim_analysis import RimAnalysis, analyse_rim
    from fundus_core.tasks.simulation import simulate
    from fundus_core.tasks.whatif import WhatIf, whatif

__all__ = [
    "Explanation",
    "Eye",
    "FundusError",
    "FundusWarning",
    "NotApplicable",
    "Option",
    "Prediction",
    "Refused",
    "RimAnalysis",
    "Step",
    "UnreadableFile",
    "WhatIf",
    "agreement",
    "analyse_rim",
    "curves",
    "evaluate",
    "explain",
    "explain_many",
    "figure",
    "methods_paragraph",
    "open_study",
    "own_map",
    "own_model",
    "predict",
    "read_eye",
    "run_study",
    "saliency_method",
    "shapley",
    "simulate",
    "whatif",
]
_HOMES = (
    "errors",
    "models.catalogue",
    "saliency.own",
    "tasks.reading",
    "tasks.prediction",
    "tasks.explanation",
    "tasks.causal",
    "tasks.whatif",
    "tasks.rim_analysis",
    "tasks.elsewhere",
    "api.papers",
    "api.accuracy",
    "api.study_report",
    "api.studies",
)


def __getattr__(name: str) -> Any:
    """Import the API when it is first used, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (importlib.import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
