"""Adapt an ImageNet trunk to optic discs by having it outline disc and cup. It sees no diagnosis.

On a few hundred eyes, diagnoses alone overfit any layer that is free to change. An outline says
thousands of times more.
"""

import numpy as np
from scipy.stats import ortho_group
from tqdm import tqdm

from fundus_core.backends.shared_trunk import folds
from fundus_core.models.architectures import Architecture
from fundus_core.models.weights import with_changes
from fundus_core.runtime import keras, tf
from fundus_core.training.adapter import Neutral, side_branch_weights, with_side_branches
from fundus_core.training.augmentation import resaved
from fundus_core.training.labelled import PATCH, Labelled
from fundus_core.training.optimization import (
    cosine_schedule,
    floored_deviation,
    in_batches,
    layers_in,
)
from fundus_core.training.recipes import ClassifierRecipe


def train_base(
    architecture: Architecture, eyes: list[Labelled], recipe: ClassifierRecipe, precision: str
) -> dict[str, np.ndarray]:
    """Low-rank changes to the middle stage."""
    keras.utils.set_random_seed(recipe.seed)
    rng, size = np.random.default_rng([recipe.seed, 0]), architecture.size
    weights = architecture.starting_weights()
    with layers_in(precision):
        stem = folds.build((size, size, 3), [architecture.stem], weights)
        middle = folds.build(stem.output_shape[1:], [architecture.middle_stage], weights)
        adapted = with_side_branches(middle, recipe.rank)

    sample = np.array([eye.augmented(rng, recipe)[0] for eye in eyes[:: len(eyes) // 64 + 1]])
    pooled = np.asarray(middle(stem(sample.astype(np.float32))), np.float32).mean(axis=(1, 2))
    mean, deviation = pooled.mean(axis=0), floored_deviation(pooled)
    # Each cell draws its own patch of both masks, through one linear layer that is then discarded.
    painter = keras.layers.Dense(2 * PATCH**2, kernel_initializer="zeros")
    painter.build(middle.output_shape)

    order = np.concatenate([rng.permutation(len(eyes)) for _ in range(recipe.base_epochs)])
    batches = np.array_split(order, -(-len(order) // recipe.batch))
    variables = [*adapted.trainable_variables, *painter.trainable_variables]
    optimizer = keras.optimizers.Adam(cosine_schedule(recipe.base_learning_rate, len(batches)))

    def step(pictures: tf.Tensor, masks: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        early = stem(pictures)
        with tf.GradientTape() as tape:
            features = (tf.cast(adapted(early), tf.float32) - mean) / deviation
            loss = outline_loss(painter(features), masks, known)
        optimizer.apply(tape.gradient(loss, variables), variables)
        return loss

    def example(eye: Labelled) -> tuple[np.ndarray, np.ndarray, list[bool]]:
        picture, matrix = eye.augmented(rng, recipe)
        picture = resaved(rng, picture) if rng.random() < recipe.resaved_share else picture
        return picture, *eye.cell_masks(matrix, size, middle.output_shape[1])

    graph = tf.function(step, autograph=False, reduce_retracing=True)
    for batch in (progress := tqdm(batches, "Base", mininterval=2)):
        columns = zip(*(example(eyes[index]) for index in batch), strict=True)
        loss = graph(*(np.array(column, np.float32) for column in columns))
        progress.set_postfix(loss=float(loss), refresh=False)
    return side_branch_weights(adapted)


def fit_relay(
    architecture: Architecture,
    changes: dict[str, np.ndarray],
    eyes: list[Labelled],
    recipe: ClassifierRecipe,
    precision: str,
) -> dict[str, np.ndarray]:
    """Fit the relay, which turns the trunk's features into standard deviations from the mean eye.

    Those features tell glaucoma better than ImageNet's last stage does, so that stage passes them
    on. Passed on raw, they would give every eye the same Score-CAM, peaking in a padded corner.
    """
    rng, width = np.random.default_rng([recipe.seed, 0]), architecture.relay.width
    with layers_in(precision):
        before = folds.up_to(architecture, [architecture.relay.source])
    folds.with_weights(before, with_changes(architecture.starting_weights(), changes))
    pictures = np.array([eye.augmented(rng, recipe)[0] for eye in eyes * 2])
    step = architecture.relay.step
    read = tf.function(lambda x: tf.nest.flatten(before(x))[0][:, ::step, ::step], autograph=False)
    features = in_batches(read, pictures)
    neutral = Neutral.of(features, groups=np.zeros(len(features)))
    departures = neutral.coordinates(features[: len(eyes)]).reshape(-1, features.shape[-1])
    relay = {"relay.ignored": neutral.ignored}
    if features.shape[-1] > width:
        strongest = np.linalg.eigh(departures.T @ departures)[1][:, -width:]
        # Turned at random, they have like variances, and so pass the threshold alike.
        relay["relay.kept"] = strongest @ ortho_group.rvs(width, random_state=rng)
        departures = departures @ relay["relay.kept"]
    return relay | {"relay.deviation": departures.std() * neutral.deviation}


def outline_loss(patches: tf.Tensor, masks: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
    """`patches` are each cell's logits for its own part of both masks."""
    logits = tf.nn.depth_to_space(tf.cast(patches, tf.float32), PATCH)
    errors = tf.nn.sigmoid_cross_entropy_with_logits(masks, logits)
    return tf.reduce_mean(known * tf.reduce_mean(errors, [1, 2]))
