"""A TensorFlow model in memory as a graph with constant weights: Keras 3, Keras 2 or a SavedModel."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fundus_core.errors import FundusError
from fundus_core.models.sources import first_line
from fundus_core.models.spec import InputSpec, KnownShape
from fundus_core.runtime import convert_variables_to_constants_v2, tf

CAM_MARK = "fundus_cam_layer"
_WEIGHTED = ("Conv2D", "DepthwiseConv2dNative", "MatMul")


@dataclass(frozen=True, eq=False)
class FrozenGraph:
    """Call it within a traced function, to add its operations to that function's graph."""

    graph: Any
    input: str
    outputs: list[str]

    @classmethod
    def of(cls, model: Any, spec: InputSpec, shape: KnownShape) -> FrozenGraph:
        try:
            if hasattr(model, "layers"):
                pictures = tf.TensorSpec(
                    (None, *(spec.shape or shape[:2]), 1 if spec.channel else 3)
                )
                with marking(model, spec.cam_layer):
                    call = tf.function(lambda x: outputs_of(model, x), autograph=False)
                    function = call.get_concrete_function(pictures)
            else:
                function = model.signatures["serving_default"]
            frozen = convert_variables_to_constants_v2(function, aggressive_inlining=True)
        except Exception as error:  # TensorFlow's errors share no type
            raise FundusError(
                f"The model cannot be run on one picture: {first_line(error)}"
            ) from error
        outputs = [x.name for x in frozen.outputs]
        return cls(frozen.graph.as_graph_def(), frozen.inputs[0].name, outputs)

    def __call__(self, given: tf.Tensor) -> list[tf.Tensor]:
        outputs: list[tf.Tensor] = tf.graph_util.import_graph_def(
            self.graph, {self.input: given}, self.outputs, name="model"
        )
        return outputs

    def constants(self) -> list[np.ndarray]:
        return [tf.make_ndarray(x.attr["value"].tensor) for x in self.graph.node if x.op == "Const"]

    def with_copied_kernels(self) -> tuple[FrozenGraph, list[Any]]:
        """Give a copy, and the stored tensors of its kernels from the input upwards."""
        (graph := type(self.graph)()).CopyFrom(self.graph)
        nodes, kernels = {node.name: node for node in graph.node}, {}
        for node in (x for x in graph.node if x.op in _WEIGHTED):
            source = nodes[node.input[1].partition(":")[0]]
            while source.op in ("Identity", "Cast"):
                source = nodes[source.input[0].partition(":")[0]]
            if source.op == "Const":
                kernels[source.name] = source.attr["value"].tensor
        return replace(self, graph=graph), list(kernels.values())


def outputs_of(model: Any, given: tf.Tensor) -> list[tf.Tensor]:
    """Call a Keras model, and give its outputs in the order of `model.outputs`."""
    if getattr(model, "inputs", None) and not hasattr(model, "add"):  # a functional model
        given = tf.nest.pack_sequence_as(model.input, [given])
    outputs: list[tf.Tensor] = tf.nest.flatten(model(given, training=False))
    return outputs


def layers_of(model: Any) -> Iterator[Any]:
    """Give every layer, also those inside a nested model, from the input upwards."""
    for layer in model.layers:
        yield layer
        if hasattr(layer, "layers"):
            yield from layers_of(layer)


@contextmanager
def marking(model: Any, name: str | None) -> Iterator[None]:
    """While it lasts, the named layer's output gets an operation by which a graph shows it."""
    calls = {layer: layer.call for layer in layers_of(model) if layer.name == name}
    for layer, call in calls.items():
        layer.call = lambda *x, _call=call, **y: tf.identity(_call(*x, **y), name=CAM_MARK)
    try:
        yield
    finally:
        for layer in calls:
            del layer.call
