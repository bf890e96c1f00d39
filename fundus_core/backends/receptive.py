"""Where each feature map of a traced network looks, worked out from its operations."""

import numpy as np

from fundus_core.models.architectures import Grid
from fundus_core.runtime import tf

POOLS = ("MaxPool", "AvgPool")
_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")


def grids(images: tf.Tensor) -> dict[str, Grid]:
    """Give the grid of each feature map computed from `images`, by name and in order."""
    known = {images.name: Grid(0, 1)}
    for operation in images.graph.get_operations():
        inputs = list(operation.inputs)
        if operation.type == "BatchToSpaceND":  # the end of a dilated convolution
            inputs = [inputs[0].op.inputs[0].op.inputs[0]]
        sources = [tensor for tensor in inputs if tensor.name in known]
        if sources and operation.outputs and _is_map(output := operation.outputs[0]):
            down, across = (
                _mean([_through(operation, axis, known[x.name].axes[axis - 1], x) for x in sources])
                for axis in (1, 2)
            )
            known[output.name] = down.beside(across)
    return known


def _is_map(tensor: tf.Tensor) -> bool:
    shape = tensor.shape
    if shape.rank == 3:  # one channel of a map, and not a row of tokens
        return shape[1:] in (x.shape[1:3] for x in tensor.op.inputs if x.shape.rank in (3, 4))
    return bool(shape.rank == 4 and min(shape[1] or 0, shape[2] or 0) > 1)


def _mean(grids: list[Grid]) -> Grid:
    return Grid(*np.mean([(grid.first, grid.stride) for grid in grids], axis=0).tolist())


def _through(operation: tf.Operation, axis: int, grid: Grid, source: tf.Tensor) -> Grid:
    before, after = source.shape[axis], operation.outputs[0].shape[axis]
    step, shift = 1.0, (before - after) / 2
    if operation.type in (*POOLS, *_CONVOLUTIONS):
        step = operation.get_attr("strides")[axis]
        if operation.type in POOLS:
            span = operation.get_attr("ksize")[axis]
        else:
            span = (operation.inputs[1].shape[axis - 1] - 1) * operation.get_attr("dilations")[
                axis
            ] + 1
        padding = max((after - 1) * step + span - before, 0) // 2
        shift = (span - 1) / 2 - padding
    elif operation.type in ("Pad", "PadV2", "MirrorPad"):
        shift = -tf.get_static_value(operation.inputs[1])[axis, 0]
    elif operation.type.startswith("Resize"):
        step = before / after
        shift = (step - 1) / 2
    return Grid(grid.first + shift * grid.stride, step * grid.stride)
