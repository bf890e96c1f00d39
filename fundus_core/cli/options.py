"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Photographs, or folders of them.")
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", help="Such as resnet50-1, resnet50 (its folds) or all. Repeatable."),
]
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
