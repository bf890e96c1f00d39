"""`fundus train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fundus_core.cli.options import Columns, pairs
from fundus_core.cli.output import print_line
from fundus_core.errors import FundusError

if TYPE_CHECKING:
    from fundus_core.datasets.entry import Entry
    from fundus_core.training.labelled import TrainingSet


def train(
    what: Annotated[
        str,
        typer.Argument(
            help="An architecture, such as resnet50; all of them; markers for the marker controls "
            "of the bases in --out; or anatomy for the disc finder and the segmenter."
        ),
    ] = "all",
    *,
    data: Annotated[list[Path], typer.Option(metavar="DIR", help="A dataset. Repeatable.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models go.")],
    column: Columns = None,
    recipe: Annotated[
        Literal["shipped", "paper"], typer.Option(help="The paper's takes days without a GPU.")
    ] = "shipped",
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=NUMBER", help="Change the recipe, as in epochs=10."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Start the paper's recipe from these Keras weights."),
    ] = None,
    controls: Annotated[
        bool,
        typer.Option(
            "--controls",
            help="Also train each fold on shuffled labels, and add an untrained network.",
        ),
    ] = False,
    bfloat16: Annotated[
        bool,
        typer.Option("--bfloat16", help="Faster on processors with AVX512-BF16, slow on others."),
    ] = False,
) -> None:
    """Train models, never on a test split. After a kill, the same command goes on."""
    from fundus_core.api.entries import find_entries
    from fundus_core.datasets.entry import ACCURACY_FACTS
    from fundus_core.models.architectures import ARCHITECTURES
    from fundus_core.models.model import Base, base_file
    from fundus_core.storage import write_whole
    from fundus_core.training import recipes
    from fundus_core.training.runs import manifest

    if what not in (*ARCHITECTURES, "all", "markers", "anatomy"):
        raise FundusError(
            f"Cannot train {what!r}. Choose from {', '.join(ARCHITECTURES)}, all, markers, anatomy."
        )
    if what in ("markers", "anatomy") and (recipe != "shipped" or controls):
        raise FundusError("--recipe and --controls are for the classifiers.")
    if weights and not (recipe == "paper" and what in ARCHITECTURES and weights.is_file()):
        raise FundusError("--weights takes a file, for one architecture with --recipe paper.")
    numbers = pairs(changes)
    precision = "mixed_bfloat16" if bfloat16 else "float32"
    if what == "anatomy":
        from fundus_core.training.anatomy import train_anatomy

        anatomy = recipes.changed(recipes.AnatomyRecipe(), numbers)
        entries = find_entries(data, column, needs=("split", "side", "patient", "drawing"))
        train_anatomy(entries, out, anatomy, precision)
    elif what == "markers":
        marker = recipes.changed(recipes.MarkerRecipe(), numbers)
        bases = [
            Base.in_folder(out, a) for a in ARCHITECTURES.values() if base_file(out, a).exists()
        ]
        if not bases:
            raise FundusError(f"{out} holds no base. Train an architecture into it first.")
        eyes = _training_set(find_entries(data, column, needs=("split", *ACCURACY_FACTS)))
        from fundus_core.training.marker import train_marker

        for base in bases:
            train_marker(base, eyes, marker)
    else:
        chosen = recipes.changed(recipes.RECIPES[recipe], numbers)
        eyes = _training_set(find_entries(data, column, needs=("split", *ACCURACY_FACTS)))
        from fundus_core.training.classifiers import train_folds
        from fundus_core.training.paper import train_as_in_paper
        from fundus_core.training.untrained import save_untrained

        for architecture in (a for a in ARCHITECTURES.values() if what in (a.name, "all")):
            if isinstance(chosen, recipes.PaperRecipe):
                train_as_in_paper(
                    architecture, eyes, out, chosen, precision, controls=controls, weights=weights
                )
            else:
                train_folds(architecture, eyes, out, chosen, precision, controls=controls)
            if controls:
                save_untrained(architecture, eyes, out)
    write_whole(out / "manifest.json", manifest(out).encode())
    print_line(f"Done. To use these models, set FUNDUS_MODELS to {out}", err=True)


def _training_set(entries: list[Entry]) -> TrainingSet:
    from tqdm import tqdm

    from fundus_core.models.architectures import ARCHITECTURES
    from fundus_core.tasks.batch import read_eyes
    from fundus_core.training.labelled import Labelled, TrainingSet

    found = TrainingSet({architecture.size: [] for architecture in ARCHITECTURES.values()})
    usable = [entry for entry in entries if entry.is_labelled and entry.split != "test"]
    for entry, eye in read_eyes(tqdm(usable, "Reading"), find_side=False, real_only=True):
        if isinstance(eye, FundusError):
            print_line(f"Left out: {entry.path}: {eye}", err=True)
            continue
        for size, eyes in found.eyes.items():
            eyes.append(Labelled.of(entry, eye.photograph.pixels, eye.outlines, size))
    return found
