"""Find the photographs that a command was given, and report on their tables."""

from pathlib import Path

from fundus_core.cli.output import print_line
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError


def find_entries(
    paths: list[Path], columns: list[str] | None = None, *, strict: bool = False
) -> list[Entry]:
    """A table's problems are warnings, or errors if `strict`, where labels decide the result."""
    dataset = scan(*paths)
    for problem in dataset.problems:
        print_line(f"Warning: {problem}", err=True)
    if strict and dataset.problems:
        raise FundusError("Correct the table first: its labels would go into the result.")
    if not dataset.entries:
        raise FundusError(f"There are no photographs in {', '.join(map(str, paths))}.")
    return dataset.entries
