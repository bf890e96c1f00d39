"""A clinic's own table: a row for each photograph, with whatever is known of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets import headers, sheets, words
from fundus_core.datasets.columns import Column, Sheet
from fundus_core.datasets.entry import FACTS, Entry
from fundus_core.datasets.file_matching import Pictures, names_of, parts_of
from fundus_core.datasets.survey import Survey, first_few
from fundus_core.errors import UnreadableFile

_TABLE_LEVELS = 4
_MOST_HEADERS = 12
_FIRST_CELLS = 500
_EXPECTED = {
    "diagnosis": "glaucoma, normal or suspect",
    "side": "OD or OS",
    "split": "train or test",
    "date": "it as 2026-03-31",
}
_LEGEND_HINT = ' Or explain every code in the header, as in "Eye (1=right, 2=left)".'
# Where a row is, and what it says of its photograph.
Listing = tuple[str, Entry]


def read_tables(
    photographs: list[Path], found: list[Path], survey: Survey, assigned: headers.Assigned
) -> dict[Path, list[Listing]]:
    """Read the tables that were `found`, and those a little above the photographs."""
    folders = {folder: None for path in photographs for folder in path.parents[:_TABLE_LEVELS]}
    near = (path for folder in folders for path in survey.children(folder).values())
    names = {name for path in photographs for name in names_of(path)}
    listings = defaultdict(list)
    for table in dict.fromkeys([*found, *filter(sheets.is_table, near)]):
        if table not in survey.claimed:
            for place, entry in _read_table(table, names, survey, assigned):
                listings[entry.path].append((place, entry))
    return listings


def _read_table(
    table: Path, names: set[str], survey: Survey, assigned: headers.Assigned
) -> Iterator[Listing]:
    name, is_inside = survey.name_of(table), survey.was_asked_for(table)
    grids = survey.grids(table)
    for title, grid in grids.items():
        if is_inside or _mentions(grid, names):
            place = f"{name}, sheet {title}" if len(grids) > 1 else name
            pictures = survey.once(Pictures, table.parent)
            try:
                yield from _read_sheet(Sheet(grid, pictures, assigned), place, survey, is_inside)
            except UnreadableFile as error:
                survey.report(f"{place}: not used. {error}", FACTS if is_inside else ())


def _mentions(grid: sheets.Grid, names: set[str]) -> bool:
    """Whether a table above the folder that was asked for is about its photographs at all."""
    cells = [cell for row in grid.values() for cell in row.values()]
    named = names.intersection(parts_of(cell)[-1] for cell in cells)
    # Any table may hold the number 1, so a number counts only under a known header.
    return any(not name.isdigit() for name in named) or bool(
        named and any(map(headers.role_of, cells[:_FIRST_CELLS]))
    )


def _read_sheet(sheet: Sheet, name: str, survey: Survey, is_inside: bool) -> list[Listing]:
    if "pglaucoma" in map(words.plain, sheet.header.values()):
        survey.note(f"{name}: not used. It holds this program's results.")
        return []
    if not sheet.rows:
        survey.note(f"{name}: not used. It has no rows under its header.")
        return []
    survey.headers.update(dict.fromkeys(sheet.header.values()))
    if not sheet.pictures.photographs and is_inside:
        survey.note(f"{name}: not used. No photograph lies in or below its folder.")
        return []
    files = sheet.column("file")
    if files:
        _check_no_row_is_hidden(sheet)
    columns = _other_columns(sheet, name, survey) if files else {}
    others = _carried(sheet, {"file": files} | columns) if files else {}
    _describe(sheet, name, files, columns, others, survey)
    if not files or not (columns or others):
        return []
    paths, lost = {}, {}
    for number, written in files.values.items():
        try:
            paths[number] = sheet.pictures.find(written)
        except UnreadableFile as error:
            lost[number] = str(error)
    wanted = {number: path for number, path in paths.items() if survey.was_asked_for(path)}
    drawings = _drawings(sheet, columns, wanted, set(paths.values()), name, survey)
    if is_inside:
        # A row without a picture matters only if it may be meant for a photograph without a row.
        masks = {file for drawing in drawings.values() for file in drawing.files}
        unlisted = sheet.pictures.photographs - set(paths.values()) - masks
        survey.report_rows(name, lost, list(map(_fact, columns)) if unlisted else ())
    for role, column in columns.items():
        unclear = {
            number: f'the {role} "{cell}" is unclear. Write {_EXPECTED[role]}.'
            + _LEGEND_HINT * (cell.isdigit() and role != "date")
            for number, cell in column.unclear.items()
            if number in wanted
        }
        survey.report_rows(name, unclear, [role])
    listings = []
    for number, path in wanted.items():
        facts: dict[str, Any] = {_fact(role): c.values.get(number) for role, c in columns.items()}
        facts["drawing"] = drawings.get(number)
        if date := facts.get("date"):
            facts["visit"] = facts.get("visit") or date.isoformat()
        cells = tuple((x, cell) for at, x in others.items() if (cell := sheet.rows[number].get(at)))
        listings.append((f"{name}, row {number}", Entry(path, **facts, columns=cells)))
    return listings


def _fact(role: str) -> str:
    return "drawing" if role in ("disc", "cup") else role


def _check_no_row_is_hidden(sheet: Sheet) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    for number, row in sheet.rows.items():
        for line in (line for cell in row.values() for line in cell.splitlines()[1:]):
            cells = [cell.strip() for cell in re.split(r"[,;\t|]", line)]
            if len(cells) >= max(2, len(row)) and any(map(sheet.pictures.fitting, cells)):
                raise sheets.unclosed_quote(number)


def _other_columns(sheet: Sheet, name: str, survey: Survey) -> dict[str, Column]:
    columns = {}
    for role in headers.ROLES[1:]:
        try:
            if column := sheet.column(role):
                columns[role] = column
        except UnreadableFile as error:
            survey.report(f"{name}: {error}", [_fact(role)])
    if "disc" not in columns:
        columns.pop("cup", None)
    return columns


def _carried(sheet: Sheet, columns: dict[str, Column]) -> dict[int, str]:
    """Give the headers of the columns that go with each photograph as they are, by their place."""
    read = [column for role, column in columns.items() if column.values and role != "date"]
    taken = {header for column in read for header in (column.header, *column.header.split(" + "))}
    others: dict[int, str] = {}
    for place, header in sheet.header.items():
        if header not in taken:
            others[place] = f"{header} ({place + 1})" if header in others.values() else header
    return others


def _describe(
    sheet: Sheet,
    name: str,
    files: Column | None,
    columns: dict[str, Column],
    others: dict[int, str],
    survey: Survey,
) -> None:
    """Say in one line which column was read as what, or why the sheet is not used."""
    if files and files.values and (columns or others):
        read = {role: x for role, x in ({"file": files} | columns).items() if x.values}
        roles = ", ".join(
            f'"{column.header}" as {role}' + f" ({column.codes})" * bool(column.codes)
            for role, column in read.items()
        )
        taken = [column.header for column in read.values()]
        rest = [f'"{header}"' for header in others.values() if header not in taken]
        survey.note(
            f"{name}: read {roles}."
            + " No column clearly gives a diagnosis, side, patient, split or mask."
            * (len(read) == 1)
            + f" Other columns: {first_few(rest, _MOST_HEADERS)}." * bool(rest)
        )
    else:
        lack = "says anything about" if files and files.values else "names"
        listed = first_few([f'"{header}"' for header in sheet.header.values()], _MOST_HEADERS)
        survey.note(
            f"{name}: not used. No column clearly {lack} the photographs. Its columns are {listed}."
        )


def _drawings(
    sheet: Sheet,
    columns: dict[str, Column],
    rows: dict[int, Path],
    photographs: set[Path],
    name: str,
    survey: Survey,
) -> dict[int, Masks]:
    def mask(role: str, number: int) -> Path | None:
        written = columns[role].values.get(number) if role in columns else None
        path = sheet.pictures.find(written, mask=True) if written else None
        if path in photographs:
            raise UnreadableFile(f'the {role} mask "{written}" is one of the photographs.')
        return path

    drawings, faults = {}, {}
    for number in rows:
        try:
            if disc := mask("disc", number):
                drawings[number] = Masks(disc, mask("cup", number))
        except UnreadableFile as error:
            faults[number] = str(error)
    survey.report_rows(name, faults, ["drawing"])
    return drawings
