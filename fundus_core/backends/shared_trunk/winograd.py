"""3x3 convolution by Winograd's F(4x4, 3x3), at a quarter of the multiplications (Lavin and Gray 2016).

TensorFlow has no such kernel for processors. The transforms cost as much as they save unless there
are many channels.
"""

import numpy as np

from fundus_core.runtime import tf

_TILE, _SPAN = 4, 6
_LEAST_CHANNELS = 256
# Polynomials are multiplied at these points, which round less than the usual ones, and at infinity.
_POINTS = np.array([0, 1, -1, 2, -0.5])


def _values(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_OF_KERNEL, _OF_INPUT, _TO_OUTPUT = _values(3), np.linalg.inv(_values(_SPAN)).T, _values(_TILE).T


def pays(kernel_shape: tuple[int, ...], stride: int) -> bool:
    return kernel_shape[:2] == (3, 3) and stride == 1 and min(kernel_shape[2:]) >= _LEAST_CHANNELS


def transformed(kernel: np.ndarray) -> np.ndarray:
    return np.tensordot(_both_axes(_OF_KERNEL), kernel.reshape(9, *kernel.shape[2:]), axes=1)


def convolve(
    x: tf.Tensor, kernel: tf.Tensor, padding: tuple[tuple[int, int], ...], *, backward: bool = False
) -> tf.Tensor:
    """`kernel` is `transformed`. `backward` mirrors it and swaps its inputs and outputs."""
    sizes = [x.shape[1 + axis] + sum(padding[axis]) - 2 for axis in (0, 1)]
    tiles = [-(-size // _TILE) for size in sizes]
    rounded = [(padding[n][0], padding[n][1] + _TILE * tiles[n] - sizes[n]) for n in (0, 1)]
    x = tf.pad(x, [(0, 0), *rounded, (0, 0)])
    images, (height, width, channels) = tf.range(tf.shape(x)[0]), x.shape[1:]
    of_input, to_output = (
        (_OF_INPUT[:, ::-1], _TO_OUTPUT[::-1]) if backward else (_OF_INPUT, _TO_OUTPUT)
    )

    rows, columns = (np.arange(_SPAN)[:, None] + _TILE * np.arange(count) for count in tiles)
    pixels = (rows[:, None, :, None] * width + columns[:, None, :]).reshape(_SPAN**2, 1, -1)
    x = tf.gather(tf.reshape(x, (-1, channels)), pixels + height * width * images[:, None])
    x = tf.matmul(_both_axes(of_input), tf.reshape(x, (_SPAN**2, -1)))
    # Several products run side by side, which without oneDNN is faster than one.
    parts = (tf.split(each, _SPAN) for each in (tf.reshape(x, (_SPAN**2, -1, channels)), kernel))
    x = tf.concat([tf.matmul(*pair, transpose_b=backward) for pair in zip(*parts, strict=True)], 0)
    channels = x.shape[-1]
    x = tf.matmul(_both_axes(to_output), tf.reshape(x, (_SPAN**2, -1)))

    (tile_row, row), (tile_column, column) = (np.divmod(np.arange(size), _TILE) for size in sizes)
    place, tile = row[:, None] * _TILE + column, tile_row[:, None] * tiles[1] + tile_column
    order = (tf.size(images) * place + images[:, None, None]) * (tiles[0] * tiles[1]) + tile
    return tf.gather(tf.reshape(x, (-1, channels)), order)


def _both_axes(matrix: np.ndarray) -> np.ndarray:
    return np.kron(matrix, matrix).astype(np.float32)
