"""A base for an architecture without ImageNet weights, taught by ResNet50's. It sees no diagnosis.

At strides 4, 8 and 16 the student's features regress the teacher's through one linear layer, and
the last of them also outline disc and cup, as the teacher's learned to.
"""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from fundus_core.backends.shared_trunk import folds
from fundus_core.models.architectures import Architecture, Grid
from fundus_core.models.model import Base
from fundus_core.models.weights import LayerWeights, base_weights
from fundus_core.runtime import keras, tf
from fundus_core.storage import writing_whole
from fundus_core.training.augmentation import resaved
from fundus_core.training.base import outline_loss
from fundus_core.training.labelled import PATCH, Labelled
from fundus_core.training.optimization import floored_deviation, layers_in
from fundus_core.training.recipes import ClassifierRecipe, Distillation, Lesson
from fundus_core.training.student import Normalised, as_student

_STEPS_A_CHECKPOINT = 100


def distil(
    architecture: Architecture,
    teacher: Base,
    eyes: list[Labelled],
    recipe: ClassifierRecipe,
    course: Distillation,
    precision: str,
    checkpoint: Path,
) -> LayerWeights:
    """Teach the layers up to the last tap to imitate the teacher, resuming from `checkpoint`."""
    pair = _Pair(architecture, teacher, eyes, recipe, course, precision)
    done = pair.restore(checkpoint) if checkpoint.exists() else 0
    lessons = [lesson for lesson in course.lessons for _ in range(lesson.steps)]
    graphs = {lesson: pair.graph(lesson) for lesson in course.lessons}
    total = len(lessons)
    progress = tqdm(range(done, total), "Distillation", initial=done, total=total, mininterval=20)
    running = None
    for step in progress:
        rng = np.random.default_rng([recipe.seed, 0, 0, step])
        rate = course.learning_rate * min((step + 1) / 100, 1, (1 - step / total) / 0.7)
        losses = graphs[lessons[step]](np.float32(rate), *pair.examples(rng, lessons[step])).numpy()
        running = losses if running is None else 0.98 * running + 0.02 * losses
        progress.set_postfix(losses=running.round(3), refresh=False)
        if (step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == total:
            pair.save(checkpoint, step + 1)
    return {layer.name: [w.numpy() for w in layer.folded()] for layer in pair.convolutions}


class _Pair:
    """The teacher and the student, with all that the student's training changes."""

    def __init__(
        self,
        architecture: Architecture,
        teacher: Base,
        eyes: list[Labelled],
        recipe: ClassifierRecipe,
        course: Distillation,
        precision: str,
    ) -> None:
        self.eyes, self.recipe, self.course = eyes, recipe, course
        self.size, self.shrink = architecture.size, teacher.architecture.size / architecture.size
        self.taps = list(architecture.taps)
        self.grids = [list(a.taps.values()) for a in (architecture, teacher.architecture)]
        rng = np.random.default_rng([recipe.seed, 0])
        gain = course.reader_learning_rate / course.learning_rate  # to Adam, a gain is a rate
        with layers_in(precision):
            self.teacher = folds.up_to(teacher.architecture, teacher.architecture.taps)
            folds.with_weights(self.teacher, base_weights(teacher))
            self.student = as_student(folds.up_to(architecture, self.taps), rng)
            self.readers = [
                keras.layers.Dense(width, lambda x: gain * x, kernel_initializer="zeros")
                for width in (*(out.shape[-1] for out in self.teacher.outputs), 2 * PATCH**2)
            ]
        outputs = self.student.outputs
        for reader, output in zip(self.readers, [*outputs, outputs[-1]], strict=True):
            reader.build(output.shape)
        self.convolutions = [x for x in self.student.layers if isinstance(x, Normalised)]
        self.stem = {x.name for x in folds.assemble((None, None, 3), [architecture.stem]).layers}

        sample = self.examples(rng, Lesson(share=1, batch=32, steps=0))[1]
        taught = [np.asarray(features, np.float32) for features in self.teacher(sample)]
        self.means = [features.mean(axis=(0, 1, 2)) for features in taught]
        self.deviations = [floored_deviation(features) for features in taught]

        # Keras's Adam takes several passes over the weights, which here rival the convolutions.
        self.rate = tf.Variable(0.0)
        self.optimizer = tf.compat.v1.train.AdamOptimizer(self.rate, beta2=0.99)
        self.optimizer.apply_gradients(
            (tf.zeros_like(v), v) for v in self._learning(whole_crops=False)
        )

    def examples(self, rng: np.random.Generator, lesson: Lesson) -> list[np.ndarray]:
        """Pictures for the student and for the teacher, masks, and whether each mask is known."""
        side = self.size - 16 * round((1 - lesson.share) * self.size / 16)
        recipe = self.recipe if lesson.share == 1 else replace(self.recipe, pose=self.course.pose)
        last = self.grids[0][-1]
        cells = round((side - 1 - 2 * last.first) / last.stride) + 1
        rows = []
        for eye in (self.eyes[index] for index in rng.integers(len(self.eyes), size=lesson.batch)):
            picture, matrix = eye.augmented(rng, recipe)
            left, top = corner = rng.integers(self.size - side + 1, size=2)
            picture = picture[top : top + side, left : left + side]
            picture = resaved(rng, picture) if rng.random() < recipe.resaved_share else picture
            smaller = cv2.resize(picture, None, None, self.shrink, self.shrink, cv2.INTER_AREA)
            matrix[:, 2] -= corner
            rows.append((picture, smaller, *eye.cell_masks(matrix, side, cells)))
        return [np.array(column, np.float32) for column in zip(*rows, strict=True)]

    def graph(self, lesson: Lesson) -> tf.types.experimental.PolymorphicFunction:
        """Trace one training step. On whole crops the stem and BatchNorm's statistics stay as they are."""
        whole_crops = lesson.share == 1
        variables = self._learning(whole_crops=whole_crops)

        def step(rate: tf.Tensor, *examples: tf.Tensor) -> tf.Tensor:
            for layer in self.convolutions:
                layer.whole_crops = whole_crops
            losses = self._losses(whole_crops, *examples)
            total = tf.tensordot(losses, self.course.loss_weights, axes=1)
            self.rate.assign(rate)
            gradients = tf.gradients(total, variables)
            self.optimizer.apply_gradients(zip(gradients, variables, strict=True))
            return losses

        return tf.function(step, autograph=False)

    def save(self, path: Path, steps: int) -> None:
        with writing_whole(path) as partial:
            np.savez(partial, *(variable.numpy() for variable in self._state()), steps=steps)

    def restore(self, path: Path) -> int:
        with np.load(path) as stored:
            for index, variable in enumerate(self._state()):
                variable.assign(stored[f"arr_{index}"])
            return int(stored["steps"])

    def _losses(self, whole_crops: bool, *examples: tf.Tensor) -> tf.Tensor:
        pictures, smaller, masks, known = examples
        learned, taught = self.student(pictures), self.teacher(smaller)
        losses = []
        for n, (ours, theirs) in enumerate(zip(*self.grids, strict=True)):
            if whole_crops and self.taps[n] in self.stem:
                losses.append(0.0)
                continue
            onto = _resampling(ours, learned[n].shape[1], theirs, taught[n].shape[1], self.shrink)
            onto = tf.constant(onto, taught[n].dtype)
            target = tf.einsum("yi,nijc->nyjc", onto, taught[n])
            target = tf.cast(tf.matmul(onto, target), tf.float32)
            guess = tf.cast(self.readers[n](learned[n]), tf.float32)
            standard = (target - self.means[n]) / self.deviations[n]
            losses.append(tf.reduce_mean(tf.math.squared_difference(guess, standard)))
        return tf.stack([*losses, outline_loss(self.readers[-1](learned[-1]), masks, known)])

    def _learning(self, *, whole_crops: bool) -> list[tf.Variable]:
        layers = [x for x in self.convolutions if not (whole_crops and x.name in self.stem)]
        return [v.value for layer in (*layers, *self.readers) for v in layer.trainable_variables]

    def _state(self) -> list[tf.Variable]:
        learning = self._learning(whole_crops=False)
        moments = [self.optimizer.get_slot(v, name) for v in learning for name in ("m", "v")]
        return [*learning, *self.student.non_trainable_variables, *moments]


def _resampling(ours: Grid, cells: int, theirs: Grid, their_cells: int, scale: float) -> np.ndarray:
    """The (cells, their_cells) weights that read their features where our cells look."""
    pixels = (ours.first + ours.stride * np.arange(cells) + 0.5) * scale - 0.5
    at = np.clip((pixels - theirs.first) / theirs.stride, 0, their_cells - 1)
    return np.maximum(1 - abs(at[:, None] - np.arange(their_cells)), 0).astype(np.float32)
