"""Find the photographs that a command was given, and report on their tables."""

from collections.abc import Collection
from pathlib import Path

from fundus_core.cli.output import print_line
from fundus_core.datasets import headers
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.datasets.survey import first_few
from fundus_core.errors import FundusError
from fundus_core.tasks.reading import with_corrections


def find_entries(
    paths: list[Path], columns: list[str] | None = None, *, needs: Collection[str] = ()
) -> list[Entry]:
    """A table's problems are warnings. They stop a command that `needs` the facts in doubt."""
    assigned = headers.parse_assignments(columns or [])
    dataset = scan(*paths, columns=assigned)
    for note in dataset.notes:
        print_line(note, err=True)
    for problem in dataset.problems:
        print_line(f"Warning: {problem.text}", err=True)
    if not dataset.entries:
        raise FundusError(f"There are no photographs in {', '.join(map(str, paths))}.")
    for wanted in filter(None, assigned.values()):
        if not any(headers.is_same(header, wanted) for header in dataset.headers):
            known = first_few([f'"{header}"' for header in dataset.headers], 30) or "none"
            raise FundusError(f'There is no column "{wanted}" to assign. The choices are: {known}.')
    dataset.require(needs)
    entries = with_corrections(dataset.entries)
    if count := sum(bool(entry.corrections) for entry in entries):
        print_line(f"Photographs with your corrections from the dashboard: {count:,}.", err=True)
    return entries
