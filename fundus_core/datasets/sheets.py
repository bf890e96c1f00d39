"""CSV and Excel files as grids of text."""

import csv
import datetime
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import charset_normalizer

from fundus_core.errors import UnreadableFile
from fundus_core.photos.read import read_file

_WORKBOOKS = (".xlsx", ".xlsm")
UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *UNSUPPORTED)
MAX_MEGABYTES = 20
MAX_UNPACKED_MEGABYTES = 200
MAX_CELLS = 20_000_000
_SAMPLED_LINES = 50
# Only filled cells are kept: a row by its number from 1, and a cell by its column from 0.
Row = dict[int, str]
Grid = dict[int, Row]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_grids(path: Path) -> dict[str, Grid]:
    """Read a workbook's filled sheets by name. A text table is one sheet, with no name."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise UnreadableFile(f"{suffix} files are not read. Save it as .xlsx or CSV.")
    content = read_file(path)
    if len(content) > MAX_MEGABYTES * 10**6:
        raise UnreadableFile(f"The table is larger than the limit of {MAX_MEGABYTES} MB.")
    grids = _sheets(content) if suffix in _WORKBOOKS else {"": _grid(_text_rows(content))}
    if not any(grids.values()):
        raise UnreadableFile("The table is empty.")
    return {name: grid for name, grid in grids.items() if grid}


def unclosed_quote(row: int) -> UnreadableFile:
    return UnreadableFile(f'A quote (") in row {row} is not closed, and hides the rows after it.')


def _grid(rows: Iterable[Sequence[object]]) -> Grid:
    grid, cells = {}, 0
    for number, row in enumerate(rows, 1):
        if (cells := cells + len(row) + 1) > MAX_CELLS:
            raise UnreadableFile(f"The table spans more than the limit of {MAX_CELLS:,} cells.")
        if not row:
            continue
        texts = ((place, str(cell).strip()) for place, cell in enumerate(row) if cell is not None)
        if filled := {place: text for place, text in texts if text}:
            grid[number] = filled
    return grid


def _sheets(content: bytes) -> dict[str, Grid]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MEGABYTES * 10**6:
                raise UnreadableFile(
                    f"The workbook unpacks to more than the limit of {MAX_UNPACKED_MEGABYTES} MB."
                )
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # The stated size may be A1, or reach to one stray cell.
        return {
            sheet.title: _grid([*map(_as_shown, row)] for row in sheet.rows)
            for sheet in workbook.worksheets
        }
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        TypeError,
        ValueError,
        OSError,
        SyntaxError,
    ) as error:
        raise UnreadableFile("The workbook is damaged or has a password.") from error


def _as_shown(cell: Any) -> object:
    """A date has no time of day, and a number keeps the leading zeros that its format gives it."""
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    if type(value) is int and set(form := cell.number_format) == {"0"}:
        return str(value).zfill(len(form))
    return value


def _text_rows(content: bytes) -> list[list[str]]:
    text = charset_normalizer.from_bytes(
        content, threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise UnreadableFile("The table's text cannot be decoded. Save it as CSV UTF-8.")
    lines = io.StringIO(str(text), newline="").readlines()
    separator = max("\t;,|", key=lambda candidate: _regularity(lines, candidate))
    rows: list[list[str]] = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for row in reader:
            # Quotes may be sloppy within a line, but not where they join several lines.
            if reader.line_num > start + 1:
                list(_split(lines[start : reader.line_num], separator, strict=True))
            rows.append(row)
            start = reader.line_num
    except csv.Error as error:
        raise unclosed_quote(len(rows) + 1) from error
    return rows


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many of the first lines the separator splits into equally many cells, and into how many."""
    sample = (line[: csv.field_size_limit()] for line in lines[:_SAMPLED_LINES])
    widths = Counter(len(next(_split([line], separator))) for line in sample)
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _split(lines: list[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
