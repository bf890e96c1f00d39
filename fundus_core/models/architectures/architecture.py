"""What an architecture's file must state. Reading such a file imports no TensorFlow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fundus_core.models.hub import HubWeights

Tensor = Any  # a keras.KerasTensor
Stage = Callable[[Tensor], Tensor]
LayerWeights = dict[str, list[np.ndarray]]


class _Layers:
    """Stands for `keras.layers`, which it imports only when a layer is first built."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        from fundus_core.runtime import keras

        return getattr(keras.layers, name)


layers = _Layers()


@dataclass(frozen=True)
class Grid:
    """Where a layer's cells look: cell i is centred on the input's pixel first + i * stride.

    That holds down the input, and across it too unless `across` says otherwise.
    """

    first: float
    stride: float
    across: Grid | None = None

    @property
    def axes(self) -> tuple[Grid, Grid]:
        """The grid down the input, and the one across it."""
        down = Grid(self.first, self.stride)
        return down, self.across or down

    def beside(self, across: Grid) -> Grid:
        """Join this grid, down the input, with one across it."""
        return self if across == self else Grid(self.first, self.stride, across)


@dataclass(frozen=True)
class Relay:
    """How the last stage is reset to pass on the trunk's features. See docs/training.md.

    It reads every `step`-th cell of the layer `source`, and has room for `width` features.
    `weights` turns a matrix that standardizes those features into the last stage's weights.
    """

    source: str
    step: int
    width: int
    weights: Callable[[np.ndarray], LayerWeights]


@dataclass(frozen=True)
class Lesson:
    """Steps of distillation on squares whose side is that `share` of the crop's."""

    share: float
    batch: int
    steps: int


@dataclass(frozen=True)
class Architecture:
    """A convolutional network, and how `fundus train` trains it.

    Attributes
    ----------
    name, title, colour : str
        Its file's name, which commands use; its name on screens and in `keras.applications`; and
        its colour in charts.
    size : int
        The input's side in pixels.
    preprocessing : str
        Keras's mode for its application, which the paper's recipe uses.
    stem, middle_stage, last_stage : callable
        They add the layers from RGB in 0..255 to stride 8, on to stride 16, and on to the layer
        `cam_layer`, whose cells lie on `grid`. The first two are the trunk.
    dropout : float
        The rate in the head.
    start, starting_weights
        The ImageNet download that the base starts from, and a function that reads it by layer.
    lessons, distillation_rate, taps
        Without a `start`, the base is distilled: in these lessons, at this learning rate, and at
        these layers of strides 4, 8 and 16.
    """

    name: str
    title: str
    colour: str
    size: int
    preprocessing: str
    stem: Stage
    middle_stage: Stage
    last_stage: Stage
    cam_layer: str
    grid: Grid
    dropout: float
    relay: Relay
    start: HubWeights | None = None
    starting_weights: Callable[[], LayerWeights] = dict
    lessons: tuple[Lesson, ...] = ()
    distillation_rate: float = 1e-3
    taps: dict[str, Grid] = field(default_factory=dict, hash=False)

    @property
    def stages(self) -> list[Stage]:
        return [self.stem, self.middle_stage, self.last_stage]
