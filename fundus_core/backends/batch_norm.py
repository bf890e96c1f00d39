"""Fold a Keras model's batch normalization into its convolutions, which shortens each pass."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from fundus_core.runtime import keras, tf

layers = keras.layers
_CONVOLUTIONS = (layers.Conv2D, layers.DepthwiseConv2D, layers.SeparableConv2D)


def fold_batch_norms(model: keras.Model, keep: str | None = None) -> None:
    """Change the model in place. Its outputs stay the same, as do those of the layer `keep`."""
    graphs = list(dict.fromkeys(_graphs(model)))
    calls = Counter(node.operation for graph in graphs for node in _nodes(graph))
    for graph in graphs:
        nodes = _nodes(graph)
        read = [*graph.outputs, *(tensor for node in nodes for tensor in node.input_tensors)]
        readers = Counter(map(id, read))
        maker = {id(tensor): node.operation for node in nodes for tensor in node.outputs}
        for node in nodes:
            if type(norm := node.operation) is layers.BatchNormalization:
                given = id(node.input_tensors[0])
                convolution: Any = maker.get(given)
                is_a_pair = readers[given] == calls[norm] == calls[convolution] == 1
                if is_a_pair and _can_fold(convolution, norm) and convolution.name != keep:
                    _fold(convolution, norm)


def _graphs(model: keras.Model) -> Iterator[Any]:
    """Keras has no public way to ask which layer reads which."""
    graph = model._functional if isinstance(model, keras.Sequential) else model
    if hasattr(graph, "_nodes_by_depth"):
        yield graph
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            yield from _graphs(layer)


def _nodes(graph: Any) -> list[Any]:
    return [node for nodes in graph._nodes_by_depth.values() for node in nodes]


def _can_fold(convolution: Any, norm: Any) -> bool:
    return (
        type(convolution) in _CONVOLUTIONS
        and convolution.activation is keras.activations.linear
        and convolution.data_format == "channels_last"
        and norm.axis in (-1, 3)
        and not getattr(convolution, "lora_enabled", False)
        and all(weight.dtype == "float32" for weight in convolution.weights)
    )


def _fold(convolution: Any, norm: Any) -> None:
    gain = (norm.gamma.numpy() if norm.scale else 1) / np.sqrt(
        norm.moving_variance.numpy() + norm.epsilon
    )
    shift = (norm.beta.numpy() if norm.center else 0) - gain * norm.moving_mean.numpy()
    is_separable = type(convolution) is layers.SeparableConv2D
    kernel = convolution.pointwise_kernel if is_separable else convolution.kernel
    # A depthwise kernel's outputs run over its last two axes.
    outputs = kernel.shape[2:] if type(convolution) is layers.DepthwiseConv2D else -1
    kernel.assign(kernel.numpy() * gain.reshape(outputs))
    if convolution.use_bias:
        convolution.bias.assign(gain * convolution.bias.numpy() + shift)
        norm.call = lambda inputs, **options: tf.identity(inputs)
    else:
        norm.call = lambda inputs, **options: tf.nn.bias_add(inputs, shift)
