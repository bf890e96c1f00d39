"""What is checked of a user's model: which methods apply to it, and whether it reads backwards."""

import functools
import warnings
from collections.abc import Iterable

import numpy as np

from fundus_core.errors import FundusWarning, NotApplicable
from fundus_core.locations import sample_photograph
from fundus_core.models.model import Model
from fundus_core.models.sources import probe_pictures
from fundus_core.saliency.registry import METHODS, Method, settings_of
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.reading import read_eye
from fundus_core.tasks.simulation import simulate
from fundus_core.tasks.task import Runner, Task, in_one_step, run_here

_ENLARGED = {"all": 0.65}
_LEAST_FALL = 0.05  # in logits
BACKWARDS = (
    "Enlarging the sample's cup lowers this model's score for glaucoma. Its classes may be stated "
    "in the wrong order, or its framing or preprocessing may be wrong."
)


def sample_margins(model: Model) -> tuple[float, float]:
    """Give the model's margins for the healthy sample, and for it with an enlarged cup."""
    from fundus_core.backends.loading import load_network

    pictures = np.stack([picture_for(eye, model.input) for eye in _samples()])
    before, after = load_network(model).margins(pictures).tolist()
    return before, after


@functools.lru_cache(maxsize=24)
def reads_backwards(model: Model) -> bool:
    return model.kind == "own" and not model.randomized and falls(*sample_margins(model))


def falls(before: float, after: float) -> bool:
    return after < before - _LEAST_FALL


def warn_if_backwards(models: Iterable[Model]) -> None:
    for model in filter(reads_backwards, models):
        warnings.warn(f"{model.title}: {BACKWARDS}", FundusWarning, stacklevel=1)


def inapplicable(
    model: Model, methods: Iterable[Method], run: Runner = run_here
) -> dict[str, str] | None:
    """Say of each method that does not apply to a model, by its id, why. None until `run` knows."""
    if not model.stated:
        return {}
    asked = [(method.id, method.family.version) for method in methods]
    reasons: dict[str, str] | None
    (reasons,) = run([Task("inapplicable", in_one_step, (_reasons, model, asked))])
    return reasons


def why_not(model: Model, method: Method) -> str | None:
    """Say why a method does not apply to a model. The result is None if it does."""
    if not model.stated:
        return None
    from fundus_core.backends.loading import own_network

    network = own_network(model)
    reason = network.why_not(method.family.needs)
    if method.is_own and network.runner.lacks:  # only a trial shows what it needs
        try:
            image = probe_pictures(model.input.shape)[0]
            next(method.family.run(network, image, **settings_of(method.family, {})))
        except NotApplicable as error:
            reason = str(error)
    return reason and f"{method.title} does not apply: {reason}"


def applicable(model: Model, methods: Iterable[Method]) -> list[Method]:
    """Keep the methods that apply to a model, with a warning for each of the others."""
    reasons = {method: why_not(model, method) for method in methods}
    if all(reasons.values()):
        raise NotApplicable(f"{next(iter(reasons.values()))} Occlusion works with any model.")
    for reason in filter(None, reasons.values()):
        warnings.warn(reason, FundusWarning, stacklevel=1)
    return [method for method, reason in reasons.items() if not reason]


def _reasons(model: Model, asked: list[tuple[str, int]]) -> dict[str, str]:
    return {name: reason for name, _ in asked if (reason := why_not(model, METHODS[name]))}


@functools.cache
def _samples() -> tuple[Eye, Eye]:
    healthy = read_eye(sample_photograph().read_bytes())
    return healthy, simulate(healthy, _ENLARGED)
