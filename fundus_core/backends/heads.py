"""From a model's outputs and its stated classes to the margin that speaks for one class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from fundus_core.errors import FundusError
from fundus_core.models.model import Model
from fundus_core.models.spec import GLAUCOMA, NORMAL, Activation, Unstated


class Head(NamedTuple):
    """One output: its number of logits, and what the model itself applies to them, if anything."""

    units: int
    activation: Activation | None


@dataclass(frozen=True)
class Margin:
    """The log-odds of one class: its logit, less the log-sum-exp of its rivals', times `sign`.

    The indices are into all the heads' logits, with a 0 after them: the rival of a sigmoid.
    """

    own: int
    rivals: tuple[int, ...]
    sign: float = 1

    @property
    def opposite(self) -> Margin:
        return replace(self, sign=-self.sign)

    def of(self, logits: np.ndarray) -> np.ndarray:
        padded = np.pad(logits, [(0, 0), (0, 1)])
        return self.sign * (padded[:, self.own] - logsumexp(padded[:, self.rivals], axis=1))


def class_margins(heads: Sequence[Head], model: Model) -> dict[str, Margin]:
    """Give each class's margin, or raise if the classes do not match the outputs."""
    classes, units = model.spec.classes, sum(head.units for head in heads)
    if units == 1 and heads[0].activation == "softmax":
        raise FundusError(f"{model.name} ends in a softmax over one class, which is always 1.")
    if units == 1 and len(classes) == 2:  # the names of 0 and of 1
        return {classes[0]: Margin(0, (1,), -1), classes[1]: Margin(0, (1,))}
    if len(classes) != units:
        raise FundusError(
            f"{model.name} gives {units} scores for a picture, but classes has {len(classes)} names. "
            "Name every one, in order."
        )
    margins: dict[str, Margin] = {}
    for head in heads:
        own = range(len(margins), len(margins) + head.units)
        is_softmax = _activation(head, classes[own.start : own.stop], model) == "softmax"
        for n in own:
            margins[classes[n]] = Margin(
                n, tuple(x for x in own if x != n) if is_softmax else (units,)
            )
    return margins


def _activation(head: Head, classes: tuple[str, ...], model: Model) -> Activation:
    stated = model.spec.activation
    if head.units == 1:
        return "sigmoid"
    if activation := head.activation or stated:
        return activation
    if {*classes} == {NORMAL, GLAUCOMA}:  # which exclude each other
        return "softmax"
    raise Unstated.about(None if model.in_memory else model.path, model.name, ["activation"])
