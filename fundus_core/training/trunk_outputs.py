"""What the frozen base makes of each training eye, computed once for all folds and controls."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fundus_core.backends.shared_trunk import folds
from fundus_core.models.model import Base
from fundus_core.runtime import keras, tf
from fundus_core.storage import writing_whole
from fundus_core.training.adapter import disc_window
from fundus_core.training.augmentation import resaved
from fundus_core.training.labelled import Labelled
from fundus_core.training.optimization import in_batches, layers_in
from fundus_core.training.recipes import ClassifierRecipe


@dataclass(frozen=True, eq=False)
class TrunkOutputs:
    """Copy 0 is of the plain crops, and the rest are of augmented ones.

    `pooled` are the last stage's activations under the `window`, (copies, eyes, channels); `shifts`
    their change on resaving; and `mean_activations` each eye's mean over its copies.
    """

    last_stage: keras.Model
    window: np.ndarray
    copies: list[np.ndarray]
    pooled: np.ndarray
    shifts: np.ndarray
    mean_activations: np.ndarray

    @classmethod
    def of(
        cls, base: Base, eyes: list[Labelled], recipe: ClassifierRecipe, precision: str, work: Path
    ) -> TrunkOutputs:
        with layers_in(precision):
            trunk, last_stage = folds.build_trunk_and_last_stage(base)
        features = tf.function(lambda x: trunk(x), autograph=False)
        activate = tf.function(lambda x: tf.cast(last_stage(x), tf.float32), autograph=False)
        window = disc_window(base.architecture, last_stage.output_shape[1], recipe.window)

        copies, pooled, shifts = [], [], []
        summed = np.zeros((len(eyes), *last_stage.output_shape[1:]), np.float32)
        for copy in tqdm(range(recipe.copies + 1), "Trunk outputs"):
            copies.append(_stored(features, eyes, recipe, copy, work, resave=False))
            activations = in_batches(activate, copies[-1])
            pooled.append(np.einsum("nyxc,yx->nc", activations, window))
            summed += activations
            if copy < recipe.resaved_copies:
                again = in_batches(
                    activate, _stored(features, eyes, recipe, copy, work, resave=True)
                )
                shifts.append(np.einsum("nyxc,yx->nc", again, window) - pooled[-1])
        return cls(
            last_stage, window, copies, np.array(pooled), np.array(shifts), summed / len(copies)
        )


def _stored(
    trunk: Callable[[np.ndarray], tf.Tensor],
    eyes: list[Labelled],
    recipe: ClassifierRecipe,
    copy: int,
    work: Path,
    *,
    resave: bool,
) -> np.ndarray:
    path = work / f"{copy}-{resave}.npy"
    if not path.exists():
        rng = np.random.default_rng([recipe.seed, 0, copy + 1])
        images = np.stack([eye.augmented(rng, recipe)[0] if copy else eye.crop for eye in eyes])
        if resave:
            images = np.stack([resaved(rng, image) for image in images])
        with writing_whole(path) as partial, partial.open("wb") as file:
            np.save(file, in_batches(trunk, images, np.float16))
    outputs: np.ndarray = np.load(path, mmap_mode="r")
    return outputs
