"""A classifier in graph mode. Its margin is the glaucoma logit minus the normal logit."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fundus_core.networks.architectures import Grid
from fundus_core.runtime import keras, tf

Weights = Sequence[Sequence[tf.Tensor]]


@tf.RegisterGradient("FundusGuidedRelu")  # type: ignore[untyped-decorator]
def _guided_relu_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.ReluGrad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


@tf.RegisterGradient("FundusGuidedRelu6")  # type: ignore[untyped-decorator]
def _guided_relu6_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.Relu6Grad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


GUIDED = {"Relu": "FundusGuidedRelu", "Relu6": "FundusGuidedRelu6"}


class Graphs:
    """One architecture's traced functions. A fold's weights are their arguments, never their state.

    `trunk` takes RGB in 0..255, `last_stage` ends at the CAM layer, and `top` gives two logits.
    """

    def __init__(self, trunk: keras.Model, last_stage: keras.Model, top: keras.Model, grid: Grid):
        self.trunk, self.last_stage, self.top, self.grid = trunk, last_stage, top, grid
        self.size: int = trunk.input_shape[1]
        self.features = tf.function(
            lambda images: trunk(images),
            input_signature=[tf.TensorSpec(trunk.input_shape)],
            autograph=False,
        )
        self.tail = self._trace(self._tail, last_stage)
        self.gradients = self._trace(functools.partial(self._gradients, {}), trunk)
        self.guided_gradients = self._trace(functools.partial(self._gradients, GUIDED), trunk)
        self._remembered: tuple[np.ndarray, tf.Tensor] = (np.empty(0), None)

    def own_weights(self) -> Weights:
        parts = (self.last_stage, self.top)
        return [[tf.constant(w.numpy()) for w in part.trainable_variables] for part in parts]

    def features_of(self, images: np.ndarray) -> tf.Tensor:
        """The trunk's output, remembered so that folds and methods share the pass."""
        content, features = self._remembered
        if not np.array_equal(content, images):
            features = self.features(content := images.astype(np.float32))
            self._remembered = (content, features)
        return features

    def _trace(self, function: Callable[..., Any], first: keras.Model) -> Callable[..., Any]:
        parts = (self.last_stage, self.top)
        weights = [[tf.TensorSpec(w.shape) for w in part.trainable_variables] for part in parts]
        signature = [weights, tf.TensorSpec(first.input_shape)]
        traced: Callable[..., Any] = tf.function(function, signature, autograph=False)
        return traced

    def _forward(self, weights: Weights, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        activations = _call_with(self.last_stage, weights[0], features)
        logits = _call_with(self.top, weights[1], activations)
        return logits[:, 1] - logits[:, 0], activations

    def _tail(self, weights: Weights, features: tf.Tensor) -> tuple[tf.Tensor, ...]:
        margins, activations = self._forward(weights, features)
        return margins, activations, tf.gradients(margins, activations)[0]

    def _gradients(self, rules: dict[str, str], weights: Weights, images: tf.Tensor) -> tf.Tensor:
        with tf.compat.v1.get_default_graph().gradient_override_map(rules):
            margins, _ = self._forward(weights, self.trunk(images))
        return tf.gradients(margins, images)[0]


@dataclass(frozen=True, eq=False)
class Network:
    """Images are (n, size, size, 3), RGB in 0..255."""

    graphs: Graphs
    weights: Weights

    def margins(self, images: np.ndarray) -> np.ndarray:
        return np.asarray(self.graphs.tail(self.weights, self.graphs.features_of(images))[0])

    def margin(self, image: np.ndarray) -> float:
        return float(self.margins(image[None])[0])

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The CAM layer's (rows, columns, channels), and the margin's gradient there."""
        _, activations, slopes = self.graphs.tail(
            self.weights, self.graphs.features_of(image[None])
        )
        return activations.numpy()[0], slopes.numpy()[0]

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray:
        graph = self.graphs.guided_gradients if guided else self.graphs.gradients
        return np.asarray(graph(self.weights, images.astype(np.float32, copy=False)))

    @functools.cached_property
    def opposite(self) -> "Network":
        """The same network with its two logits swapped, whose margin speaks for normal."""
        *rest, kernel, bias = self.weights[1]
        return Network(self.graphs, [self.weights[0], [*rest, kernel[:, ::-1], bias[::-1]]])

    @property
    def grid(self) -> Grid:
        return self.graphs.grid


def _call_with(model: keras.Model, weights: Sequence[tf.Tensor], inputs: tf.Tensor) -> tf.Tensor:
    return model.stateless_call(weights, model.non_trainable_variables, inputs)[0]
