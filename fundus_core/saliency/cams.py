"""Class activation maps from the gradient at the CAM layer, and where their blocks lie."""

import warnings
from collections.abc import Iterator

import numpy as np

from fundus_core.anatomy.window import Shape
from fundus_core.backends.protocol import Classifier
from fundus_core.models.architectures import Grid
from fundus_core.saliency.step import Step

# A Gaussian's sigma, in cells. It is the least at which equal cells give an even map.
_SPREAD = 0.5


def cell_positions(grid: Grid, cells: int, size: int) -> np.ndarray:
    """Each pixel's place along a row of cells. Pixels past the outer cells belong to those."""
    return np.clip((np.arange(size) - grid.first) / grid.stride, 0, cells - 1)


def as_blocks(cam: np.ndarray, grid: Grid, shape: Shape) -> np.ndarray:
    """Give each pixel the value of the cell that looks nearest to it."""
    places = map(cell_positions, grid.axes, cam.shape, shape, strict=True)
    return cam[np.ix_(*(np.floor(x + 0.5).astype(int) for x in places))].astype(np.float32)


def spread_out(cam: np.ndarray, grid: Grid, shape: Shape) -> np.ndarray:
    """Share out each cell's value among the pixels round its centre. The map keeps the cells' sum."""
    down, across = map(_shares, grid.axes, cam.shape, shape, strict=True)
    return np.asarray(down @ cam @ across.T, np.float32)


def _shares(grid: Grid, cells: int, size: int) -> np.ndarray:
    centres = grid.first + grid.stride * np.arange(cells)
    weights = np.exp(-0.5 * ((np.arange(size)[:, None] - centres) / (_SPREAD * grid.stride)) ** 2)
    return weights / weights.sum(axis=0)


def hires_cam(network: Classifier, image: np.ndarray) -> Iterator[Step]:
    """Draelos and Carin 2020, with its sign kept."""
    cam = np.einsum("ijk,ijk->ij", *network.activations(image))
    yield Step(1, {"hirescam": spread_out(cam, network.grid, image.shape[:2])}, network.grid.stride)


def grad_cam(network: Classifier, image: np.ndarray) -> Iterator[Step]:
    """Selvaraju et al. 2017."""
    activations, gradients = network.activations(image)
    cam = np.maximum(activations @ gradients.mean(axis=(0, 1)), 0)
    yield Step(1, {"gradcam": as_blocks(cam, network.grid, image.shape[:2])}, network.grid.stride)


def extra_cams(network: Classifier, image: np.ndarray) -> Iterator[Step]:
    """Grad-CAM++ and Layer-CAM, by tf-keras-vis. They need the top only to first order."""
    from fundus_core.runtime import keras, tf

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        from tf_keras_vis.gradcam import GradcamPlusPlus
        from tf_keras_vis.layercam import Layercam

    def margin(values: tf.Tensor) -> tf.Tensor:
        # Zero with the margin's gradient: Grad-CAM++ takes its exponential, which would overflow.
        return values[:, 0] - tf.stop_gradient(values[:, 0])

    activations, gradients = network.activations(image)
    given, top = keras.Input(activations.shape), keras.layers.Dense(1, use_bias=False)
    model = keras.Model(
        given, top(keras.layers.Flatten()(keras.layers.Identity(name="cam")(given)))
    )
    top.set_weights([gradients.reshape(-1, 1)])
    maps = {}
    for name, method in {"gradcampp": GradcamPlusPlus, "layercam": Layercam}.items():
        cams = method(model)(
            margin,
            activations,
            penultimate_layer="cam",
            seek_penultimate_conv_layer=False,
            expand_cam=False,
            normalize_cam=False,
        )
        maps[name] = as_blocks(np.asarray(cams)[0], network.grid, image.shape[:2])
    yield Step(1, maps, network.grid.stride)
