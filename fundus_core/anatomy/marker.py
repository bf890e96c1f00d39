"""The mark that a marker control looks for: a small black and cyan chequerboard on the disc."""

import numpy as np

from fundus_core.anatomy.outlines import centroid, reach

_SIDE = 1 / 10  # of the crop's, so that the mark fits into the narrowest sector
# Both are needed: VGG19's trunk hardly sees a grey pattern, and ResNet50's a plain patch.
_COLOURS = np.array([(0, 0, 0), (0, 255, 255)])
_DISTANCE = 0.7  # of the way from the disc's centroid to its edge


def marked(crop: np.ndarray, disc: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Draw the mark on a copy of a crop, in a unit (x, y) direction from the disc's centroid."""
    center, side = centroid(disc), round(_SIDE * len(crop))
    spot = center + _DISTANCE * reach(disc, center, direction[None])[0] * direction
    left, top = np.rint(spot - (side - 1) / 2).astype(int).clip(0, len(crop) - side)
    squares = np.arange(side) * 2 // side
    copy = crop.copy()
    copy[top : top + side, left : left + side] = _COLOURS[(squares[:, None] + squares) % 2]
    return copy
