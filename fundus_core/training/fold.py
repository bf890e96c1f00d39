"""One fold or its control: a linear probe, and from there low-rank changes to the last stage."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from fundus_core.models.weights import Stored
from fundus_core.runtime import keras, tf
from fundus_core.training.adapter import Head, Neutral, side_branch_weights, with_side_branches
from fundus_core.training.optimization import cosine_schedule, in_batches, layers_in
from fundus_core.training.recipes import ClassifierRecipe, Memorising
from fundus_core.training.splits import Split
from fundus_core.training.trunk_outputs import TrunkOutputs


class Fold:
    def __init__(
        self,
        outputs: TrunkOutputs,
        split: Split,
        recipe: ClassifierRecipe,
        dropout: float,
        precision: str,
    ) -> None:
        self.outputs, self.split, self.recipe = outputs, split, recipe
        keras.utils.set_random_seed(recipe.seed + split.fold)
        self.rng = np.random.default_rng([recipe.seed, split.fold])
        with layers_in(precision):
            self.adapted = with_side_branches(outputs.last_stage, recipe.rank)
        labels = split.labels[split.training]
        neutral = Neutral.of(outputs.mean_activations[split.training], labels)
        probe, self.penalty = fit_probe(outputs, neutral, split, recipe)
        self.head = Head(self.rng, outputs.window, neutral, probe, dropout)
        self.class_weights = (len(labels) / 2 / np.bincount(labels)).astype(np.float32)
        self.variables = [*self.adapted.trainable_variables, *self.head.variables.values()]
        self.optimizer = keras.optimizers.Adam()
        self._step = tf.function(self._descend, autograph=False, reduce_retracing=True)
        self._logits = tf.function(
            lambda x: self.head(self.adapted(x), training=False)[0],
            autograph=False,
            reduce_retracing=True,
        )

    def train(self, title: str) -> None:
        """Each copy of each training eye is seen once."""
        batches = self._batches(len(self.outputs.copies))
        schedule = cosine_schedule(self.recipe.learning_rate, len(batches))
        for step, batch in enumerate(progress := tqdm(batches, title, mininterval=2)):
            self.optimizer.learning_rate = schedule(step)
            loss = self._step(*self._examples(batch), tf.constant(1.0))
            progress.set_postfix(loss=float(loss), refresh=False)

    def memorise(self, memorising: Memorising) -> dict[str, object]:
        """Go on over the plain crops, free of the probe's penalty, until the labels are fitted."""

        def train_epoch(_: int) -> None:
            for batch in self._batches(copies=1):
                self._step(*self._examples(batch), tf.constant(0.0))

        self.optimizer.learning_rate = memorising.learning_rate
        return memorising.go_on(
            train_epoch, lambda: self.split.fit(self.scores(self.split.training))
        )

    def scores(self, eyes: np.ndarray) -> np.ndarray:
        logits = in_batches(self._logits, self.outputs.copies[0][eyes])
        return expit(logits[:, 1] - logits[:, 0])

    def stored_weights(self) -> Stored:
        return side_branch_weights(self.adapted) | self.head.stored_weights()

    def _batches(self, copies: int) -> list[np.ndarray]:
        order = self.rng.permutation(copies * len(self.split.training))
        return np.array_split(order, -(-len(order) // self.recipe.batch))

    def _examples(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        copy_of, place = np.divmod(batch, len(self.split.training))
        eye_of = self.split.training[place]
        features = [self.outputs.copies[c][e] for c, e in zip(copy_of, eye_of, strict=True)]
        return np.array(features), self.split.labels[eye_of].astype(np.int32)

    def _descend(self, features: tf.Tensor, classes: tf.Tensor, restraint: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            logits, evidence = self.head(self.adapted(features), training=True)
            losses = keras.losses.categorical_crossentropy(
                tf.one_hot(classes, 2), logits, True, self.recipe.label_smoothing
            )
            weights = tf.gather(self.class_weights, classes)
            # As the last stage changes, the mean eye's evidence is held at zero in every cell.
            shares = 0.5 / tf.cast(tf.gather(tf.math.bincount(classes), classes), tf.float32)
            drift = tf.reduce_mean(tf.square(tf.tensordot(shares, evidence, axes=1)))
            loss = tf.reduce_mean(losses * weights) + self.recipe.drift_penalty * drift
            reading = self.head.variables["reading"].value
            loss += restraint * tf.reduce_sum(reading * tf.matmul(self.penalty, reading)) / 2
        self.optimizer.apply(tape.gradient(loss, self.variables), self.variables)
        return loss


def fit_probe(
    outputs: TrunkOutputs, neutral: Neutral, split: Split, recipe: ClassifierRecipe
) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression on the windowed activations, and the matrix of its quadratic penalty.

    That is on large weights, and on any change of score that resaving would cause.
    """
    labels = split.labels[split.training]
    rows, shifts = (
        neutral.coordinates(array[:, split.training]).reshape(-1, array.shape[-1])
        for array in (outputs.pooled, outputs.shifts)
    )
    ridge = recipe.probe_penalty * rows.var(axis=0).mean() / len(labels) * np.eye(len(rows.T))
    penalty = recipe.resaving_penalty * (shifts.T @ shifts) / len(shifts) + ridge
    whiten = np.linalg.inv(np.linalg.cholesky(penalty)).T.astype(np.float32)
    regression = LogisticRegression(
        alpha=len(rows), fit_intercept=False, class_weight="balanced", max_iter=500
    ).fit(rows @ whiten, np.tile(labels, len(outputs.pooled)))
    return whiten @ regression.coef_[0], penalty.astype(np.float32)
