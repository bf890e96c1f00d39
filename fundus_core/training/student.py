"""A network that can learn from nothing: each convolution with a BatchNorm that folds away."""

import numpy as np

from fundus_core.runtime import keras, tf

_MOMENTUM, _EPSILON = 0.03, 1e-3


class Normalised(keras.layers.Layer):  # type: ignore[misc]
    """Stands in for a convolution. It starts near the identity, so that depth costs no time."""

    def __init__(self, original: keras.Layer, rng: np.random.Generator) -> None:
        super().__init__(name=original.name)
        self.strides, self.padding = original.strides, original.padding.upper()
        self.activation = original.activation
        *shapes, (width,) = (weight.shape for weight in original.weights)
        ends_branch = len(shapes) == 2 and self.activation is keras.activations.linear
        self.kernels = [self._variable(_first_kernel(rng, shape)) for shape in shapes]
        self.scale = self._variable(np.full(width, 0.3 if ends_branch else 1.0))
        self.offset = self._variable(np.zeros(width))
        self.mean = self._variable(np.zeros(width), trainable=False)
        self.variance = self._variable(np.ones(width), trainable=False)
        self.settled = False
        self.compute_output_shape = original.compute_output_shape

    def call(self, x: tf.Tensor) -> tf.Tensor:
        if self.settled:
            *kernels, bias = self.folded()
            x = tf.nn.bias_add(self._convolve(x, kernels), tf.cast(bias, x.dtype))
            return self.activation(x)
        x, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            self._convolve(x, self.kernels), self.scale.value, self.offset.value, epsilon=_EPSILON
        )
        self.mean.assign_add(_MOMENTUM * (mean - self.mean))
        self.variance.assign_add(_MOMENTUM * (variance - self.variance))
        return self.activation(x)

    def folded(self) -> list[tf.Tensor]:
        """The weights of the convolution that it stands in for."""
        factor = self.scale * tf.math.rsqrt(self.variance + _EPSILON)
        *depthwise, kernel = (kernel.value for kernel in self.kernels)
        return [*depthwise, kernel * factor, self.offset - self.mean * factor]

    def _convolve(self, x: tf.Tensor, kernels: list[tf.Tensor]) -> tf.Tensor:
        *depthwise, kernel = (tf.cast(kernel, x.dtype) for kernel in kernels)
        if depthwise:
            x = tf.nn.depthwise_conv2d(x, depthwise[0], [1, 1, 1, 1], self.padding)
        return tf.nn.conv2d(x, kernel, self.strides, self.padding)

    def _variable(self, value: np.ndarray, *, trainable: bool = True) -> keras.Variable:
        return self.add_weight(
            value.shape,
            lambda shape, dtype: tf.constant(value, dtype),
            trainable=trainable,
            autocast=False,
        )


def as_student(model: keras.Model, rng: np.random.Generator) -> keras.Model:
    return keras.models.clone_model(
        model, clone_function=lambda layer: Normalised(layer, rng) if layer.weights else layer
    )


def _first_kernel(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns, inputs, outputs = shape
    kernel = rng.normal(0, (rows * columns * inputs) ** -0.5, shape)
    if outputs == 1:  # depthwise
        kernel = rng.normal(0, 0.1, shape)
        kernel[1, 1] += 0.3
    elif inputs == outputs and rows > 1:
        kernel *= 0.5
        kernel[1, 1] += np.eye(inputs)
    return kernel
