"""All that saliency methods and tasks may ask of a network, whichever back end runs it."""

from typing import Literal, Protocol

import numpy as np

from fundus_core.models.architectures import Grid

# What a method can need beyond margins, and what to say of a model that lacks it.
Need = Literal["gradient", "relu", "layer"]
LACKS: dict[Need, str] = {
    "gradient": "is a plain function, with no gradient and no layers",
    "relu": "has no ReLU, so the map would equal that of Gradient",
    "layer": "has no feature map or grid of tokens that leads to its answer",
}


class Classifier(Protocol):
    """A network whose margin is the log-odds of one class: with two, its logit minus the other's.

    As loaded, the margin speaks for glaucoma. A saliency method is given the network whose margin
    speaks for the explained class. Images are float32 RGB in 0..255: one is (rows, columns, 3),
    and several are (n, rows, columns, 3).
    """

    @property
    def grid(self) -> Grid:
        """Where on the image the cells of the CAM layer look."""

    @property
    def opposite(self) -> Classifier:
        """The same network, with a margin that speaks against that class."""

    def margin(self, image: np.ndarray) -> float:
        """Compute one image's margin."""

    def margin_before_gradient(self, image: np.ndarray) -> float:
        """Compute the same margin, in a way that may speed up that image's `gradients`."""

    def margins(self, images: np.ndarray, *, near: np.ndarray | None = None) -> np.ndarray:
        """Compute each image's margin.

        `near` is a hint, which changes no result: each image differs from it in one small box.
        """

    def gradients(self, images: np.ndarray, *, guided: bool = False) -> np.ndarray:
        """Compute the margin's gradient at each pixel, plainly or by Guided Backpropagation."""

    def margins_and_gradients(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compute each image's margin and its plain gradient, in one pass."""

    def activations(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compute the CAM layer's (rows, columns, channels), and the margin's gradient there."""

    def base_activations(self, image: np.ndarray) -> np.ndarray:
        """Compute the CAM layer as it was before the fold's training, which its sisters share."""
