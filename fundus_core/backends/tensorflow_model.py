"""Run a Keras model or a SavedModel. It is taken apart in its traced graph, so nesting is no matter."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from fundus_core.backends.batch_norm import fold_batch_norms
from fundus_core.backends.heads import Head, Margin
from fundus_core.backends.own_network import redrawn
from fundus_core.backends.protocol import Need
from fundus_core.backends.receptive import POOLS, grids
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.frozen import CAM_MARK, FrozenGraph, layers_of, marking, outputs_of
from fundus_core.models.keras_files import inspect_file
from fundus_core.models.model import STAGES, Model
from fundus_core.models.sources import first_line
from fundus_core.runtime import keras, tf

_NO_NEW_FEATURES = (*POOLS, "Identity", "Pad", "Reshape", "Cast")
_SQUASHES = {"Softmax": "softmax", "Sigmoid": "sigmoid"}
_LINEAR = ("BiasAdd", "MatMul", "AddV2", "Mean")
_GUIDED = {"Relu": "FundusGuidedRelu", "Relu6": "FundusGuidedRelu6"}
Call = Callable[[tf.Tensor], list[tf.Tensor]]


@tf.RegisterGradient("FundusGuidedRelu")  # type: ignore[untyped-decorator]
def _guided_relu_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.ReluGrad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


@tf.RegisterGradient("FundusGuidedRelu6")  # type: ignore[untyped-decorator]
def _guided_relu6_gradient(relu: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.Relu6Grad(gradients=tf.nn.relu(gradient), features=relu.outputs[0])


class TensorFlowRunner:
    """`call` adds the model to the graph that is being traced."""

    def __init__(self, call: Call, model: Model) -> None:
        self.call, self.model = call, model
        self.lacks: set[Need] = set()
        pictures, index = tf.TensorSpec((None, *model.input.shape, 3)), tf.TensorSpec((), tf.int32)
        signature = [pictures, index, tf.TensorSpec((None,), tf.int32), tf.TensorSpec(())]
        trace = functools.partial(tf.function, input_signature=signature, autograph=False)
        self._forward = trace(self._traced_forward).get_concrete_function()
        self._plain = trace(functools.partial(self._traced_gradients, {}))
        self._guided = trace(functools.partial(self._traced_gradients, _GUIDED))

    @classmethod
    def of_file(cls, model: Model) -> TensorFlowRunner:
        is_keras_2 = inspect_file(model.path).is_keras_2  # which refuses an unsafe file
        try:
            with warnings.catch_warnings(action="ignore"):
                if is_keras_2:
                    import tf_keras
                library = tf_keras if is_keras_2 else keras
                loaded = library.models.load_model(model.path, compile=False, safe_mode=True)
                weights = (
                    w for x in layers_of(loaded) if not hasattr(x, "layers") for w in x.weights
                )
                kernels = [w for w in weights if w.name.removesuffix(":0").endswith("kernel")]
                if model.randomized:
                    for n, drawn in redrawn([w.numpy() for w in kernels], _share(model)).items():
                        kernels[n].assign(drawn)
                return cls.of_keras(loaded, model)
        except FundusError:
            raise
        except Exception as error:  # Keras's errors share no type
            raise UnreadableFile(
                f"Keras {2 if is_keras_2 else 3} cannot load or run {model.name}: {first_line(error)}"
            ) from error

    @classmethod
    def of_keras(cls, network: Any, model: Model) -> TensorFlowRunner:
        """The runner takes the network over."""
        if isinstance(network, keras.Model):
            fold_batch_norms(network, keep=model.spec.cam_layer)
            for layer in (network, *layers_of(network)):
                layer.dtype_policy = "float32"
        with marking(network, model.spec.cam_layer):
            return cls(functools.partial(outputs_of, network), model)

    @classmethod
    def of_frozen(cls, graph: FrozenGraph, model: Model) -> TensorFlowRunner:
        if model.randomized:
            graph, kernels = graph.with_copied_kernels()
            for n, drawn in redrawn(list(map(tf.make_ndarray, kernels)), _share(model)).items():
                kernels[n].CopyFrom(tf.make_tensor_proto(drawn))
        return cls(graph, model)

    def logits(self, images: np.ndarray, *, before_gradients: bool = False) -> np.ndarray:
        return self.layer(images, Margin(0, (0,)))[0]

    def layer(self, images: np.ndarray, margin: Margin) -> list[np.ndarray]:
        return _run(self._forward, images, margin)

    def gradients(self, images: np.ndarray, margin: Margin, guided: bool) -> list[np.ndarray]:
        return _run(self._guided if guided else self._plain, images, margin)

    def _logits(self, images: tf.Tensor) -> tf.Tensor:
        """Outputs that are no row of scores, such as a mask, are passed over."""
        matrix, offset = (array.astype(np.float32) for array in self.model.spec.affine)
        outputs = self.call(tf.nn.conv2d(images, matrix[None, None], 1, "VALID") + offset)
        heads, logits = [], []
        for output in (x for x in outputs if x.shape.rank in (1, 2)):
            units = output.shape[1] if output.shape.rank == 2 else 1
            while output.op.type in ("Identity", "Cast", "Reshape", "Squeeze"):
                output = output.op.inputs[0]
            squash: Any = _SQUASHES.get(output.op.type)
            if not (squash or output.op.type in _LINEAR or self.model.spec.activation):
                raise FundusError(
                    f"{self.model.name} ends in {output.op.type}, and not in a softmax, sigmoids or "
                    "logits. If its outputs are logits all the same, state its activation."
                )
            heads.append(Head(units, squash))
            raw = output.op.inputs[0] if squash else output
            logits.append(tf.cast(tf.reshape(raw, (-1, units)), tf.float32))
        if not heads:
            raise FundusError(f"{self.model.name} gives no row of scores for a picture.")
        self.heads = heads
        return tf.concat(logits, 1)

    def _traced_forward(self, images: tf.Tensor, *margin: tf.Tensor) -> tuple[tf.Tensor, ...]:
        logits, looks = self._logits(images), grids(images)
        if not any(x.type in _GUIDED for x in images.graph.get_operations()):
            self.lacks.add("relu")
        scores, named = _margins(logits, *margin), self.model.spec.cam_layer
        maps = [images.graph.get_tensor_by_name(name) for name in looks]
        maps = [x for x in maps[2:] if x.shape.rank == 4]  # after the preprocessing
        if named:
            marked = [x for x in maps if x.op.name.endswith(CAM_MARK)]
            maps = marked or [x for x in maps if named in x.op.name.split("/")]
        else:
            maps = [x for x in maps[1:] if x.op.type not in _NO_NEW_FEATURES]
        leading = _ancestors(logits)
        if maps := [x for x in maps if x.op in leading]:
            self.grid = looks[maps[-1].name]
            return logits, maps[-1], tf.gradients(scores, maps[-1])[0]
        if named:
            raise FundusError(f"{self.model.name} has no convolutional layer {named}.")
        self.lacks.add("layer")
        return (logits,)

    def _traced_gradients(
        self, rules: dict[str, str], images: tf.Tensor, *margin: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        with images.graph.gradient_override_map(rules):
            logits = self._logits(images)
        return logits, tf.gradients(_margins(logits, *margin), images)[0]


def _margins(logits: tf.Tensor, own: tf.Tensor, rivals: tf.Tensor, sign: tf.Tensor) -> tf.Tensor:
    padded = tf.pad(logits, [(0, 0), (0, 1)])
    return sign * (padded[:, own] - tf.reduce_logsumexp(tf.gather(padded, rivals, axis=1), 1))


def _ancestors(tensor: tf.Tensor) -> set[tf.Operation]:
    found = {tensor.op}
    for operation in reversed(tensor.graph.get_operations()):
        found.update(x.op for x in operation.inputs if operation in found)
    return found


def _run(graph: Any, images: np.ndarray, margin: Margin) -> list[np.ndarray]:
    arguments = (
        images,
        np.int32(margin.own),
        np.array(margin.rivals, np.int32),
        np.float32(margin.sign),
    )
    return [np.asarray(x) for x in graph(*map(tf.constant, arguments))]


def _share(model: Model) -> float:
    return model.randomized / STAGES
