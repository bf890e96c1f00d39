"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fundus_core.errors import FundusError

if TYPE_CHECKING:
    from fundus_core.models.model import Model

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Photographs, or folders of them.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=HEADER",
        help="Read a table's column as file, diagnosis, side, patient, split, disc or cup. "
        "Repeatable.",
    ),
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        help="Such as resnet50-1, resnet50, all (those that vote), ensemble (those as one), own "
        "(your Keras files in FUNDUS_MODELS), or a .keras or .h5 file. Repeatable.",
    ),
]
Preprocessing = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What a Keras file's input needs: none (RGB in 0..255), unit (0..1), tf, caffe or torch.",
    ),
]
Methods = Annotated[
    list[str] | None,
    typer.Option("--method", help="Such as gradcam, or all for the paper's nine. Repeatable."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="METHOD.NAME=VALUE", help="Such as scorecam.masks=all."),
]
Scheme = Annotated[str, typer.Option(help="90-40-110, 90-45-90 or garway-heath.")]
EyeSide = Annotated[
    Literal["OD", "OS"] | None,
    typer.Option(
        "--eye", case_sensitive=False, help="Right (OD) or left (OS). One photograph only."
    ),
]
Disc = Annotated[
    Path | None, typer.Option(metavar="MASK", help="The disc's mask. One photograph only.")
]
Cup = Annotated[Path | None, typer.Option(metavar="MASK", help="The cup's mask, with --disc.")]
SavedOutlines = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Outlines saved in the dashboard. One photograph only."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def pairs(changes: list[str] | None) -> dict[str, str]:
    """From NAME=VALUE."""
    return dict(change.partition("=")[::2] for change in changes or [])


def chosen_models(
    names: list[str], preprocessing: str | None, *, ensembles: bool = False
) -> list[Model]:
    """Find the named models, and report any mistake in them before work is done."""
    from fundus_core.models.catalogue import own_model, select_models

    models = select_models(names, ensembles=ensembles)
    warn_of_unusable_models()
    if preprocessing and not any(model.kind == "own" for model in models):
        raise FundusError("--preprocessing is for a .keras or .h5 file of your own, in --model.")
    stated = [
        own_model(m.path, preprocessing=preprocessing) if m.kind == "own" else m for m in models
    ]
    return [model for model in stated if model.size]


def warn_of_unusable_models() -> None:
    from fundus_core.cli.output import print_line
    from fundus_core.models.catalogue import unusable_files

    for problem in unusable_files().values():
        print_line(f"Warning: {problem}", err=True)
