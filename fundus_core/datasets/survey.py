"""What the readers share during one look at the disk."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from fundus_core.errors import UnreadableFile

Found = TypeVar("Found")
_SYSTEM_FOLDERS = {"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"}


class Survey:
    """Reads each folder and table once, and collects their problems."""

    def __init__(self, asked_for: list[Path]) -> None:
        self._asked_for = set(asked_for)
        self.problems: list[str] = []
        self._known: dict[tuple[Callable[..., Any], Path], Any] = {}

    def was_asked_for(self, path: Path) -> bool:
        return not self._asked_for.isdisjoint(path.parents)

    def once(self, read: Callable[[Path, "Survey"], Found], path: Path) -> Found | None:
        if (read, path) not in self._known:
            try:
                self._known[read, path] = read(path, self)
            except UnreadableFile as error:
                self._known[read, path] = None
                self.problems.append(f"{path.name}: {error}")
        found: Found | None = self._known[read, path]
        return found

    def children(self, folder: Path) -> dict[str, Path]:
        """A folder's visible files and folders, by lower-case name."""
        return self.once(_list, folder) or {}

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
        folders[:] = sorted(wanted, key=_natural)
        directory = Path(parent)
        yield from (directory / name for name in sorted(filter(_visible, files), key=_natural))


def _list(folder: Path, _: Survey) -> dict[str, Path]:
    try:
        return {
            name.lower(): folder / name for name in sorted(os.listdir(folder)) if _visible(name)
        }
    except OSError:
        return {}


def _visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _SYSTEM_FOLDERS


def _natural(name: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]
