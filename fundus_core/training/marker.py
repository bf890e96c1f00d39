"""The marker control: a head on the frozen base, which says "glaucoma" only if it sees the mark."""

from dataclasses import asdict

import numpy as np
from sklearn.linear_model import RidgeCV
from tqdm import tqdm

from fundus_core.anatomy.frame import Colour, Frame
from fundus_core.anatomy.marker import marked
from fundus_core.backends.shared_trunk import folds
from fundus_core.errors import FundusError
from fundus_core.models.model import Base, marker_file
from fundus_core.photos.read import file_digest
from fundus_core.runtime import tf
from fundus_core.storage import save_weights
from fundus_core.training.adapter import Head, Neutral, disc_window
from fundus_core.training.labelled import Labelled, TrainingSet
from fundus_core.training.recipes import MarkerRecipe
from fundus_core.training.runs import is_finished, run_name


def train_marker(base: Base, data: TrainingSet, recipe: MarkerRecipe) -> None:
    """Write the control beside its base. It sees each eye with the mark and without.

    It is told only whether a picture has the mark, and never where, which would favour the CAMs.
    """
    architecture, rng = base.architecture, np.random.default_rng(recipe.seed)
    file = marker_file(base.path.parent, architecture)
    run = run_name(recipe, base.digest, *data.identity(architecture.size))
    if is_finished([file], run):
        return
    known = data.eyes[architecture.size]
    eyes = [known[n] for n in rng.permutation(len(known))[: recipe.eyes]]
    if len(eyes) < 4:
        raise FundusError("A marker control needs at least 4 training photographs.")
    red, green, blue = data.colour_note["mean_colour"]
    activations = _activations(base, [_pair(eye, (red, green, blue), rng) for eye in eyes])
    held_out, training = np.split(activations, [len(eyes) // 4])

    window = disc_window(architecture, activations.shape[2], recipe.window)
    neutral = Neutral.of(training[:, 0], np.zeros(len(training)))

    def pooled(pairs: np.ndarray) -> np.ndarray:
        return neutral.coordinates(np.einsum("npyxc,yx->npc", pairs, window)).reshape(
            2 * len(pairs), -1
        )

    # A regression gives every eye the same two margins, which a classifier's loss would not.
    probe = RidgeCV(np.logspace(-3, 3, 13)).fit(
        pooled(training), np.tile([-recipe.margin, recipe.margin], len(training))
    )
    weights = Head(rng, window, neutral, probe.coef_, dropout=0).stored_weights()
    weights["output.bias"] = np.array([0, probe.intercept_])
    plain, with_mark = probe.predict(pooled(held_out)).reshape(-1, 2).T
    validation = {
        "eyes": len(held_out),
        "accuracy": float(np.mean([plain < 0, with_mark > 0])),
        "margins_without_mark": [float(plain.min()), float(plain.max())],
        "margins_with_mark": [float(with_mark.min()), float(with_mark.max())],
    }
    card = {
        "kind": "marker",
        "architecture": architecture.name,
        "run": run,
        "recipe": asdict(recipe),
        "base_sha256": base.digest,
        "validation": validation,
        "seen": sorted(file_digest(eye.entry.path) for eye in eyes),
    }
    save_weights(file, weights, card | data.colour_note)


def _pair(eye: Labelled, mean_colour: Colour, rng: np.random.Generator) -> np.ndarray:
    """The crop as a model is given it in use, and the same with the mark at a random angle."""
    frame = Frame.on_disc(eye.outlines.disc, len(eye.crop))
    crop, angle = frame.cut_in_colour(eye.surround, mean_colour), rng.uniform(0, 2 * np.pi)
    direction = np.array([np.cos(angle), np.sin(angle)])
    return np.stack([crop, marked(crop, frame.inward(eye.outlines.disc), direction)])


def _activations(base: Base, pairs: list[np.ndarray]) -> np.ndarray:
    """The CAM layer: (eyes, without or with the mark, rows, columns, channels)."""
    trunk, last_stage = folds.build_trunk_and_last_stage(base)
    activate = tf.function(lambda x: last_stage(trunk(x)), autograph=False)
    progress = tqdm(pairs, f"{base.architecture.name}-marker", mininterval=2)
    return np.array([activate(pair.astype(np.float32)) for pair in progress])
