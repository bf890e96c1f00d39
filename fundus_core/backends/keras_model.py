"""Any Keras classifier as a network. It is taken apart in its traced graph, so nesting is no matter."""

import functools
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fundus_core.backends.batch_norm import fold_batch_norms
from fundus_core.backends.latest import Latest
from fundus_core.backends.receptive import POOLS, grids
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.architectures import Grid
from fundus_core.models.keras_files import InputSpec, input_size
from fundus_core.models.model import Model
from fundus_core.runtime import keras, tf

_NO_NEW_FEATURES = (*POOLS, "Identity", "Pad", "Reshape", "Cast")
_MARK = "fundus_cam_layer"
_LINEAR = ("BiasAdd", "MatMul", "AddV2")
_GUIDED = {"Relu": "FundusGuidedRelu", "Relu6": "FundusGuidedRelu6"}


@tf.RegisterGradient("FundusGuidedRelu")  # type: ignore[untyped-decorator]
def _guided_relu_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.ReluGrad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


@tf.RegisterGradient("FundusGuidedRelu6")  # type: ignore[untyped-decorator]
def _guided_relu6_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.Relu6Grad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


class _Traced:
    def __init__(self, model: keras.Model, spec: InputSpec, size: int, name: str) -> None:
        self.model, self.spec, self.name = model, spec, name
        signature = [tf.TensorSpec((None, size, size, 3)), tf.TensorSpec(())]
        trace = functools.partial(tf.function, input_signature=signature, autograph=False)
        self.forward = trace(self._forward)
        self.gradients = trace(functools.partial(self._gradients, {}))
        self.guided_gradients = trace(functools.partial(self._gradients, _GUIDED))
        self.forward.get_concrete_function()
        self.single = Latest()

    def _margins(self, images: tf.Tensor, sign: tf.Tensor) -> tf.Tensor:
        matrix, offset = (array.astype(np.float32) for array in self.spec.affine)
        given = tf.nn.conv2d(images, matrix[None, None], 1, "VALID") + offset
        given = tf.nest.pack_sequence_as(self.model.input, [given])
        outputs = tf.nest.flatten(self.model(given, training=False))
        output, units = outputs[0], outputs[0].shape[1:]
        while output.op.type in ("Identity", "Cast"):
            output = output.op.inputs[0]
        squash = {1: "Sigmoid", 2: "Softmax"}.get(units[0]) if units.rank == 1 else None
        if len(outputs) > 1 or not squash or output.op.type not in (squash, *_LINEAR):
            raise FundusError(
                f"{self.name} must end in a softmax over two classes, one sigmoid, or their logits."
            )
        logits = output.op.inputs[0] if output.op.type == squash else output
        return sign * (logits[:, 1] - logits[:, 0] if squash == "Softmax" else logits[:, 0])

    def _forward(self, images: tf.Tensor, sign: tf.Tensor) -> tuple[tf.Tensor, ...]:
        margins, looks = self._margins(images, sign), grids(images)
        maps = [images.graph.get_tensor_by_name(name) for name in looks]
        if named := self.spec.cam_layer:
            maps = [x for x in maps if x.op.name.endswith(_MARK)]
        else:
            maps = [x for x in maps if x.op.type not in _NO_NEW_FEATURES]
        gradients = maps and tf.gradients(margins, maps[-1])[0]
        if not maps or maps[-1].shape.rank != 4 or gradients is None:
            raise FundusError(f"{self.name} has no convolutional layer {named or 'for the CAMs'}.")
        self.grid = looks[maps[-1].name]
        return margins, maps[-1], gradients

    def _gradients(
        self, rules: dict[str, str], images: tf.Tensor, sign: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        with images.graph.gradient_override_map(rules):
            margins = self._margins(images, sign)
        return margins, tf.gradients(margins, images)[0]


@dataclass(frozen=True, eq=False)
class KerasNetwork:
    """A Keras model as a `Classifier`. `sign` is 1 if its margin speaks for glaucoma, else -1."""

    traced: _Traced
    sign: float

    @classmethod
    def of(
        cls, model: Model, change: Callable[[list[keras.Layer]], None] | None = None
    ) -> KerasNetwork:
        """`change` may alter the weights of the layers, which it gets from the input upwards."""
        size = input_size(model.path, model.spec)  # which refuses an unsafe file
        try:
            with warnings.catch_warnings(action="ignore"):
                loaded = keras.saving.load_model(model.path, compile=False, safe_mode=True)
                if change:
                    change([x for x in _layers(loaded) if not isinstance(x, keras.Model)])
                return cls.of_keras(loaded, model.spec, size, model.name)
        except FundusError:
            raise
        except Exception as error:  # Keras's errors share no type
            reason = str(error).strip().partition("\n")[0][:200]
            raise UnreadableFile(
                f"Keras 3 cannot load or run {model.path.name}: {reason}"
            ) from error

    @classmethod
    def of_keras(cls, model: keras.Model, spec: InputSpec, size: int, name: str) -> KerasNetwork:
        """The network takes the model over."""
        if isinstance(model, keras.Sequential):
            model = keras.Model(model.inputs[0], model.outputs[0])
        fold_batch_norms(model, keep=spec.cam_layer)
        for layer in (model, *_layers(model)):
            layer.dtype_policy = "float32"
            if layer.name == spec.cam_layer:
                _mark_output(layer)
        sign = 1.0 if spec.positive == "glaucoma" else -1.0
        return cls(_Traced(model, spec, size, name), sign)

    def margins(self, images: np.ndarray, *, near: np.ndarray | None = None) -> np.ndarray:
        return self.sign * self._forward(images)[0]

    def margin(self, image: np.ndarray) -> float:
        return self.sign * float(self._forward_of_one(image)[0][0])

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _, activations, gradients = self._forward_of_one(image)
        return activations[0].copy(), self.sign * gradients[0]

    def base_activations(self, image: np.ndarray) -> np.ndarray:
        return self.activations(image)[0]

    def margin_before_gradient(self, image: np.ndarray) -> float:
        return self.margin(image)

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray:
        graph = self.traced.guided_gradients if guided else self.traced.gradients
        return _run(graph, images, self.sign)[1]

    def margins_and_gradients(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margins, gradients = _run(self.traced.gradients, images, self.sign)
        return margins, gradients

    @property
    def opposite(self) -> KerasNetwork:
        return replace(self, sign=-self.sign)

    @property
    def grid(self) -> Grid:
        return self.traced.grid

    def _forward(self, images: np.ndarray) -> list[np.ndarray]:
        """Give the margins, the CAM layer and its gradients, as if `sign` were 1."""
        outputs = _run(self.traced.forward, images, 1)
        if not np.isfinite(outputs[0]).all():
            raise FundusError(
                f"{self.traced.name} gives no finite score. Is its preprocessing right?"
            )
        return outputs

    def _forward_of_one(self, image: np.ndarray) -> list[np.ndarray]:
        """A score and the CAM that follows it take one pass, for either class."""
        outputs: list[np.ndarray] = self.traced.single.get(self.traced, image[None], self._forward)
        return outputs


def _run(graph: Any, images: np.ndarray, sign: float) -> list[np.ndarray]:
    return [np.asarray(x) for x in graph(images.astype(np.float32, copy=False), np.float32(sign))]


def _mark_output(layer: keras.Layer) -> None:
    call = layer.call
    layer.call = lambda *inputs, **options: tf.identity(call(*inputs, **options), name=_MARK)


def _layers(model: keras.Model) -> Iterator[keras.Layer]:
    for layer in model.layers:
        yield layer
        if isinstance(layer, keras.Model):
            yield from _layers(layer)
