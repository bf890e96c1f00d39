"""Tests that replace parts of the picture by those of a reference eye, and ask the network.

A blank is no reference: some models call it glaucoma more firmly than they do any real eye.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from fundus_core.anatomy.frame import Frame
from fundus_core.backends.protocol import Classifier
from fundus_core.datasets.entry import Diagnosis
from fundus_core.locations import ROOT
from fundus_core.photos.photograph import Side
from fundus_core.photos.read import read_photograph
from fundus_core.saliency.step import batches

CELLS = 14
_RANDOM_ORDERS = 5
_FEATHER = 0.5 / CELLS  # a Gaussian's sigma, in sides. Hard seams would be evidence of their own.
# By the class whose evidence they lack. Both are crops of the sample, which is a left eye.
_REFERENCES = {"glaucoma": "healthy.png", "normal": "simulated-cupping.png"}
Steps = Iterator[tuple[float, np.ndarray]]


def reference_for(image: np.ndarray, explained: Diagnosis, side: Side | None) -> np.ndarray:
    """Give an eye of the other class, with the crop's size, side and mean colour."""
    pixels = read_photograph(ROOT / "assets" / "references" / _REFERENCES[explained]).pixels
    red, green, blue = image.mean(axis=(0, 1), dtype=float)
    crop = Frame.around(pixels, len(image)).cut_in_colour(pixels, (red, green, blue))
    return (crop[:, ::-1] if side == "OD" else crop).astype(np.float32)


def shapley_values(
    network: Classifier, image: np.ndarray, reference: np.ndarray, regions: np.ndarray, count: int
) -> Steps:
    """Exact, from every subset of `count` regions. `regions` is each pixel's. Final when done is 1."""
    subsets, bits = np.arange(2**count), 1 << np.arange(count)
    members = subsets[:, None] & bits > 0
    # A region's value is its mean gain over all the orders in which the regions could be added.
    weight = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    sizes = members.sum(axis=1, keepdims=True)
    coefficients = np.where(members, weight[sizes - 1], -weight[sizes])
    for done, margins in _margins_keeping(network, image, reference, members, regions):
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
    line = np.arange(len(image)) * CELLS // len(image)
    for done, margins in _margins_keeping(
        network, image, reference, distinct, line[:, None] * CELLS + line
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
) -> Steps:
    """For each row of `kept`, which says of every part whether it is shown."""
    margins, sigma = np.zeros(len(kept)), _FEATHER * len(image)
    for batch in batches(len(kept)):
        shown = np.array(
            [
                cv2.GaussianBlur(mask, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
                for mask in kept[batch].astype(np.float32)[:, parts]
            ]
        )
        margins[batch] = network.margins(reference + shown[..., None] * (image - reference))
        yield batch.stop / len(kept), margins
