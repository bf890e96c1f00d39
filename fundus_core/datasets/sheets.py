"""CSV and Excel files as grids of text."""

import csv
import io
import zipfile
from pathlib import Path

import charset_normalizer

from fundus_core.errors import UnreadableFile
from fundus_core.photos.read import read_file

SUFFIXES = (".csv", ".tsv", ".xlsx")
MAX_MEGABYTES = 20
Grid = list[list[str]]


def read_grids(path: Path) -> list[Grid]:
    """A workbook's sheets, or a text table as each usual separator would split it."""
    content = read_file(path)
    if len(content) > MAX_MEGABYTES * 10**6:
        raise UnreadableFile(f"The table is larger than the limit of {MAX_MEGABYTES} MB.")
    return _sheets(content) if path.suffix.lower() == ".xlsx" else _splittings(content)


def _sheets(content: bytes) -> list[Grid]:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        return [
            [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
            for sheet in workbook.worksheets
        ]
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise UnreadableFile("The workbook is damaged or has a password.") from error


def _splittings(content: bytes) -> list[Grid]:
    text = charset_normalizer.from_bytes(
        content, threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise UnreadableFile("The table's text cannot be decoded. Save it as CSV UTF-8.")
    try:
        return [
            [
                [cell.strip() for cell in row]
                for row in csv.reader(
                    io.StringIO(str(text), newline=""), delimiter=separator, skipinitialspace=True
                )
            ]
            for separator in ",;\t|"
        ]
    except csv.Error as error:
        raise UnreadableFile(f"The table is damaged: {error}.") from error
