"""Go through the photographs that a command was given."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fundus_core.api.entries import find_entries
from fundus_core.cli.output import print_line
from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError
from fundus_core.models.model import Model
from fundus_core.photos.orientation import Orientation
from fundus_core.tasks.batch import read_eyes
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.facts import Row, entry_facts
from fundus_core.tasks.reading import check_drawings

_TURN_IT = "Turn it clockwise with --turn 90, 180 or 270, or say that it is upright with --turn 0."


def with_part(file: str, part: int | None) -> str:
    return f"{file}, eye {part}" if part else file


def each_eye(
    paths: list[Path],
    columns: list[str] | None,
    turn: int | None,
    mirror: bool,
    models: list[Model],
    **stated: Any,
) -> tuple[list[Entry], Iterator[tuple[Row, Eye | FundusError]]]:
    """Give the entries, and each eye or error with its patient and its `file` as the user names it."""
    check_drawings(*map(stated.get, ("disc", "cup", "outlines")))
    orientation = Orientation.stated(turn, mirror)
    entries = find_entries(paths, columns)
    if len(entries) > 1 and (given := [f"--{name}" for name, value in stated.items() if value]):
        raise FundusError(
            f"{' and '.join(given)} can describe only one eye, but there are {len(entries)} photographs."
        )
    return entries, _named_eyes(
        paths, entries, stated | {"orientation": orientation, "models": models}
    )


def _named_eyes(
    paths: list[Path], entries: list[Entry], stated: dict[str, Any]
) -> Iterator[tuple[Row, Eye | FundusError]]:
    as_given = {Path(os.path.abspath(path.expanduser())): path for path in paths}
    for entry, eye in read_eyes(
        tqdm(entries, disable=len(entries) == 1 or None), every_part=True, **stated
    ):
        root = next(place for place in (entry.path, *entry.path.parents) if place in as_given)
        file = str(as_given[root] / entry.path.relative_to(root))
        if isinstance(eye, Eye) and eye.question:
            remedy = _TURN_IT if eye.orientation_question else "Say which with --eye."
            print_line(f"{with_part(file, eye.part)}: {eye.question} {remedy}", err=True)
        yield {"file": file} | entry_facts(entry), eye
