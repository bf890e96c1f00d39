"""What the readers share during one look at the disk."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from fundus_core.datasets import sheets
from fundus_core.datasets.entry import FACTS, Problem
from fundus_core.errors import UnreadableFile

_SYSTEM_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"}


class Survey:
    """Reads each folder and table once, and collects what the user should be told, each thing once."""

    def __init__(self, asked_for: list[Path]) -> None:
        self._asked_for = set(asked_for)
        self._known: dict[tuple[Callable[..., Any], Path], Any] = {}
        self.problems: dict[Problem, None] = {}
        self.notes: dict[str, None] = {}
        self.headers: dict[str, None] = {}
        self.claimed: set[Path] = set()

    def was_asked_for(self, path: Path) -> bool:
        return path in self._asked_for or not self._asked_for.isdisjoint(path.parents)

    def name_of(self, path: Path) -> str:
        """Its path below the folder that was asked for, or all of it if that could be unclear."""
        folder = next(iter(self._asked_for))
        is_clear = len(self._asked_for) == 1 and folder in path.parents
        return path.relative_to(folder).as_posix() if is_clear else str(path)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def report(self, text: str, facts: Iterable[str]) -> None:
        self.problems[Problem(text, frozenset(facts))] = None

    def report_rows(self, table: str, faults: dict[int, str], facts: Iterable[str]) -> None:
        """Report the first of some rows' faults of one kind, and the other rows' numbers."""
        if faults:
            first, *others = faults
            rows = f"row{'s' * (len(others) > 1)} {first_few(list(map(str, others)))}"
            likewise = f" Likewise {rows}." * bool(others)
            self.report(f"{table}, row {first}: {faults[first]}{likewise}", facts)

    def claim(self, table: Path, reading: str) -> None:
        """Record that a dataset's reader uses the table, so that it is not read as a clinic's."""
        self.claimed.add(table)
        self.note(f"{self.name_of(table)}: {reading}")

    def once[Found](self, read: Callable[[Path, Survey], Found], path: Path) -> Found:
        if (read, path) not in self._known:
            self._known[read, path] = read(path, self)
        found: Found = self._known[read, path]
        return found

    def nearest[Found](
        self, read: Callable[[Path, Survey], Found], path: Path, levels: int
    ) -> Found | None:
        """What `read` finds in the nearest of the file's folders in which it finds anything."""
        return next(filter(None, (self.once(read, f) for f in path.parents[:levels])), None)

    def grids(self, table: Path) -> dict[str, sheets.Grid]:
        """A table's filled sheets. If it has none that can be read, the user is told why."""
        return self.once(_grids, table)

    def children(self, folder: Path) -> dict[str, Path]:
        """A folder's visible files and folders, by lower-case name."""
        return self.once(_list, folder)

    def child(self, folder: Path, name: str) -> Path | None:
        return self.children(folder).get(name.lower())

    def above(self, path: Path, name: str, levels: int) -> Path | None:
        """The file or folder of that name beside `path`, or beside one of its nearest folders."""
        nearby = (self.child(folder, name) for folder in path.parents[:levels])
        return next(filter(None, nearby), None)


def walk(folder: Path, skip: re.Pattern[str] | None = None) -> Iterator[Path]:
    """Visible files at any depth, in natural order. Linked folders are entered once."""
    entered = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        wanted = (name for name in folders if _visible(name) and not (skip and skip.search(name)))
        folders[:] = sorted(wanted, key=natural)
        directory = Path(parent)
        yield from (directory / name for name in sorted(filter(_visible, files), key=natural))


def first_few(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _grids(table: Path, survey: Survey) -> dict[str, sheets.Grid]:
    try:
        return sheets.read_grids(table)
    except UnreadableFile as error:
        message = f"{survey.name_of(table)}: not used. {error}"
        if survey.was_asked_for(table):
            # An .xls often lies beside the copy that was saved for this program.
            survey.report(message, () if table.suffix.lower() in sheets.UNSUPPORTED else FACTS)
        else:  # It may be about something else entirely.
            survey.note(message)
        return {}


def _list(folder: Path, _: Survey) -> dict[str, Path]:
    try:
        return {
            name.lower(): folder / name for name in sorted(os.listdir(folder)) if _visible(name)
        }
    except OSError:
        return {}


def _visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _SYSTEM_FOLDERS


def natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
