"""`fundus train`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli.output import print_line
from fundus_core.errors import FundusError


def train(
    what: Annotated[
        str,
        typer.Argument(
            help="resnet50 for its five folds, or anatomy for the finder and segmenter."
        ),
    ],
    data: Annotated[list[Path], typer.Option(metavar="DIR", help="A dataset. Repeatable.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models go.")],
    bfloat16: Annotated[
        bool,
        typer.Option("--bfloat16", help="Faster on processors with AVX512-BF16, slow on others."),
    ] = False,
) -> None:
    """Train models, never on a test split. After a kill, the same command goes on."""
    from fundus_core.cli.photographs import find_entries
    from fundus_core.networks.architectures import ARCHITECTURES
    from fundus_core.pipeline.batch import read_eyes
    from fundus_core.training.recipes import AnatomyRecipe, ClassifierRecipe
    from fundus_core.training.runs import manifest

    if what not in (*ARCHITECTURES, "anatomy"):
        raise FundusError(
            f"Cannot train {what!r}. Choose from {', '.join(ARCHITECTURES)}, anatomy."
        )
    entries = find_entries(data, strict=True)
    precision = "mixed_bfloat16" if bfloat16 else "float32"
    if what == "anatomy":
        from fundus_core.training.anatomy import train_anatomy

        train_anatomy(entries, out, AnatomyRecipe(), precision)
    else:
        from fundus_core.training.classifiers import train_folds
        from fundus_core.training.labelled import Labelled

        architecture, eyes = ARCHITECTURES[what], []
        usable = (e for e in entries if e.diagnosis in ("normal", "glaucoma") and e.split != "test")
        for entry, eye in read_eyes(usable, find_side=False):
            if isinstance(eye, FundusError):
                print_line(f"Left out: {entry.path}: {eye}", err=True)
            else:
                eyes.append(
                    Labelled.of(entry, eye.photograph.pixels, eye.outlines, architecture.size)
                )
        train_folds(architecture, eyes, out, ClassifierRecipe(), precision)
    (out / "manifest.json").write_text(manifest(out))
    print_line(f"Done. To use these models, set FUNDUS_MODELS to {out}", err=True)
