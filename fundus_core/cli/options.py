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
        "(your Keras files in FUNDUS_MODELS), or a .keras, .h5 or .py file. Repeatable.",
    ),
]
Target = Annotated[
    str | None,
    typer.Option(metavar="CLASS", help="The class to explain, whatever the model's answer."),
]
Signed = Annotated[
    bool,
    typer.Option("--signed", help="Also draw what speaks against the class, if a map has that."),
]
Threshold = Annotated[float, typer.Option(help="The share of a map's maximum.")]
Score = Annotated[
    Literal["smoothed", "paper"],
    typer.Option(help="The score that the sentence and the figure's pink line show."),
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
    names: list[str], stated: dict[str, str], *, ensembles: bool = False
) -> list[Model]:
    """Find the named models, and report any mistake in them before work is done."""
    from fundus_core.models.catalogue import select_models
    from fundus_core.tasks.own_checks import warn_if_backwards

    models = select_models(names, ensembles=ensembles, **stated)
    warn_of_unusable_models()
    if stated and not any(model.kind == "own" for model in models):
        flag = next(iter(stated)).replace("_", "-")
        raise FundusError(f"--{flag} is for a model of your own, in --model.")
    warn_if_backwards(models)
    return models


def warn_of_unusable_models() -> None:
    from fundus_core.cli.output import print_line
    from fundus_core.models.catalogue import unusable_files

    for problem in unusable_files().values():
        print_line(f"Warning: {problem}", err=True)
