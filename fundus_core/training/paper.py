"""The paper's recipe: all of a Keras application, fine-tuned from ImageNet, on a GPU if there is one."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fundus_core.backends.shared_trunk import folds
from fundus_core.errors import FundusError
from fundus_core.models.architectures import Architecture
from fundus_core.models.model import file_hash
from fundus_core.models.spec import AS_TRAINED, InputSpec, write_notes
from fundus_core.runtime import keras, tf
from fundus_core.storage import writing_whole
from fundus_core.training.labelled import Labelled, TrainingSet
from fundus_core.training.optimization import in_batches, layers_in
from fundus_core.training.recipes import PaperRecipe
from fundus_core.training.runs import is_finished, run_name
from fundus_core.training.splits import Split, make_splits

SECONDS_A_CHECKPOINT = 300.0
State = list[np.ndarray]


def train_as_in_paper(
    architecture: Architecture,
    data: TrainingSet,
    out: Path,
    recipe: PaperRecipe,
    precision: str,
    *,
    controls: bool,
    weights: Path | None,
) -> None:
    """Write a `.keras` file and its card for each fold. After a kill it goes on from a checkpoint."""
    start = (
        f"{weights.name}, SHA-256 {file_hash(weights)}" if weights else "Keras's ImageNet weights"
    )
    run = run_name(recipe, *data.identity(architecture.size), start)
    splits = make_splits(data.entries, recipe.folds, recipe.seed, controls=controls)
    card = {"architecture": architecture.name, "run": run, "recipe": asdict(recipe), "start": start}

    def file_of(split: Split) -> Path:
        return out / f"{architecture.name}-{split.suffix}.keras"

    groups = [splits[: recipe.folds], *([control] for control in splits[recipe.folds :])]
    for group in [group for group in groups if not is_finished([*map(file_of, group)], run)]:
        with layers_in(precision):
            model = _classifier(architecture, weights)
        trainer = _Trainer(model, data.eyes[architecture.size], recipe)
        checkpoint = out / f"unfinished-{file_of(group[0]).stem}-{run}.npz"
        epoch, kept = trainer.train_together(group, checkpoint, architecture.name)
        for split, state in zip(group, kept, strict=True):
            _assign(model.variables, state)
            facts = trainer.memorise(split) if split.shuffled else {}
            facts |= split.card(trainer.scores(split.validation)) | card | {"epoch": epoch}
            write_notes(file_of(split), AS_TRAINED | data.colour_note | {"card": facts})
            with writing_whole(file_of(split)) as partial:
                model.save(partial)
        checkpoint.unlink(missing_ok=True)


def _classifier(architecture: Architecture, weights: Path | None) -> keras.Model:
    """Build the network flat, with Keras's preprocessing as its first layer."""
    shape = (architecture.size, architecture.size, 3)
    try:
        backbone = getattr(keras.applications, architecture.title)(
            include_top=False, weights=str(weights or "imagenet"), input_shape=shape
        )
    except Exception as error:  # Keras raises a bare Exception when a download fails
        problem = f"{weights.name} does not hold" if weights else "Could not download"
        raise FundusError(
            f"{problem} the weights of Keras's {architecture.title} without its head (include_top=False). "
            "Give such a file with --weights."
        ) from error
    preprocessing = keras.layers.Dense(3, trainable=False, dtype="float32", name="preprocessing")
    # Unlike the model itself, its `call` lays the layers out flat.
    model = folds.assemble(
        shape, [preprocessing, backbone.call, *folds.paper_head(architecture.dropout)]
    )
    preprocessing.set_weights(InputSpec(architecture.name).affine)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.trainable = False  # which also keeps it in inference mode
    return model


class _Trainer:
    """One model in memory, into which each fold's weights and moments are put in turn."""

    def __init__(self, model: keras.Model, eyes: list[Labelled], recipe: PaperRecipe) -> None:
        self.model, self.eyes, self.recipe = model, eyes, recipe
        self.head = [model.get_layer(name) for name in ("hidden", "output")]
        self.learning = {
            False: [variable for layer in self.head for variable in layer.weights],
            True: model.trainable_variables,
        }
        self.optimizers = {
            False: keras.optimizers.Adam(recipe.top_learning_rate),
            True: keras.optimizers.Adam(recipe.learning_rate),
        }
        self.variables = list(model.variables)
        for whole, optimizer in self.optimizers.items():
            optimizer.build(self.learning[whole])
            self.variables += optimizer.variables
        self._step = tf.function(self._descend, autograph=False, reduce_retracing=True)
        self._predict = tf.function(
            lambda x: model(x)[:, 1], autograph=False, reduce_retracing=True
        )

    def train_together(
        self, splits: list[Split], checkpoint: Path, title: str
    ) -> tuple[int, list[State]]:
        """Train, and give the best epoch over all folds (a control's last) with its weights."""
        states = [self._first_state(split) for split in splits]
        kept = [state[: len(self.model.variables)] for state in states]
        done, best, best_epoch = 0, -1.0, 0
        if checkpoint.exists():
            with np.load(checkpoint) as stored:
                arrays = (stored[f"arr_{n}"] for n in range(len(stored)))
                states, kept = (
                    [[next(arrays) for _ in x] for x in part] for part in (states, kept)
                )
                done, best, best_epoch = int(stored["done"]), stored["best"], int(stored["epoch"])

        total, saved = self.recipe.top_epochs + self.recipe.epochs, time.monotonic()
        title += f"-{splits[0].suffix}" * splits[0].shuffled
        for epoch in (progress := tqdm(range(done + 1, total + 1), title, total, initial=done)):
            accuracies = []
            for n, split in enumerate(splits):
                _assign(self.variables, states[n])
                self._epoch(split, epoch, whole=epoch > self.recipe.top_epochs, augment=True)
                states[n] = [variable.numpy() for variable in self.variables]
                called = self.scores(split.validation) > 0.5
                accuracies.append(np.mean(called == split.labels[split.validation]))
            if (accuracy := float(np.mean(accuracies))) > best or splits[0].shuffled:
                best, best_epoch = accuracy, epoch
                kept = [state[: len(self.model.variables)] for state in states]
            progress.set_postfix(validation_accuracy=accuracy, refresh=False)
            if time.monotonic() - saved >= SECONDS_A_CHECKPOINT or epoch == total:
                with writing_whole(checkpoint) as partial:
                    flat = [array for state in (*states, *kept) for array in state]
                    np.savez(partial, *flat, done=epoch, best=best, epoch=best_epoch)
                saved = time.monotonic()
        return best_epoch, kept

    def memorise(self, split: Split) -> dict[str, object]:
        self.optimizers[True].learning_rate = self.recipe.twin.learning_rate
        return self.recipe.twin.go_on(
            lambda epoch: self._epoch(split, epoch, whole=True, augment=False),
            lambda: split.fit(self.scores(split.training)),
        )

    def scores(self, eyes: np.ndarray) -> np.ndarray:
        return in_batches(self._predict, np.array([self.eyes[index].crop for index in eyes]))

    def _first_state(self, split: Split) -> State:
        for n, layer in enumerate(self.head):
            draw = keras.initializers.GlorotUniform(self.recipe.seed + 2 * split.fold + n)
            layer.kernel.assign(draw(layer.kernel.shape))
        return [variable.numpy() for variable in self.variables]

    def _epoch(self, split: Split, epoch: int, *, whole: bool, augment: bool) -> None:
        rng = np.random.default_rng([self.recipe.seed, split.fold, epoch])
        order = rng.permutation(split.training)
        for batch in np.split(order, range(self.recipe.batch, len(order), self.recipe.batch)):
            eyes = [self.eyes[index] for index in batch]
            pictures = [eye.augmented(rng, self.recipe)[0] if augment else eye.crop for eye in eyes]
            self._step(np.array(pictures, np.float32), split.labels[batch].astype(np.int32), whole)

    def _descend(self, pictures: tf.Tensor, classes: tf.Tensor, whole: bool) -> None:
        chances = self.model(pictures, training=True)
        loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(classes, chances))
        variables = self.learning[whole]
        self.optimizers[whole].apply(tf.gradients(loss, [v.value for v in variables]), variables)


def _assign(variables: Sequence[keras.Variable], state: State) -> None:
    for variable, value in zip(variables, state, strict=True):
        variable.assign(value)
