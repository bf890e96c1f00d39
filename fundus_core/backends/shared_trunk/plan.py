"""A flat Keras model as a list of plain operations, which `passes` runs in both directions."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fundus_core.backends.shared_trunk import winograd
from fundus_core.models.weights import LayerWeights
from fundus_core.runtime import keras, tf

layers = keras.layers
Kind = Literal[
    "scale", "convolve", "winograd", "depthwise", "max", "average", "sum", "join", "dense"
]
Padding = tuple[tuple[int, int], tuple[int, int]]
Tensors = dict[str, list[tf.Tensor]]
INPUT = "input"
NO_PADDING: Padding = ((0, 0), (0, 0))


@dataclass(frozen=True)
class Node:
    """`shapes` are its inputs', without the batch. `weights` are (layer, place), or a constant."""

    name: str
    kind: Kind
    inputs: tuple[str, ...]
    shapes: tuple[tuple[int, ...], ...]
    weights: tuple[tuple[str, int] | np.ndarray, ...] = ()
    window: tuple[int, int] = (1, 1)
    stride: int = 1
    padding: Padding = NO_PADDING
    relu: bool = False


def plan_of(model: keras.Model, *, shared: bool = False) -> list[Node]:
    """The weights of a `shared` part are held once, so they may take Winograd's larger form."""
    name_of, plan = {id(model.input): INPUT}, []
    # A padding waits to be merged into the layer that reads it.
    padded: dict[str, tuple[str, tuple[int, ...], Padding]] = {}
    for layer in model.layers[1:]:
        tensors = tf.nest.flatten(layer.input)
        inputs, shapes = tuple(name_of[id(x)] for x in tensors), tuple(x.shape[1:] for x in tensors)
        name_of[id(layer.output)] = layer.name
        node = Node(layer.name, "sum", inputs, shapes)
        if isinstance(layer, layers.ZeroPadding2D):
            padded[layer.name] = (inputs[0], shapes[0], layer.padding)
            continue
        if window := getattr(layer, "kernel_size", None) or getattr(layer, "pool_size", None):
            node = replace(node, window=window, stride=layer.strides[0])
            if inputs[0] in padded:
                source, shape, padding = padded[inputs[0]]
                node = replace(node, inputs=(source,), shapes=(shape,), padding=padding)
            elif layer.padding == "same":
                node = replace(node, padding=same_padding(node))
        plan += _nodes(layer, node, shared)
    return plan


def with_side_branches(plan: list[Node]) -> list[Node]:
    """A thin pair of convolutions beside each one adds a fold's change, so folds share the kernels."""

    def branched(node: Node) -> list[Node]:
        base, down, up = (f"{node.name}.{part}" for part in ("base", "down", "up"))
        shape = (*output_size(node).tolist(), -1)
        return [
            replace(node, name=base, weights=node.weights[:1], relu=False),
            replace(node, name=down, weights=((down, 0),), relu=False),
            Node(up, "convolve", (down,), (shape,), ((up, 0), (up, 1))),
            Node(node.name, "sum", (base, up), (shape, shape), relu=node.relu),
        ]

    return [new for x in plan for new in (branched(x) if x.kind == "convolve" else [x])]


def without_winograd(plan: list[Node]) -> list[Node]:
    return [replace(node, kind="convolve") if node.kind == "winograd" else node for node in plan]


def output_size(node: Node) -> np.ndarray:
    """Its rows and columns."""
    return (node.shapes[0][:2] + np.sum(node.padding, axis=1) - node.window) // node.stride + 1


def tensors_for(plan: list[Node], weights: LayerWeights) -> Tensors:
    """A Winograd node's kernel is followed by its bias and its transformed kernel."""

    def arrays(node: Node) -> list[np.ndarray]:
        own = [x if isinstance(x, np.ndarray) else weights[x[0]][x[1]] for x in node.weights]
        return [*own, winograd.transformed(own[0])] if node.kind == "winograd" else own

    return {x.name: [tf.constant(a, tf.float32) for a in arrays(x)] for x in plan if x.weights}


def same_padding(node: Node) -> Padding:
    """TensorFlow's, which puts an odd row below and an odd column to the right."""
    rows, columns = (
        max(-size % node.stride + span - node.stride, 0)
        for size, span in zip(node.shapes[0], node.window, strict=False)
    )
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)


def _nodes(layer: keras.Layer, node: Node, shared: bool) -> list[Node]:
    own = tuple((layer.name, place) for place in range(len(layer.weights)))
    relu = getattr(layer, "activation", None) is keras.activations.relu
    node, inner = replace(node, weights=own, relu=relu), f"{layer.name}.inner"
    match layer:
        case layers.SeparableConv2D():
            spread = replace(node, name=inner, kind="depthwise", weights=own[:1], relu=False)
            return [spread, Node(node.name, "convolve", (inner,), node.shapes, own[1:], relu=relu)]
        case layers.Conv2D():
            pays = shared and winograd.pays(layer.kernel.shape, node.stride)
            return [replace(node, kind="winograd" if pays else "convolve")]
        case layers.Rescaling():
            affine = (np.array(layer.scale), np.array(layer.offset))
            return [replace(node, kind="scale", weights=affine)]
        case layers.MaxPooling2D():
            return [replace(node, kind="max")]
        case layers.AveragePooling2D():
            return [replace(node, kind="average")]
        case layers.Concatenate():
            return [replace(node, kind="join")]
        case layers.Dense():
            return [replace(node, kind="dense")]
        case layers.Add() | layers.Activation() | layers.Flatten():
            return [node]
    raise NotImplementedError(type(layer))
