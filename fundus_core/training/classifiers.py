"""The shipped recipe: an architecture's base, then its folds and controls on cached trunk outputs."""

import shutil
from dataclasses import asdict
from pathlib import Path

from fundus_core.models.architectures import ARCHITECTURES, Architecture
from fundus_core.models.model import Base, base_file
from fundus_core.models.weights import as_whole_layers
from fundus_core.storage import save_weights
from fundus_core.training.base import fit_relay, train_base
from fundus_core.training.distillation import distil
from fundus_core.training.fold import Fold
from fundus_core.training.labelled import TrainingSet
from fundus_core.training.recipes import ShippedRecipe
from fundus_core.training.runs import is_finished, run_name
from fundus_core.training.splits import make_splits
from fundus_core.training.trunk_outputs import TrunkOutputs

TEACHER = ARCHITECTURES["resnet50"]


def train_folds(
    architecture: Architecture,
    data: TrainingSet,
    out: Path,
    recipe: ShippedRecipe,
    precision: str,
    *,
    controls: bool,
) -> None:
    """Write the base and each fold into `out`. Run again after a kill, it keeps what was finished."""
    settings, run = recipe.classifier, _run(architecture, data, recipe)
    splits = make_splits(data.entries, settings.folds, settings.seed, controls=controls)
    files = [out / f"{architecture.name}-{split.suffix}.safetensors" for split in splits]
    if is_finished(files, run):
        return

    base, work = _base(architecture, data, out, recipe, precision), _work(out, architecture, run)
    outputs = TrunkOutputs.of(base, data.eyes[architecture.size], settings, precision, work)
    for split, file in zip(splits, files, strict=True):
        if file.exists():
            continue
        fold = Fold(outputs, split, settings, architecture.dropout, precision)
        fold.train(file.stem)
        fitted = fold.memorise(recipe.twin) if split.shuffled else {}
        card = split.card(fold.scores(split.validation)) | fitted | data.colour_note
        card |= {"architecture": architecture.name, "run": run, "recipe": asdict(settings)}
        save_weights(file, fold.stored_weights(), card | {"base_sha256": base.digest})
        del fold
    del outputs  # it maps the files
    shutil.rmtree(work)


def _base(
    architecture: Architecture, data: TrainingSet, out: Path, recipe: ShippedRecipe, precision: str
) -> Base:
    settings, run = recipe.classifier, _run(architecture, data, recipe)
    if not is_finished([path := base_file(out, architecture)], run):
        eyes = data.eyes[architecture.size]
        card = {"kind": "base", "architecture": architecture.name, "run": run}
        origin: dict[str, object]
        if architecture.start:
            origin = {"start": architecture.start.repository, "recipe": asdict(settings)}
            changes = train_base(architecture, eyes, settings, precision)
        else:
            teacher = _base(TEACHER, data, out, recipe, precision)
            course = recipe.course(architecture)
            origin = {"start": None, "teacher_sha256": teacher.digest, "recipe": asdict(settings)}
            origin["distillation"] = asdict(course)
            checkpoint = _work(out, architecture, run) / "student.npz"
            changes = as_whole_layers(
                distil(architecture, teacher, eyes, settings, course, precision, checkpoint)
            )
        relay = fit_relay(architecture, changes, eyes, settings, precision)
        save_weights(path, changes | relay, card | origin)
    return Base.in_folder(out, architecture)


def _run(architecture: Architecture, data: TrainingSet, recipe: ShippedRecipe) -> str:
    course = [] if architecture.start else [recipe.course(architecture)]
    return run_name(recipe.classifier, *data.identity(architecture.size), *course)


def _work(out: Path, architecture: Architecture, run: str) -> Path:
    return out / f"unfinished-{architecture.name}-{run}"
