"""Arguments that say how to look at a picture."""

from typing import Annotated

import typer

Turn = Annotated[
    int | None,
    typer.Option(metavar="0|90|180|270", help="Turn clockwise first. 0 says that it is upright."),
]
Mirror = Annotated[bool, typer.Option("--mirror", help="Swap left and right, after any turn.")]
Part = Annotated[
    int | None,
    typer.Option(min=1, help="Which of a picture's eyes, from the left. One picture only."),
]
