"""`fundus download`."""

from pathlib import Path
from typing import Annotated

import typer

from fundus_core.cli.output import print_line


def download(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the sets.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to fill.")] = None,
) -> None:
    """Download an open dataset. After an interruption, the same command goes on."""
    from tqdm import tqdm

    from fundus_core.datasets import download as downloads

    if name is None:
        for listed in downloads.OPEN_SETS.values():
            print_line(f"{listed.name}: {listed.contents} {listed.terms}")
        return
    open_set = downloads.open_set_named(name)
    folder = out or open_set.default_folder
    print_line(f"{open_set.title}: {open_set.contents} {open_set.terms}", err=True)
    with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as progress:
        downloads.download(
            open_set, folder, lambda done: progress.update(int(100 * done) - progress.n)
        )
    print_line(str(folder))
