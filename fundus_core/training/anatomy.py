"""Train the disc finder and the segmenter.

The first round learns from drawn outlines. Before each later round, the networks label the whole
photographs that have none, and learn from those that they are sure of too.
"""

import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fundus_core.anatomy import unets
from fundus_core.anatomy.field import field_frame
from fundus_core.anatomy.finder import NETWORKS, SIZE, Segmenter
from fundus_core.anatomy.outlines import Outlines
from fundus_core.datasets import refuge
from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError
from fundus_core.models import hub
from fundus_core.photos.photograph import Side
from fundus_core.photos.read import file_digest, read_photograph
from fundus_core.runtime import keras, tf
from fundus_core.storage import save_weights, write_whole
from fundus_core.training import views
from fundus_core.training.holdout import held_out
from fundus_core.training.optimization import cosine_schedule, layers_in
from fundus_core.training.recipes import AnatomyRecipe
from fundus_core.training.runs import is_finished, run_name
from fundus_core.training.views import Example, View

_SURE = 0.9
_OFF_CENTRE = 0.13


def train_anatomy(entries: list[Entry], out: Path, recipe: AnatomyRecipe, precision: str) -> None:
    """Write both networks into `out`. Run again after a kill, it goes on from the last round."""
    held = set(held_out(entries))
    usable = [entry for entry in entries if entry not in held]
    drawn = [example for entry in tqdm(usable, "Reading") if (example := _drawn_example(entry))]
    if not drawn:
        raise FundusError("None of the training photographs has outlines.")
    seen = sorted(file_digest(entry.path) for entry in usable)
    run = run_name(recipe, seen)
    results = [out / f"{name}.safetensors" for name in NETWORKS]
    if is_finished(results, run):
        return
    work = out / f"unfinished-{run}"

    earlier: list[Path] = []
    for number, steps in enumerate(recipe.steps):
        files = [work / f"{name}-{number + 1}.safetensors" for name in NETWORKS]
        if not all(file.exists() for file in files):
            labelled = _model_labelled(usable, Segmenter.load(*earlier)) if earlier else []
            card = {
                "run": run,
                "recipe": asdict(recipe),
                "base": hub.RESNET18.repository,
                "drawn_outlines": Counter(example.dataset for example in drawn),
                "model_labelled": Counter(example.dataset for example in labelled),
                "seen": seen,
            }
            for index, name in enumerate(NETWORKS):
                if files[index].exists():
                    continue
                keras.utils.set_random_seed(recipe.seed + number)
                with layers_in(precision):
                    model = unets.BUILDERS[name]()
                if earlier:
                    unets.restore(model, earlier[index])
                else:
                    _start_from_imagenet(model)
                draw = _sampler(drawn + labelled, name == "segmenter", recipe, number)
                _fit(model, draw, steps[index], recipe, f"Round {number + 1}, {name}")
                weights = {key: value.numpy() for key, value in unets.named_weights(model).items()}
                save_weights(files[index], weights, {"kind": name, **card})
        earlier = files
    for result, file in zip(results, earlier, strict=True):
        write_whole(result, file.read_bytes())
    shutil.rmtree(work)


def _drawn_example(entry: Entry) -> Example | None:
    if entry.drawing is None:
        return None
    photograph = read_photograph(entry.path)
    outlines = entry.drawing.read(photograph, "dataset")
    # Every picture of REFUGE's training set is oriented as a left eye.
    is_left = entry.dataset == refuge.NAME and entry.path.stem[0] in "gn"
    side = entry.side or ("OS" if is_left else side_from_position(photograph.pixels, outlines))
    return Example.of(photograph.pixels, outlines, side, entry.dataset or "other")


def _model_labelled(entries: list[Entry], segmenter: Segmenter) -> list[Example]:
    examples = []
    for entry in tqdm([entry for entry in entries if entry.drawing is None], "Labelling"):
        pixels = read_photograph(entry.path).pixels
        finding = segmenter.find(pixels, tries=6)
        if finding.outlines and finding.p_disc > _SURE:
            side = entry.side or side_from_position(pixels, finding.outlines)
            examples.append(Example.of(pixels, finding.outlines, side, entry.dataset or "other"))
    return examples


def side_from_position(pixels: np.ndarray, outlines: Outlines) -> Side | None:
    """With the macula in the middle of a whole field, a right eye's disc lies to the right."""
    field = field_frame(pixels, size=1)
    offset = field.inward(outlines.center)[0]
    if outlines.diameter > field.side / 4 or abs(offset) < _OFF_CENTRE:
        return None
    return "OD" if offset > 0 else "OS"


def _start_from_imagenet(model: keras.Model) -> None:
    stored = hub.RESNET18.load()
    for layer in model.layers:
        if f"{layer.name}.weight" in stored:
            norm = layer.name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            layer.set_weights(hub.fold_batch_norm(stored, layer.name, norm))
    masks = model.get_layer("masks")
    masks.set_weights([0.01 * masks.kernel.numpy(), masks.bias.numpy() - 1.5])


def _sampler(
    examples: list[Example], close: bool, recipe: AnatomyRecipe, number: int
) -> Callable[[], View]:
    rng = np.random.default_rng([recipe.seed, number, close])
    counts = Counter(example.dataset for example in examples)
    weights = np.array([counts[example.dataset] ** -0.6 for example in examples])
    if close:
        weights *= [0.55 if example.outlines.source == "model" else 1 for example in examples]
    else:
        weights *= [4 if example.is_whole_field else 1 for example in examples]
    shares = weights / weights.sum()
    whole_fields = [example for example in examples if example.is_whole_field]

    def draw() -> View:
        if rng.random() < recipe.discless_share:
            return views.discless_view(rng, whole_fields, close, recipe.lookalikes[number])
        example = examples[rng.choice(len(examples), p=shares)]
        return (views.close_view if close else views.wide_view)(
            rng, example, recipe.lookalikes[number]
        )

    return draw


def _fit(
    model: keras.Model, draw: Callable[[], View], steps: int, recipe: AnatomyRecipe, title: str
) -> None:
    schedule = cosine_schedule(recipe.learning_rate, steps)
    optimizer = keras.optimizers.Adam(schedule, global_clipnorm=1.0)

    def step(pictures: tf.Tensor, *targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            outputs = tf.nest.flatten(model(unets.standardize(pictures), training=True))
            loss = _loss(outputs, *targets)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    graph = tf.function(step, autograph=False)
    losses = []
    for _ in (progress := tqdm(range(steps), title, mininterval=5)):
        batch = [draw() for _ in range(recipe.batch)]
        pictures = np.stack([view.picture for view in batch])
        targets = ([getattr(view, part) for view in batch] for part in ("masks", "facts", "known"))
        losses.append(float(graph(pictures, *(np.array(part, np.float32) for part in targets))))
        progress.set_postfix(loss=np.mean(losses[-50:]), refresh=False)


def _loss(
    outputs: list[tf.Tensor], masks: tf.Tensor, facts: tf.Tensor, known: tf.Tensor
) -> tf.Tensor:
    """Cross-entropy and Dice on the masks, and cross-entropy on the facts, where each is known."""
    logits = tf.image.resize(outputs[0], (SIZE, SIZE))
    parts = logits.shape[-1]
    masks, chances = masks[..., :parts], tf.sigmoid(logits)
    entropy = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(masks, logits), [1, 2])
    overlap, total = (tf.reduce_sum(x, [1, 2]) for x in (masks * chances, masks + chances))
    per_mask = 2 * entropy + 1 - (2 * overlap + 50) / (total + 50)
    loss = tf.reduce_mean(tf.reduce_sum(known[:, :parts] * per_mask, axis=1))
    for fact_logits in outputs[1:]:
        per_fact = tf.nn.sigmoid_cross_entropy_with_logits(0.01 + 0.98 * facts, fact_logits)
        loss += 0.25 * tf.reduce_mean(tf.reduce_sum(known[:, 2:] * per_fact, axis=1))
    return loss
