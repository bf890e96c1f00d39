"""Find the photographs that a command or a function was given, and report on their tables."""

import os
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

from fundus_core.datasets import headers
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.datasets.survey import first_few
from fundus_core.errors import FundusError
from fundus_core.tasks.reading import with_corrections
from fundus_core.text.terminal import printable

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def path_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def find_entries(
    paths: Paths, columns: list[str] | None = None, *, needs: Collection[str] = ()
) -> list[Entry]:
    """A table's problems are warnings. They stop a command that `needs` the facts in doubt."""
    assigned = headers.parse_assignments(columns or [])
    dataset = scan(*(paths := path_list(paths)), columns=assigned)
    for note in dataset.notes:
        say(note)
    for problem in dataset.problems:
        say(f"Warning: {problem.text}")
    if not dataset.entries:
        raise FundusError(f"There are no photographs in {', '.join(map(str, paths))}.")
    for wanted in filter(None, assigned.values()):
        if not any(headers.is_same(header, wanted) for header in dataset.headers):
            known = first_few([f'"{header}"' for header in dataset.headers], 30) or "none"
            raise FundusError(f'There is no column "{wanted}" to assign. The choices are: {known}.')
    dataset.require(needs)
    entries = with_corrections(dataset.entries)
    if count := sum(bool(entry.corrections) for entry in entries):
        say(f"Photographs with your corrections from the dashboard: {count:,}.")
    return entries
