"""The eyes that a classifier learns from."""

from dataclasses import dataclass

import numpy as np

from fundus_core.anatomy.frame import DISC_SPAN, Frame
from fundus_core.anatomy.outlines import Outlines
from fundus_core.datasets.entry import Entry
from fundus_core.photos.photograph import pixel_digest
from fundus_core.training.augmentation import warp, warped_masks
from fundus_core.training.recipes import ClassifierRecipe, PaperRecipe
from fundus_core.training.splits import diagnoses

_MARGIN = 1.5
PATCH = 4  # each cell at stride 16 outlines a square of this many mask pixels a side


@dataclass(frozen=True, eq=False)
class Labelled:
    """A classifier's crop, and a wider one to augment from, with the outlines on that."""

    entry: Entry
    crop: np.ndarray
    surround: np.ndarray
    outlines: Outlines

    @classmethod
    def of(cls, entry: Entry, pixels: np.ndarray, outlines: Outlines, size: int) -> Labelled:
        wider = Frame.on_disc(outlines.disc, round(_MARGIN * size), DISC_SPAN / _MARGIN)
        crop = Frame.on_disc(outlines.disc, size).cut(pixels)
        return cls(entry, crop, wider.cut(pixels), wider.place(outlines))

    def augmented(
        self, rng: np.random.Generator, recipe: ClassifierRecipe | PaperRecipe
    ) -> tuple[np.ndarray, np.ndarray]:
        """A changed crop, and the matrix that takes the outlines onto it."""
        size = len(self.crop)
        matrix = recipe.pose.draw(rng, self.outlines.center, size, size)
        camera = recipe.cameras[rng.integers(len(recipe.cameras))]
        return camera.apply(rng, warp(self.surround, matrix, size)), matrix

    def cell_masks(
        self, matrix: np.ndarray, side: int, cells: int
    ) -> tuple[np.ndarray, list[bool]]:
        """Disc and cup under the cells of a picture of that `side`, and whether each is known."""
        scale = PATCH / 16
        onto = scale * matrix
        onto[:, 2] += (PATCH * cells - 1) / 2 - scale * (side - 1) / 2
        masks = warped_masks(self.outlines, onto, PATCH * cells)
        return masks, [True, self.outlines.cup is not None]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The same eyes, cut to each input size."""

    eyes: dict[int, list[Labelled]]

    @property
    def entries(self) -> list[Entry]:
        return [eye.entry for eye in next(iter(self.eyes.values()))]

    @property
    def colour_note(self) -> dict[str, list[float]]:
        """The median over the crops of their mean colour. A model's input is scaled to it in use."""
        means = [eye.crop.mean(axis=(0, 1)) for eye in self.eyes[min(self.eyes)]]
        return {"mean_colour": np.median(means, axis=0).clip(1, 254).round(1).tolist()}

    def identity(self, size: int) -> tuple[list[str], list[bool]]:
        return [pixel_digest(eye.crop) for eye in self.eyes[size]], diagnoses(self.entries).tolist()
