"""A fold in graph mode. Its margin is the glaucoma logit minus the normal logit."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fundus_core.backends.latest import Latest
from fundus_core.backends.shared_trunk.passes import Values, backward, forward, needed_backward
from fundus_core.backends.shared_trunk.patches import Patcher
from fundus_core.backends.shared_trunk.plan import INPUT, Node, Tensors, without_winograd
from fundus_core.models.architectures import Grid
from fundus_core.precision import Precision
from fundus_core.runtime import tf

# These are large, so all architectures share them.
_kept, _patcher, _batch = Latest(), Latest(), Latest()


class Graphs:
    """One base's traced functions. A fold's weights are their arguments, never their state.

    `trunk` takes RGB in 0..255, `last_stage` ends at the CAM layer, and `head` gives two logits.
    """

    def __init__(
        self,
        trunk: list[Node],
        last_stage: list[Node],
        head: list[Node],
        weights: Tensors,
        grid: Grid,
    ) -> None:
        self.trunk, self.last_stage, self.head = trunk, last_stage, head
        self.weights, self.grid = weights, grid
        self._has_winograd = any(node.kind == "winograd" for node in trunk)
        self.tail = _traced(self._tail)
        self.gradients = _traced(functools.partial(self._gradients, False))
        self.guided_gradients = _traced(functools.partial(self._gradients, True))
        self._keeping = {
            plain: _traced(functools.partial(self._keep, plain)) for plain in (False, True)
        }
        self._from_node = functools.cache(lambda n: _traced(functools.partial(self._features, n)))
        self._single, self.single_tail = Latest(), Latest()
        self._copy = functools.cache(_in_bfloat16)

    @functools.cached_property
    def rounded(self) -> Graphs:
        """The same graphs in bfloat16, where Winograd's algorithm gains nothing."""
        trunk = without_winograd(self.trunk)
        weights = self.round(trunk, self.weights)
        return Graphs(trunk, self.last_stage, self.head, weights, self.grid)

    def round(self, plan: list[Node], weights: Tensors) -> Tensors:
        """Turn that plan's kernels and biases into bfloat16. What folds share is copied once."""
        names = [node.name for node in plan if node.kind in ("convolve", "depthwise")]
        return weights | {name: [self._copy(x.ref()) for x in weights[name][:2]] for name in names}

    def features(self, images: np.ndarray, near: np.ndarray | None = None) -> tf.Tensor:
        def compute(images: np.ndarray) -> tf.Tensor:
            done, given = 0, {INPUT: images}
            if near is not None:
                patcher = _patcher.get(
                    self, near, functools.partial(Patcher, self.trunk, self.weights)
                )
                done, given = patcher.run(images)
            return self._from_node(done)(given)

        return (self._single if len(images) == 1 else _batch).get(self, images, compute)

    def kept(self, images: np.ndarray) -> Values:
        # A map from one gradient shows each ReLU that rounding tips. A mean over many does not.
        keeping = self._keeping[len(images) == 1 or not self._has_winograd]
        return _kept.get(self, images, lambda images: keeping({INPUT: images}))

    def _features(self, done: int, given: Values) -> tf.Tensor:
        return forward(self.trunk[done:], self.weights, given)[self.trunk[-1].name]

    def _keep(self, plain: bool, given: Values) -> Values:
        values = forward(without_winograd(self.trunk) if plain else self.trunk, self.weights, given)
        last = self.trunk[-1].name
        return needed_backward(self.trunk, values) | {last: values[last]}

    def _head(self, weights: Tensors, x: tf.Tensor, guided: bool) -> tuple[tf.Tensor, tf.Tensor]:
        values = forward(self.head, weights, {INPUT: x})
        logits = values[self.head[-1].name]
        gradients = backward(
            self.head, weights, values, tf.ones_like(logits) * [-1, 1], guided=guided
        )
        return logits[:, 1] - logits[:, 0], gradients

    def _tail(self, given: Values, weights: Tensors) -> tuple[tf.Tensor, ...]:
        activations = forward(self.last_stage, weights, given)[self.last_stage[-1].name]
        return activations, *self._head(weights, activations, guided=False)

    def _gradients(
        self, guided: bool, kept: Values, weights: Tensors, *rounded: Tensors
    ) -> tuple[tf.Tensor, ...]:
        """With the fold's `rounded` weights too, only the way back is in bfloat16."""
        values = forward(self.last_stage, weights, {INPUT: kept[self.trunk[-1].name]})
        margins, gradients = self._head(weights, values[self.last_stage[-1].name], guided)
        back, weights = (self.rounded, rounded[0]) if rounded else (self, weights)
        gradients = tf.cast(gradients, back.weights[back.trunk[1].name][0].dtype)
        gradients = backward(self.last_stage, weights, values, gradients, guided=guided)
        return margins, backward(back.trunk, back.weights, kept, gradients, guided=guided)


@dataclass(frozen=True, eq=False)
class FoldNetwork:
    """A fold as a `Classifier`. `undoing` takes back the fold's own changes.

    `sign` is 1 if its margin speaks for glaucoma, else -1. `precision` is that of `margins` and
    the gradients; `margin` and the activations are always in float32.
    """

    graphs: Graphs
    weights: Tensors
    undoing: Tensors = field(default_factory=dict)
    sign: int = 1
    precision: Precision = "float32"

    def margins(self, images: np.ndarray, *, near: np.ndarray | None = None) -> np.ndarray:
        graphs, weights = self._for_batches
        features = graphs.features(images, near)
        return self.sign * np.asarray(graphs.tail({INPUT: features}, weights)[1])

    def margin(self, image: np.ndarray) -> float:
        return self.sign * float(self._tail_of_one(image)[1][0])

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        activations, _, gradients = self._tail_of_one(image)
        return activations.numpy()[0], self.sign * gradients.numpy()[0]

    def base_activations(self, image: np.ndarray) -> np.ndarray:
        return FoldNetwork(self.graphs, self.weights | self.undoing).activations(image)[0]

    def margin_before_gradient(self, image: np.ndarray) -> float:
        features = self.graphs.kept(image[None])[self.graphs.trunk[-1].name]
        return self.sign * float(self.graphs.tail({INPUT: features}, self.weights)[1][0])

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray:
        return self.margins_and_gradients(images, guided=guided)[1]

    def margins_and_gradients(
        self, images: np.ndarray, *, guided: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        graphs, weights = self._for_batches
        # A guided gradient does not just change its sign with the class, so the logits are swapped.
        kernel, bias = weights["output"]
        given = [weights | {"output": [kernel[:, :: self.sign], bias[:: self.sign]]}]
        if self.precision == "bfloat16 backward":
            given.append(graphs.round(graphs.last_stage, weights))
        graph = graphs.guided_gradients if guided else graphs.gradients
        margins, gradients = graph(graphs.kept(images), *given)
        return np.asarray(margins), np.asarray(gradients)

    @functools.cached_property
    def opposite(self) -> FoldNetwork:
        return replace(self, sign=-self.sign)

    @property
    def grid(self) -> Grid:
        return self.graphs.grid

    @functools.cached_property
    def _for_batches(self) -> tuple[Graphs, Tensors]:
        if self.precision != "bfloat16":
            return self.graphs, self.weights
        return self.graphs.rounded, self.graphs.round(self.graphs.last_stage, self.weights)

    def _tail(self, images: np.ndarray) -> tuple[tf.Tensor, ...]:
        return self.graphs.tail({INPUT: self.graphs.features(images)}, self.weights)

    def _tail_of_one(self, image: np.ndarray) -> tuple[tf.Tensor, ...]:
        """A score and the CAM that follows it take one pass, for either class."""
        return self.graphs.single_tail.get(self.weights, image[None], self._tail)


def _in_bfloat16(reference: Any) -> tf.Tensor:
    with tf.init_scope():  # which keeps it out of a graph that is being traced
        return tf.cast(reference.deref(), tf.bfloat16)


def _traced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Traced at its first call, for any number of the images in its first argument."""
    graphs: dict[tuple[int, ...], Callable[..., Any]] = {}

    def call(given: Values, *weights: Tensors) -> Any:
        # Folds can differ in the rank of their changes.
        widths = tuple(node[0].shape[-1] for each in weights for node in each.values())
        if widths not in graphs:
            batches = {
                name: tf.TensorSpec((None, *x.shape[1:]), x.dtype) for name, x in given.items()
            }
            fixed = tf.nest.map_structure(tf.TensorSpec.from_tensor, weights)
            traceable = tf.function(function, autograph=False)
            graphs[widths] = traceable.get_concrete_function(batches, *fixed)
        return graphs[widths](tf.nest.map_structure(tf.convert_to_tensor, given), *weights)

    return call
