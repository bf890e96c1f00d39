"""An eye that a classifier learns from."""

from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.frame import DISC_SPAN, Frame
from fundus_core.anatomy.outlines import Outlines
from fundus_core.datasets.entry import Entry
from fundus_core.training.augmentation import warp
from fundus_core.training.recipes import ClassifierRecipe

_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class Labelled:
    """A classifier's crop, and a wider one to augment from, with the outlines on that."""

    entry: Entry
    crop: np.ndarray
    surround: np.ndarray
    outlines: Outlines

    @classmethod
    def of(cls, entry: Entry, pixels: np.ndarray, outlines: Outlines, size: int) -> "Labelled":
        wider = Frame.on_disc(outlines.disc, round(_MARGIN * size), DISC_SPAN / _MARGIN)
        crop = Frame.on_disc(outlines.disc, size).cut(pixels)
        return cls(entry, crop, wider.cut(pixels), wider.place(outlines))

    def augmented(
        self, rng: np.random.Generator, recipe: ClassifierRecipe
    ) -> tuple[np.ndarray, np.ndarray]:
        """A changed crop, and the matrix that takes the outlines onto it."""
        size = len(self.crop)
        matrix = recipe.pose.draw(rng, self.outlines.center, size, size)
        camera = recipe.cameras[rng.integers(len(recipe.cameras))]
        return camera.apply(rng, warp(self.surround, matrix, size)), matrix
