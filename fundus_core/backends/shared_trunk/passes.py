"""Run a plan forwards, and backwards to its input.

The backward pass is written out, so that sister folds can share a forward pass, and nothing is kept
for the weights' gradients. A node computes in its weights' precision, or else in its input's.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from fundus_core.backends.shared_trunk import winograd
from fundus_core.backends.shared_trunk.plan import INPUT, NO_PADDING, Node, Tensors, same_padding
from fundus_core.runtime import tf

Values = dict[str, tf.Tensor]
LOWEST = -3e38  # which is finite in bfloat16 too
_LEAST_MIRRORED = 48  # channels; a convolution into fewer is slow


def forward(plan: list[Node], weights: Tensors, given: Values) -> Values:
    """Every node's output, by name."""
    values, readers = dict(given), Counter(name for node in plan for name in node.inputs)
    joined = {name for node in plan if node.kind == "join" for name in node.inputs}
    for node in plan:
        inputs = [values[name] for name in node.inputs]
        if (
            node.kind == "sum"
            and node.relu
            and (readers[node.inputs[0]] > 1 or node.name in joined)
        ):
            # TensorFlow would fuse a Relu into a sum that others read, fail, and fuse nothing.
            values[node.name] = tf.maximum(apply(replace(node, relu=False), [], inputs), 0)
        else:
            values[node.name] = apply(node, weights.get(node.name, []), inputs)
    return values


def needed_backward(plan: list[Node], values: Values) -> Values:
    """What `backward` reads. Of a ReLU that is only where it was open, at a quarter of the memory."""
    pooled = {node.inputs[0]: values[node.inputs[0]] for node in plan if node.kind == "max"}
    return {node.name: values[node.name] > 0 for node in plan if node.relu} | pooled


def backward(
    plan: list[Node], weights: Tensors, values: Values, gradient: tf.Tensor, *, guided: bool = False
) -> tf.Tensor:
    """From a gradient at the last node to the one at the input."""
    arriving = defaultdict(list, {plan[-1].name: [gradient]})
    for node in reversed(plan):
        gradient = tf.add_n(arriving.pop(node.name))
        if node.relu:
            gradient = tf.nn.relu(gradient) if guided else gradient
            with tf.control_dependencies([gradient]):  # or all would be cast at the start
                features = tf.cast(values[node.name], gradient.dtype)
            gradient = tf.raw_ops.ReluGrad(gradients=gradient, features=features)
        gradients = _reverse(node, weights.get(node.name, []), values, gradient)
        for name, part in zip(node.inputs, gradients, strict=True):
            arriving[name].append(part)
    return tf.add_n(arriving[INPUT])


def apply(node: Node, weights: list[tf.Tensor], inputs: list[tf.Tensor]) -> tf.Tensor:
    x, strides = inputs[0], [1, node.stride, node.stride, 1]
    x = tf.cast(x, weights[0].dtype) if weights else x
    match node.kind:
        case "scale":
            return x * weights[0] + weights[1]
        case "sum":
            x = sum(inputs[1:], x)
        case "join":
            x = tf.concat(inputs, axis=-1)
        case "dense":
            x = tf.matmul(tf.reshape(x, (-1, weights[0].shape[0])), weights[0])
        case "winograd":
            x = winograd.convolve(x, weights[2], node.padding)
        case "convolve":
            x = tf.nn.conv2d(_padded(node, x), weights[0], strides, _mode(node))
        case "depthwise":
            x = tf.nn.depthwise_conv2d(_padded(node, x), weights[0], strides, _mode(node))
        case "max":
            x = tf.nn.max_pool2d(_padded(node, x), node.window, strides, _mode(node))
        case "average":  # whose padding counts
            x = tf.nn.avg_pool2d(
                tf.pad(x, [(0, 0), *node.padding, (0, 0)]), node.window, 1, "VALID"
            )
    if len(weights) > 1:
        x = tf.nn.bias_add(x, weights[1])
    return tf.nn.relu(x) if node.relu else x


def _reverse(
    node: Node, weights: list[tf.Tensor], values: Values, gradient: tf.Tensor
) -> list[tf.Tensor]:
    gradient = tf.cast(gradient, weights[0].dtype) if weights else gradient
    match node.kind:
        case "scale":
            return [gradient * weights[0]]
        case "sum" if gradient.shape.rank == 2:  # a flattening
            return [tf.reshape(gradient, (-1, *node.shapes[0]))]
        case "sum":
            return [gradient] * len(node.inputs)
        case "join":
            return list(tf.split(gradient, [shape[-1] for shape in node.shapes], axis=-1))
        case "dense":
            return [tf.matmul(gradient, weights[0], transpose_b=True)]
        case "winograd":
            return [winograd.convolve(gradient, weights[2], _way_back(node).padding, backward=True)]
        # These two have a stride of 1, and are padded alike on all sides.
        case "average":
            return [apply(node, [], [gradient])]
        case "depthwise":
            return [tf.nn.depthwise_conv2d(gradient, weights[0][::-1, ::-1], [1, 1, 1, 1], "SAME")]
        # TensorFlow's transposed convolution can take twice as long as these.
        case "convolve" if node.stride == 1 and node.window == (1, 1):
            rows = tf.reshape(gradient, (-1, weights[0].shape[3]))
            rows = tf.matmul(rows, tf.squeeze(weights[0], (0, 1)), transpose_b=True)
            return [tf.reshape(rows, (-1, *node.shapes[0][:2], weights[0].shape[2]))]
        case "convolve" if node.stride == 1 and min(weights[0].shape[2:]) >= _LEAST_MIRRORED:
            mirrored = tf.transpose(tf.reverse(weights[0], (0, 1)), (0, 1, 3, 2))
            return [apply(_way_back(node), [mirrored], [gradient])]

    (height, width, _), strides = node.shapes[0], [1, node.stride, node.stride, 1]
    (top, bottom), (left, right) = NO_PADDING if _mode(node) == "SAME" else node.padding
    if node.kind == "max":
        # Only beside its own forward operation does this one get the fast kernel.
        x, ksize = _padded(node, values[node.inputs[0]]), [1, *node.window, 1]
        pooled = tf.nn.max_pool2d(x, ksize, strides, _mode(node))
        routed = tf.raw_ops.MaxPoolGrad(
            orig_input=x,
            orig_output=pooled,
            grad=tf.cast(gradient, x.dtype),
            ksize=ksize,
            strides=strides,
            padding=_mode(node),
        )
        gradient = tf.cast(routed, gradient.dtype)
    else:
        channels = weights[0].shape[2]
        shape = [tf.shape(gradient)[0], top + height + bottom, left + width + right, channels]
        gradient = tf.nn.conv2d_transpose(gradient, weights[0], shape, strides, _mode(node))
    return [
        gradient[:, top : top + height, left : left + width]
        if top + bottom + left + right
        else gradient
    ]


def _way_back(node: Node) -> Node:
    """The convolution that carries a gradient back through one of stride 1."""
    rows, columns = (
        (span - 1 - before, span - 1 - after)
        for span, (before, after) in zip(node.window, node.padding, strict=True)
    )
    return replace(node, padding=(rows, columns), relu=False)


def _mode(node: Node) -> str:
    return "SAME" if NO_PADDING != node.padding == same_padding(node) else "VALID"


def _padded(node: Node, x: tf.Tensor) -> tf.Tensor:
    if node.padding == NO_PADDING or _mode(node) == "SAME":
        return x
    return tf.pad(x, [(0, 0), *node.padding, (0, 0)], constant_values=fill_of(node))


def fill_of(node: Node) -> float:
    """A maximum ignores its padding. Keras's zeros there come after a ReLU, so they are ignored too."""
    return LOWEST if node.kind == "max" else 0
