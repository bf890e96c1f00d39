"""Tests that replace parts of the picture by those of a reference eye, and ask the network.

A blank is no reference: some models call it glaucoma more firmly than they do any real eye.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.window import Window
from fundus_core.backends.protocol import Classifier
from fundus_core.locations import REFERENCES
from fundus_core.photos.panels import Panel
from fundus_core.photos.photograph import Side
from fundus_core.photos.read import read_photograph
from fundus_core.saliency.step import batches

CELLS = 14
_RANDOM_ORDERS = 5
_FEATHER = 0.5 / CELLS  # a Gaussian's sigma, in sides. Hard seams would be evidence of their own.
Steps = Iterator[tuple[float, np.ndarray]]


def reference_for(
    image: np.ndarray, is_healthy: bool, side: Side | None, square: Panel | None = None
) -> np.ndarray:
    """Give a healthy eye or a cupped one, with the picture's shape, side and mean colour.

    In a whole photograph it fills only the `square` on the disc, and the rest is blurred.
    """
    # Both are crops of the sample, which is a left eye.
    file = REFERENCES / ("healthy.png" if is_healthy else "simulated-cupping.png")
    whole, pixels = Panel.whole(image), read_photograph(file).pixels
    box = square or whole
    on_disc, everything = Window(box, (box.height, box.width)), Window(whole, image.shape[:2])
    red, green, blue = everything.carry(image, on_disc).mean(axis=(0, 1), dtype=float)
    crop = Frame.around(pixels, max(on_disc.shape)).cut_in_colour(pixels, (red, green, blue))
    crop = cv2.resize(crop[:, ::-1] if side == "OD" else crop, on_disc.shape[::-1]).astype(
        np.float32
    )
    if square is None:
        return crop
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), box.height / 4)
    # Towards its edge, the square fades into the blur.
    down, across = (np.clip(8 - 8 * np.abs(np.linspace(-1, 1, x)), 0, 1) for x in on_disc.shape)
    share = on_disc.carry(np.outer(down, across), everything)[..., None].astype(np.float32)
    return blurred + share * (on_disc.carry(crop, everything) - blurred)


def shapley_values(
    network: Classifier,
    image: np.ndarray,
    reference: np.ndarray,
    regions: np.ndarray,
    count: int,
    square: Panel | None = None,
) -> Steps:
    """Exact, from every subset of `count` regions. `regions` is each pixel's. Final when done is 1.

    The seams are as soft as suits the `square` on the disc, which by default is the whole image.
    """
    subsets, bits = np.arange(2**count), 1 << np.arange(count)
    members = subsets[:, None] & bits > 0
    # A region's value is its mean gain over all the orders in which the regions could be added.
    weight = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    sizes = members.sum(axis=1, keepdims=True)
    coefficients = np.where(members, weight[sizes - 1], -weight[sizes])
    for done, margins in _margins_keeping(network, image, reference, members, regions, square):
        yield done, margins @ coefficients


def removal_curves(
    network: Classifier, image: np.ndarray, reference: np.ndarray, orders: np.ndarray
) -> Steps:
    """Margins as cells are deleted from the picture, or inserted into the reference.

    `orders` is (n, cells), each cell's turn. The result is (deletion or insertion, n, CELLS + 1).
    The two tests are those of Petsiuk et al. 2018.
    """
    taken = orders[:, None] < CELLS * np.arange(CELLS + 1)[:, None]
    shown = np.stack([~taken, taken])
    distinct, which = np.unique(shown.reshape(-1, CELLS**2), axis=0, return_inverse=True)
    row, column = (np.arange(side) * CELLS // side for side in image.shape[:2])
    for done, margins in _margins_keeping(
        network, image, reference, distinct, row[:, None] * CELLS + column
    ):
        yield done, margins[which].reshape(shown.shape[:-1])


def order_of(saliency: np.ndarray) -> np.ndarray:
    """Strongest cell first. All methods get the same cells, so a fine map gains nothing by speckle."""
    means = cv2.resize(saliency, (CELLS, CELLS), interpolation=cv2.INTER_AREA).ravel()
    # Equal cells come at random, each with its opposite, so that no direction is favoured.
    drawn = np.random.default_rng(1).permutation(CELLS**2)
    ties = np.minimum(drawn, drawn[::-1])
    return np.argsort(np.lexsort((ties, -np.round(means / np.abs(saliency).max(), 6))))[None]


def random_orders() -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.array([rng.permutation(CELLS**2) for _ in range(_RANDOM_ORDERS)])


def _margins_keeping(
    network: Classifier,
    image: np.ndarray,
    reference: np.ndarray,
    kept: np.ndarray,
    parts: np.ndarray,
    square: Panel | None = None,
) -> Steps:
    """For each row of `kept`, which says of every part whether it is shown."""
    margins, sigma = np.zeros(len(kept)), _FEATHER * (square or Panel.whole(image)).height
    for batch in batches(len(kept)):
        shown = np.array(
            [
                cv2.GaussianBlur(mask, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
                for mask in kept[batch].astype(np.float32)[:, parts]
            ]
        )
        margins[batch] = network.margins(reference + shown[..., None] * (image - reference))
        yield batch.stop / len(kept), margins
