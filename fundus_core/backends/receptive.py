"""Where each feature map of a traced network looks, worked out from its operations."""

import numpy as np

from fundus_core.models.architectures import Grid
from fundus_core.runtime import tf

POOLS = ("MaxPool", "AvgPool")
_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")


def grids(images: tf.Tensor) -> dict[str, Grid]:
    """Give the grid of each square feature map computed from `images`, by name and in order."""
    known = {images.name: Grid(0, 1)}
    for operation in images.graph.get_operations():
        inputs = list(operation.inputs)
        if operation.type == "BatchToSpaceND":  # the end of a dilated convolution
            inputs = [inputs[0].op.inputs[0].op.inputs[0]]
        sources = [tensor for tensor in inputs if tensor.name in known]
        if sources and operation.outputs and _is_map(output := operation.outputs[0]):
            each = [
                _through(operation, known[x.name], x.shape[1], output.shape[1]) for x in sources
            ]
            first, stride = np.mean([(grid.first, grid.stride) for grid in each], axis=0)
            known[output.name] = Grid(float(first), float(stride))
    return known


def _is_map(tensor: tf.Tensor) -> bool:
    shape = tensor.shape
    return bool(shape.rank in (3, 4) and shape[1] == shape[2] and (shape[1] or 0) > 1)


def _through(operation: tf.Operation, grid: Grid, before: int, after: int) -> Grid:
    step, shift = 1.0, (before - after) / 2
    if operation.type in (*POOLS, *_CONVOLUTIONS):
        step = operation.get_attr("strides")[1]
        if operation.type in POOLS:
            span = operation.get_attr("ksize")[1]
        else:
            span = (operation.inputs[1].shape[0] - 1) * operation.get_attr("dilations")[1] + 1
        padding = max((after - 1) * step + span - before, 0) // 2
        shift = (span - 1) / 2 - padding
    elif operation.type in ("Pad", "PadV2", "MirrorPad"):
        shift = -tf.get_static_value(operation.inputs[1])[1, 0]
    elif operation.type.startswith("Resize"):
        step = before / after
        shift = (step - 1) / 2
    return Grid(grid.first + shift * grid.stride, step * grid.stride)
