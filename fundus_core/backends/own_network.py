"""Any model but a shared-trunk fold as a `Classifier`, whichever library runs it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.special import expit

from fundus_core.backends.heads import Head, Margin, class_margins
from fundus_core.backends.latest import Latest
from fundus_core.backends.protocol import LACKS, Need
from fundus_core.errors import FundusError, NotApplicable
from fundus_core.models.architectures import Grid
from fundus_core.models.model import Model
from fundus_core.models.spec import GLAUCOMA


class Runner(Protocol):
    """What a library does for a model. Images are float32 RGB in 0..255, and logits (n, units)."""

    heads: list[Head]
    lacks: set[Need]
    grid: Grid

    def logits(self, images: np.ndarray, *, before_gradients: bool = False) -> np.ndarray:
        """`before_gradients` is a hint that the same images' gradients come next."""

    def layer(self, images: np.ndarray, margin: Margin) -> Sequence[np.ndarray]:
        """Give the logits, the CAM layer and the margin's gradient there."""

    def gradients(self, images: np.ndarray, margin: Margin, guided: bool) -> Sequence[np.ndarray]:
        """Give the logits, and the margin's gradient at each pixel."""


@dataclass(frozen=True, eq=False)
class OwnNetwork:
    """`toward` is the margin that it speaks for, which is at first that of glaucoma."""

    runner: Runner
    name: str
    classes: dict[str, Margin]
    toward: Margin
    latest: Latest

    @classmethod
    def of(cls, runner: Runner, model: Model) -> OwnNetwork:
        classes = class_margins(runner.heads, model)
        return cls(runner, model.name, classes, classes[GLAUCOMA], Latest())

    @property
    def opposite(self) -> OwnNetwork:
        return replace(self, toward=self.toward.opposite)

    def speaking_for(self, name: str) -> OwnNetwork:
        return replace(self, toward=self.classes[name])

    def class_scores(self, image: np.ndarray) -> dict[str, float]:
        return {
            x: float(expit(margin.of(self._logits_of_one(image))[0]))
            for x, margin in self.classes.items()
        }

    @property
    def grid(self) -> Grid:
        self.require("layer")
        return self.runner.grid

    def margins(self, images: np.ndarray, *, near: np.ndarray | None = None) -> np.ndarray:
        return self._margins(self.runner.logits(_floats(images)))

    def margin(self, image: np.ndarray) -> float:
        return float(self._margins(self._logits_of_one(image))[0])

    def margin_before_gradient(self, image: np.ndarray) -> float:
        logits = self.runner.logits(_floats(image[None]), before_gradients=True)
        return float(self._margins(logits)[0])

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.require("layer")
        _, activations, gradients = self._pass_of_one(image)
        return activations[0].copy(), self.toward.sign * gradients[0]

    def base_activations(self, image: np.ndarray) -> np.ndarray:
        return self.activations(image)[0]

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray:
        self.require("relu" if guided else "gradient")
        return self.runner.gradients(_floats(images), self.toward, guided)[1]

    def margins_and_gradients(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.require("gradient")
        logits, gradients = self.runner.gradients(_floats(images), self.toward, False)
        return self._margins(logits), gradients

    def why_not(self, need: Need | None) -> str | None:
        """Say why it cannot meet a method's need. The result is None if it can."""
        lacks = self.runner.lacks
        if need and need in lacks:
            return f"{self.name} {LACKS['gradient' if 'gradient' in lacks else need]}."
        return None

    def require(self, need: Need) -> None:
        if reason := self.why_not(need):
            raise NotApplicable(reason)

    def _margins(self, logits: np.ndarray) -> np.ndarray:
        if not np.isfinite(logits).all():
            raise FundusError(f"{self.name} gives no finite score. Is its preprocessing right?")
        return self.toward.of(logits)

    def _logits_of_one(self, image: np.ndarray) -> np.ndarray:
        return self._pass_of_one(image)[0]

    def _pass_of_one(self, image: np.ndarray) -> Sequence[np.ndarray]:
        """A score and the CAM that follows it take one pass, for the class or its opposite."""
        margin = _unsigned(self.toward.own, self.toward.rivals)

        def compute(images: np.ndarray) -> Sequence[np.ndarray]:
            if "layer" in self.runner.lacks:
                return [self.runner.logits(images)]
            return self.runner.layer(images, margin)

        outputs: Sequence[np.ndarray] = self.latest.get(margin, image[None], compute)
        return outputs


def redrawn(kernels: Sequence[np.ndarray], share: float) -> dict[int, np.ndarray]:
    """Redraw the last kernels with their old spread, so that later normalization stays in range."""
    rng, drawn = np.random.default_rng(0), {}
    for n in range(len(kernels))[::-1][: int(np.ceil(share * len(kernels)))]:
        spread = np.sqrt(np.mean(np.square(kernels[n], dtype=np.float32)))
        drawn[n] = spread * rng.standard_normal(kernels[n].shape, np.float32)
    return drawn


_unsigned = functools.cache(Margin)  # one object for each, by which `Latest` knows it


def _floats(images: np.ndarray) -> np.ndarray:
    return images.astype(np.float32, copy=False)
