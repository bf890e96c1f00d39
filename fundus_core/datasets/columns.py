"""Choose the column for each role in a sheet, and read its values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from fundus_core.datasets import dates, headers, words
from fundus_core.datasets.file_matching import Pictures
from fundus_core.datasets.sheets import Grid, Row
from fundus_core.errors import UnreadableFile

_HEADER_WITHIN = 20
_BLANKS = {"", "-", "na", "nan", "none", "null", "unknown"}
_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_IDENTIFIERS = {"id", "name", "case", "caseid", "studyid", "eyeid"}
_TICKS = words.vocabulary({True: "1 yes y true x positive pos", False: "0 no n false negative neg"})


@dataclass(frozen=True)
class Column:
    """`values` and the cells that are `unclear` are by row. `codes` says how numbers were read."""

    header: str
    values: dict[int, Any]
    unclear: dict[int, str] = field(default_factory=dict)
    codes: str = ""


class Sheet:
    """A grid, split into its titles, its header and the rows under it."""

    def __init__(self, grid: Grid, pictures: Pictures, assigned: headers.Assigned) -> None:
        self.pictures, self._assigned = pictures, assigned
        self.header: Row = {}
        start = max(islice(grid, _HEADER_WITHIN), key=lambda number: self._as_header(grid[number]))
        if not self._as_header(grid[start])[0] and self._names_a_picture(grid[start]):
            raise UnreadableFile("It has no header row. Add one, such as: file, diagnosis.")
        self.header = {place: " ".join(cell.split()) for place, cell in grid[start].items()}
        self._titles = [cell for n, row in grid.items() if n < start for cell in row.values()]
        self.rows = {
            number: row
            for number, row in grid.items()
            if number > start and row != grid[start] and words.plain(row[min(row)]) not in _TOTALS
        }

    def column(self, role: str) -> Column | None:
        """The role's column. Of several that fit, those with a readable value have to agree."""
        candidates = self._candidates(role)
        readable = [column for column in candidates if column.values] or candidates[:1]
        if any(_content(role, other) != _content(role, readable[0]) for other in readable[1:]):
            twins = " and ".join(f'"{column.header}"' for column in readable)
            raise UnreadableFile(f"{twins} could both be the {role}. Assign one, or rename one.")
        return readable[0] if readable else None

    def _as_header(self, row: Row) -> tuple[int, bool, int]:
        """How much a row looks like the header. A row of data may hold the word "glaucoma" too."""
        cells = [cell for cell in row.values() if not words.meaning(cell, words.DIAGNOSES)]
        known = sum(bool(self._role_of(x)) or words.plain(x) in _IDENTIFIERS for x in cells)
        return known * (len(row) > 1), len(row) > 1 and not self._names_a_picture(row), len(row)

    def _names_a_picture(self, row: Row) -> bool:
        return any(map(self.pictures.fitting, row.values()))

    def _role_of(self, header: str) -> str | None:
        for assigned, wanted in self._assigned.items():
            if headers.is_same(header, wanted):
                return assigned
        role = headers.role_of(header)
        return None if self._is_assigned(role) else role

    def _is_assigned(self, role: str | None) -> bool:
        """A sheet without the assigned header is read as usual: the choice is for another sheet."""
        wanted = self._assigned.get(role or "")
        known = ["", *self.header.values()]
        return wanted is not None and any(headers.is_same(cell, wanted) for cell in known)

    def _candidates(self, role: str) -> list[Column]:
        places = [place for place, header in self.header.items() if self._role_of(header) == role]
        if role == "file" and not self._is_assigned(role):
            return self._files(places)
        if role == "diagnosis":
            return self._diagnoses(places)
        if role in headers.MEANINGS:
            return [self._coded(role, place) for place in places]
        columns = [self._text(place) for place in places]
        if role == "date":
            return list(map(_dated, columns))
        if role in ("disc", "cup") and not self._is_assigned(role):
            # A bare "Disc" or "Cup" is as often a grade or an area.
            return [c for c in columns if "mask" in c.header.lower() or self._has_file_names(c)]
        return columns

    def _text(self, place: int) -> Column:
        cells = {number: row[place] for number, row in self.rows.items() if place in row}
        filled = {
            n: words.whole_number(cell)
            for n, cell in cells.items()
            if words.plain(cell) not in _BLANKS
        }
        return Column(self.header[place], filled)

    def _has_file_names(self, column: Column) -> bool:
        """Whether it names a picture by more than a number, which could fit by chance."""
        names = (cell for cell in column.values.values() if re.search(r"[^\d.,]", cell))
        return any(map(self.pictures.fitting, names))

    def _files(self, places: list[int]) -> list[Column]:
        """Columns headed as files, else any of file names, else an ID: those that fit most rows."""
        named = [self._text(place) for place in places]
        others = [self._text(p) for p, header in self.header.items() if not self._role_of(header)]
        identifiers = [column for column in others if words.plain(column.header) in _IDENTIFIERS]
        for columns in (named, list(filter(self._has_file_names, others)), identifiers):
            fits = [sum(bool(self.pictures.fitting(x)) for x in c.values.values()) for c in columns]
            best = [c for c, fit in zip(columns, fits, strict=True) if 2 * fit > max(fits)]
            if best:
                found = [[self.pictures.fitting(x)[:1] for x in c.values.values()] for c in best]
                return best[:1] if all(paths == found[0] for paths in found) else best
        return named[:1]

    def _diagnoses(self, places: list[int]) -> list[Column]:
        assigned = self._is_assigned("diagnosis")
        classes = {
            place: name
            for place, header in self.header.items()
            if (name := words.DIAGNOSIS_NAMES.get(words.plain(header)))
            and (place in places if assigned else self._role_of(header) in ("diagnosis", None))
            and any(words.meaning(x, _TICKS) is not None for x in self._text(place).values.values())
        }
        if set(classes) <= set(places) and set(classes.values()) <= {"glaucoma"}:
            return [self._coded("diagnosis", place) for place in places]
        single = [self._coded("diagnosis", place) for place in places if place not in classes]
        # Beside a column of diagnoses, a lone "Control" or "Borderline" is about something else.
        return single if single and len(classes) == 1 else [*single, self._one_hot(classes)]

    def _one_hot(self, classes: Mapping[int, str]) -> Column:
        """Read a column for each class. A row with no tick has some other disease, or no grade."""
        texts = {place: self._text(place) for place in classes}
        column = Column(" + ".join(text.header for text in texts.values()), {})
        for number in self.rows:
            cells = {p: text.values[number] for p, text in texts.items() if number in text.values}
            ticks = {place: words.meaning(cell, _TICKS) for place, cell in cells.items()}
            ticked = {classes[place] for place, tick in ticks.items() if tick}
            denied = {words.plain(self.header[place]) for place in ticks}
            if None in ticks.values() or len(ticked) > 1:
                column.unclear[number] = " + ".join(cells.values())
            elif ticked:
                column.values[number] = ticked.pop()
            elif "glaucoma" in denied and "normal" not in classes.values():
                column.values[number] = "normal"
        return column

    def _coded(self, role: str, place: int) -> Column:
        text = self._text(place)
        meanings = headers.meanings_of(role, text.header, self._titles)
        numbers = {word for cell in text.values.values() if (word := words.plain(cell)).isdigit()}
        if not numbers <= set(meanings):  # In a column of 0, 1 and 2, nobody knows what 1 means.
            meanings = {word: name for word, name in meanings.items() if not word.isdigit()}
        read = {number: words.meaning(cell, meanings) for number, cell in text.values.items()}
        return Column(
            text.header,
            {number: meaning for number, meaning in read.items() if meaning},
            {number: text.values[number] for number, meaning in read.items() if not meaning},
            ", ".join(f"{n} = {meanings[n]}" for n in sorted(numbers) if meanings.get(n)),
        )


def _dated(text: Column) -> Column:
    read = dates.read_dates(text.header, text.values)
    return Column(text.header, read, {n: x for n, x in text.values.items() if n not in read})


def _content(role: str, column: Column) -> dict[int, Any]:
    """Two ways of numbering the patients agree if they group the rows alike."""
    if role != "patient":
        return column.values
    first: dict[str, int] = {}
    return {number: first.setdefault(value, number) for number, value in column.values.items()}
