"""A clinic's own table: a row for each photograph, with its diagnosis, side, patient or masks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets import sheets, words
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey, walk
from fundus_core.errors import UnreadableFile
from fundus_core.photos.read import is_photograph

TABLE_LEVELS = 4
_HEADER_WITHIN = 20
_COLUMNS = words.vocabulary(
    {
        "file": "file filename filepath path image imagename imageid imagefile imagepath imgname "
        "photo photograph photofile photoname picture",
        "diagnosis": "diagnosis label labels class dx glaucoma glaucomalabel binarylabels",
        "side": "eye side eyeside laterality odos",
        "patient": "patient patientid patientno patientnumber subject subjectid mrn",
        "split": "split set partition",
        "disc": "discmask diskmask discmaskfile discmaskpath opticdiscmask maskdisc disc",
        "cup": "cupmask cupmaskfile cupmaskpath opticcupmask maskcup cup",
        "results": "pglaucoma",
    }
)
_MEANINGS: dict[str, tuple[dict[str, Any], str]] = {
    "diagnosis": (words.DIAGNOSES, "glaucoma, normal or suspect"),
    "side": (words.SIDES, "OD or OS"),
    "split": (words.SPLITS, "train or test"),
}
_BLANKS = {"", "-", "na", "nan", "none", "null", "unknown"}


def read(path: Path, survey: Survey) -> Entry | None:
    for folder in path.parents[:TABLE_LEVELS]:
        if entry := (survey.once(_read_tables, folder) or {}).get(path):
            return entry
    return None


def _read_tables(folder: Path, survey: Survey) -> dict[Path, Entry]:
    entries: dict[Path, Entry] = {}
    disputed: set[tuple[Path, str]] = set()
    for name, table in survey.children(folder).items():
        if not name.endswith(sheets.SUFFIXES):
            continue
        for place, entry in survey.once(_read_table, table) or []:
            earlier = entries.get(entry.path, entry)
            merged: dict[str, Any] = {}
            for fact in (field.name for field in fields(Entry)):
                old, new = getattr(earlier, fact), getattr(entry, fact)
                if old and new and old != new:
                    disputed.add((entry.path, fact))
                    survey.problems.append(
                        f"{place}: an earlier row gives {entry.path.name} another {fact}."
                    )
                merged[fact] = None if (entry.path, fact) in disputed else old or new
            entries[entry.path] = replace(entry, **merged)
    return entries


def _read_table(table: Path, survey: Survey) -> list[tuple[str, Entry]]:
    # A table above the folder that was asked for may be about something else entirely.
    unmatched = survey.problems if survey.was_asked_for(table) else []
    try:
        grids = sheets.read_grids(table)
    except UnreadableFile as error:
        unmatched.append(f"{table.name}: {error}")
        return []
    entries = []
    for number, cells in (row for grid in grids for row in _rows(grid)):
        place = f"{table.name}, row {number}"
        try:
            path = _find(cells["file"], table.parent, survey)
        except UnreadableFile as error:
            unmatched.append(f"{place}: {error}")
            continue
        facts: dict[str, Any] = {"patient": cells.get("patient")}
        for fact, (meanings, expected) in _MEANINGS.items():
            if fact in cells:
                facts[fact] = meanings.get(words.plain(cells[fact]))
                if facts[fact] is None:
                    survey.problems.append(
                        f'{place}: the {fact} "{cells[fact]}" is unclear. Write {expected}.'
                    )
        try:
            if "disc" in cells:
                cup = _find(cells["cup"], table.parent, survey) if "cup" in cells else None
                facts["drawing"] = Masks(_find(cells["disc"], table.parent, survey), cup)
        except UnreadableFile as error:
            survey.problems.append(f"{place}: {error}")
        entries.append((place, Entry(path, **facts)))
    return entries


def _rows(grid: sheets.Grid) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and filled cells. A grid without our columns has none."""
    for start, header in enumerate(grid[:_HEADER_WITHIN], 1):
        columns = [_COLUMNS.get(words.plain(re.sub(r"\(.*\)", "", cell))) for cell in header]
        named = [column for column in columns if column]
        if "results" in named:  # a table that `fundus predict` wrote
            return
        if "file" not in named or len(set(named)) < 2:
            continue
        for column in set(named):
            if named.count(column) > 1:
                twins = [cell for cell, kind in zip(header, columns, strict=True) if kind == column]
                raise UnreadableFile(
                    f"{' and '.join(twins)} could both be the {column}. Rename one."
                )
        for number, row in enumerate(grid[start:], start + 1):
            cells = {
                column: cell
                for column, cell in zip(columns, row, strict=False)
                if column and words.plain(cell) not in _BLANKS
            }
            if "file" in cells and row != header:
                yield number, cells
        return


def _find(written: str, folder: Path, survey: Survey) -> Path:
    """The one picture below `folder` whose path ends most like what was written."""
    parts = PurePosixPath(words.comparable(written).replace("\\", "/")).parts
    candidates = (survey.once(_pictures_by_name, folder) or {}).get(parts[-1] if parts else "", [])
    for depth, part in enumerate(reversed(parts[:-1]), 2):
        closer = [p for p in candidates if words.comparable("".join(p.parts[-depth:][:1])) == part]
        if closer:
            candidates = closer
        elif not re.match(r"/|\w:|\.", parts[0]):  # only another computer's folders may differ
            candidates = []
    direct = [path for path in candidates if len(path.parts) == len(folder.parts) + len(parts)]
    if len(candidates) == 1 or len(direct) == 1:
        return (direct or candidates)[0]
    if candidates:
        raise UnreadableFile(
            f'"{written}" fits {len(candidates)} files. Add its folder and suffix.'
        )
    raise UnreadableFile(f'there is no picture "{written}" in the table\'s folder.')


def _pictures_by_name(folder: Path, _: Survey) -> dict[str, list[Path]]:
    pictures = defaultdict(list)
    for path in filter(is_photograph, walk(folder)):
        stem = words.comparable(path.stem)
        # A spreadsheet turns the name 007 into the number 7.
        for name in {
            words.comparable(path.name),
            stem,
            stem.lstrip("0") if stem.isdigit() else stem,
        }:
            pictures[name].append(path)
    return pictures
