"""The tables that come with public datasets, whose headers are known."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from fundus_core.datasets import sheets, words
from fundus_core.datasets.entry import Diagnosis
from fundus_core.datasets.survey import Survey

_HEADER_WITHIN = 3


def tables(
    files: Iterable[Path], headers: list[str], survey: Survey, reading: str
) -> Iterator[tuple[sheets.Row, list[sheets.Row]]]:
    """Give the header and the rows under it, of every table among the files that has all those headers.

    `reading` tells the user how the columns are read.
    """
    for table in filter(sheets.is_table, files):
        for grid in survey.grids(table).values():
            for start, header in islice(grid.items(), _HEADER_WITHIN):
                if {*map(words.plain, headers)} <= {*map(words.plain, header.values())}:
                    survey.claim(table, reading)
                    yield header, [row for number, row in grid.items() if number > start]


def records(
    files: Iterable[Path], headers: list[str], survey: Survey, reading: str
) -> list[list[str]]:
    """Read the cells under those headers, from all such `tables`."""
    found = []
    for header, rows in tables(files, headers, survey, reading):
        places = {words.plain(cell): place for place, cell in header.items()}
        wanted = [places[words.plain(cell)] for cell in headers]
        found += [[row.get(place, "") for place in wanted] for row in rows]
    return found


def diagnoses_by_stem(
    files: Iterable[Path], headers: list[str], survey: Survey, reading: str
) -> dict[str, Diagnosis | None]:
    """Read a column of files and one of diagnoses."""
    rows = records(files, headers, survey, reading)
    return {Path(file).stem: words.meaning(label, words.DIAGNOSES) for file, label in rows}
