"""Run any Python function from pictures to scores. It has no gradient and no layers."""

from collections.abc import Callable
from typing import Any, NoReturn, get_args

import numpy as np
from scipy.special import logit

from fundus_core.backends.heads import Head
from fundus_core.backends.protocol import Need
from fundus_core.errors import FundusError
from fundus_core.models.architectures import Grid
from fundus_core.models.model import Model
from fundus_core.models.sources import function_outputs, probe_pictures

_LEAST = np.finfo(np.float32).tiny
_NEAREST_TO_ONE = 1 - np.finfo(np.float32).epsneg


class FunctionRunner:
    """The function gives probabilities, unless an activation is stated. Then it gives logits."""

    grid = Grid(0, 1)

    def __init__(self, function: Callable[..., Any], model: Model) -> None:
        self.function, self.model = function, model
        self.lacks: set[Need] = {*get_args(Need)}
        self.heads = [
            Head(x.shape[1], model.spec.activation or ("softmax" if _sums_to_one(x) else "sigmoid"))
            for x in self._outputs(probe_pictures(model.input.shape))
        ]

    def logits(self, images: np.ndarray, *, before_gradients: bool = False) -> np.ndarray:
        outputs = self._outputs(images)
        if not self.model.spec.activation:
            outputs = list(map(self._as_logits, outputs, self.heads, strict=True))
        return np.hstack(outputs)

    def layer(self, *arguments: Any) -> NoReturn:
        raise AssertionError("a function lacks this")

    gradients = layer

    def _outputs(self, images: np.ndarray) -> list[np.ndarray]:
        outputs = function_outputs(self.function, self.model.spec.prepared(images))
        if not self.model.spec.activation and any(
            x.min() < 0 or x.max() > 1 + 1e-6 for x in outputs
        ):
            raise FundusError(
                f"{self.model.name} gives scores outside 0 to 1. If they are logits, state its "
                "activation: softmax or sigmoid."
            )
        return outputs

    @staticmethod
    def _as_logits(scores: np.ndarray, head: Head) -> np.ndarray:
        if head.activation == "softmax":
            return np.log(np.maximum(scores, _LEAST))
        return logit(scores.clip(_LEAST, _NEAREST_TO_ONE))


def _sums_to_one(scores: np.ndarray) -> bool:
    return scores.shape[1] > 1 and np.allclose(scores.sum(axis=1), 1, atol=2e-3)
