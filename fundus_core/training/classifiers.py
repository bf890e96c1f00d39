"""Train an architecture: its base, then each fold on cached trunk outputs, from a linear probe."""

import io
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from tqdm import tqdm

from fundus_core.errors import FundusError
from fundus_core.networks import folds
from fundus_core.networks.architectures import Architecture
from fundus_core.networks.catalogue import Base, base_file
from fundus_core.photos.photograph import pixel_digest
from fundus_core.photos.read import file_digest
from fundus_core.runtime import keras, tf
from fundus_core.storage import save_weights, write_whole
from fundus_core.training.adapter import (
    Neutral,
    Top,
    disc_window,
    side_branch_weights,
    with_side_branches,
)
from fundus_core.training.augmentation import resaved
from fundus_core.training.base import fit_relay, train_base
from fundus_core.training.holdout import patient_groups
from fundus_core.training.labelled import Labelled
from fundus_core.training.metrics import classification_metrics
from fundus_core.training.optimization import cosine_schedule, in_batches, layers_in
from fundus_core.training.recipes import ClassifierRecipe
from fundus_core.training.runs import is_finished, run_name


def train_folds(
    architecture: Architecture,
    eyes: list[Labelled],
    out: Path,
    recipe: ClassifierRecipe,
    precision: str,
) -> None:
    """Write the base and each fold into `out`. Run again after a kill, it keeps what was finished."""
    labels = np.array([eye.entry.diagnosis == "glaucoma" for eye in eyes], bool)
    splits = _split(labels, patient_groups([eye.entry for eye in eyes]), recipe)
    run = run_name(recipe, [pixel_digest(eye.crop) for eye in eyes], labels.tolist())
    files = [out / f"{architecture.name}-{n + 1}.safetensors" for n in range(recipe.folds)]
    if is_finished(files, run):
        return

    shared = {"architecture": architecture.name, "run": run, "recipe": asdict(recipe)}
    if not is_finished([path := base_file(out, architecture)], run):
        card = {"kind": "base", "start": architecture.start.repository, **shared}
        changes = train_base(architecture, eyes, recipe, precision)
        save_weights(
            path, changes | fit_relay(architecture, changes, eyes, recipe, precision), card
        )
    base = Base.in_folder(out, architecture)

    work = out / f"unfinished-{run}"
    with layers_in(precision):
        trunk, last_stage = folds.build_trunk_and_last_stage(base)
    features = tf.function(lambda x: trunk(x), autograph=False)
    copies = [
        _trunk_outputs(features, eyes, recipe, copy, work)
        for copy in tqdm(range(recipe.copies + 1), "Trunk outputs")
    ]
    window = disc_window(architecture, last_stage.output_shape[1], recipe.window)
    activate = tf.function(lambda x: tf.cast(last_stage(x), tf.float32), autograph=False)
    pooled, summed = [], np.zeros((len(eyes), *last_stage.output_shape[1:]), np.float32)
    for copy in tqdm(copies, "Probe features"):
        activations = in_batches(activate, copy)
        pooled.append(np.einsum("nyxc,yx->nc", activations, window))
        summed += activations
    shifts = []
    for copy in tqdm(range(recipe.resaved_copies), "Resaved copies"):
        outputs = _trunk_outputs(features, eyes, recipe, copy, work, resave=True)
        shifts.append(
            np.einsum("nyxc,yx->nc", in_batches(activate, outputs), window) - pooled[copy]
        )

    for fold, (file, (training, validation)) in enumerate(zip(files, splits, strict=True), 1):
        if file.exists():
            continue
        keras.utils.set_random_seed(recipe.seed + fold)
        rng = np.random.default_rng([recipe.seed, fold])
        with layers_in(precision):
            adapted = with_side_branches(last_stage, recipe.rank)
        neutral = Neutral.of(summed[training] / len(copies), labels[training])
        seen, moved = (neutral.coordinates(np.stack(x)[:, training]) for x in (pooled, shifts))
        probe, penalty = _probe(seen, moved, labels[training], recipe)
        top = Top(rng, window, neutral, probe, architecture.dropout)
        _fit(rng, adapted, top, penalty, copies, training, labels, recipe, f"Fold {fold}")
        logits = top(in_batches(adapted, copies[0][validation]), training=False)[0].numpy()
        card = {
            "kind": "classifier",
            **shared,
            "base_sha256": base.digest,
            "trained_on": Counter(eyes[i].entry.dataset or "other" for i in training),
            "validation": {
                "eyes": len(validation),
                **classification_metrics(labels[validation], expit(logits[:, 1] - logits[:, 0])),
            },
            "seen": sorted(file_digest(eye.entry.path) for eye in eyes),
        }
        save_weights(file, side_branch_weights(adapted) | top.stored_weights(), card)
    del copies, outputs
    shutil.rmtree(work)


def _split(
    labels: np.ndarray, groups: list[int], recipe: ClassifierRecipe
) -> list[tuple[np.ndarray, np.ndarray]]:
    patients = [len(set(np.array(groups)[labels == label])) for label in (False, True)]
    if min(patients) >= recipe.folds:
        splitter = StratifiedGroupKFold(recipe.folds, shuffle=True, random_state=recipe.seed)
        splits = list(splitter.split(labels, labels, groups))
        if all(len(set(labels[part])) == 2 for split in splits for part in split):
            return splits
    raise FundusError(
        f"Each of the {recipe.folds} folds needs both classes, but the training photographs are of "
        f"{patients[0]} normal and {patients[1]} glaucoma patients."
    )


def _trunk_outputs(
    trunk: Callable[[np.ndarray], tf.Tensor],
    eyes: list[Labelled],
    recipe: ClassifierRecipe,
    copy: int,
    work: Path,
    *,
    resave: bool = False,
) -> np.ndarray:
    """Of the plain crops for copy 0, and of augmented ones for the rest."""
    path = work / f"{copy}-{resave}.npy"
    if not path.exists():
        rng = np.random.default_rng([recipe.seed, 0, copy + 1])
        images = np.stack([eye.augmented(rng, recipe)[0] if copy else eye.crop for eye in eyes])
        if resave:
            images = np.stack([resaved(rng, image) for image in images])
        content = io.BytesIO()
        np.save(content, in_batches(trunk, images, np.float16))
        write_whole(path, content.getvalue())
    outputs: np.ndarray = np.load(path, mmap_mode="r")
    return outputs


def _probe(
    pooled: np.ndarray, shifts: np.ndarray, labels: np.ndarray, recipe: ClassifierRecipe
) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression on (copies, eyes, channels), and the matrix of its quadratic penalty.

    That is on large weights, and on any change of score that `shifts` from resaving would cause.
    """
    rows, shifts = (array.reshape(-1, array.shape[-1]) for array in (pooled, shifts))
    ridge = recipe.probe_penalty * rows.var(axis=0).mean() / len(labels)
    penalty = recipe.resaving_penalty * (shifts.T @ shifts) / len(shifts) + ridge * np.eye(
        len(rows.T)
    )
    whiten = np.linalg.inv(np.linalg.cholesky(penalty)).T.astype(np.float32)
    regression = LogisticRegression(
        C=1 / len(rows), fit_intercept=False, class_weight="balanced", max_iter=500
    ).fit(rows @ whiten, np.tile(labels, len(pooled)))
    return whiten @ regression.coef_[0], penalty.astype(np.float32)


def _fit(
    rng: np.random.Generator,
    adapted: keras.Model,
    top: Top,
    penalty: np.ndarray,
    copies: list[np.ndarray],
    training: np.ndarray,
    labels: np.ndarray,
    recipe: ClassifierRecipe,
    title: str,
) -> None:
    """Each copy of each training eye is seen once."""
    order = rng.permutation(len(copies) * len(training))
    batches = np.array_split(order, -(-len(order) // recipe.batch))
    variables = [*adapted.trainable_variables, *top.variables.values()]
    optimizer = keras.optimizers.Adam(cosine_schedule(recipe.learning_rate, len(batches)))
    class_weights = (len(training) / 2 / np.bincount(labels[training])).astype(np.float32)

    def step(features: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits, evidence = top(adapted(features), training=True)
            losses = keras.losses.categorical_crossentropy(
                tf.one_hot(classes, 2), logits, True, recipe.label_smoothing
            )
            weights = tf.gather(class_weights, classes)
            # As the last stage changes, the mean eye's evidence is held at zero in every cell.
            shares = 0.5 / tf.cast(tf.gather(tf.math.bincount(classes), classes), tf.float32)
            drift = tf.reduce_mean(tf.square(tf.tensordot(shares, evidence, axes=1)))
            loss = tf.reduce_mean(losses * weights) + recipe.drift_penalty * drift
            reading = top.variables["reading"].value
            loss += tf.reduce_sum(reading * tf.matmul(penalty, reading)) / 2
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    graph = tf.function(step, autograph=False, reduce_retracing=True)
    for batch in (progress := tqdm(batches, title, mininterval=2)):
        copy_of, eye_of = batch // len(training), training[batch % len(training)]
        features = np.array(
            [copies[c][e] for c, e in zip(copy_of, eye_of, strict=True)], np.float32
        )
        loss = graph(features, labels[eye_of].astype(np.int32))
        progress.set_postfix(loss=float(loss), refresh=False)
