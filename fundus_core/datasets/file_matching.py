"""Find the picture that a table's cell names."""

import re
from collections import defaultdict
from pathlib import Path

from fundus_core.datasets import words
from fundus_core.datasets.survey import Survey, walk
from fundus_core.errors import UnreadableFile
from fundus_core.photos.read import is_photograph

_MASK_FOLDER = re.compile(
    r"(masks?|segmentations|illustration|(^|[-_])gts?|manual(\d|segm))$|^masks?[-_ ]", re.IGNORECASE
)
_OTHER_COMPUTER = re.compile(r"[/\\~]|\w:|\.\.")
Ending = tuple[str, ...]


def mask_folder(path: Path, below: Path) -> Path | None:
    """The outermost folder of masks that holds the file."""
    parts = path.parts[len(below.parts) : -1]
    named = (depth for depth, part in enumerate(parts, 1) if _MASK_FOLDER.search(part))
    return next((below.joinpath(*parts[:depth]) for depth in named), None)


def names_of(path: Path) -> set[str]:
    """The ways to write a file's name. A spreadsheet turns the name 007 into the number 7."""
    stem = words.comparable(path.stem)
    return {
        words.comparable(path.name),
        stem,
        (stem.lstrip("0") or "0") if stem.isdigit() else stem,
    }


def parts_of(written: str) -> Ending:
    """The folders and the name in a path from any system."""
    parts = re.split(r"[/\\]", words.comparable(words.whole_number(written)))
    return tuple(part for part in parts if part not in ("", ".")) or ("",)


class Pictures:
    """The pictures in and below a folder, by every ending of their paths."""

    def __init__(self, folder: Path, _: Survey) -> None:
        self.photographs: set[Path] = set()
        self._by_ending: dict[tuple[Ending, bool], list[Path]] = defaultdict(list)
        self._by_whole_path: dict[tuple[Ending, bool], list[Path]] = defaultdict(list)
        for path in filter(is_photograph, walk(folder)):
            is_mask = bool(mask_folder(path, folder))
            if not is_mask:
                self.photographs.add(path)
            folders = tuple(map(words.comparable, path.parts[:-1]))
            for name in names_of(path):
                self._by_whole_path[(*folders[len(folder.parts) :], name), is_mask].append(path)
                for start in range(len(folders) + 1):
                    self._by_ending[(*folders[start:], name), is_mask].append(path)

    def fitting(self, written: str, *, mask: bool = False) -> list[Path]:
        """Those whose paths end most like what was written. `mask` prefers folders of masks."""
        parts = parts_of(written)
        # Only the first folders of another computer's path may differ.
        for start in range(len(parts) if _OTHER_COMPUTER.match(written) else 1):
            for is_mask in (mask, not mask):
                key = parts[start:], is_mask
                if found := self._by_whole_path.get(key) or self._by_ending.get(key):
                    return found
        return []

    def find(self, written: str, *, mask: bool = False) -> Path:
        found = self.fitting(written, mask=mask)
        if len(found) > 1:
            raise UnreadableFile(f'"{written}" fits {len(found)} files. Add its folder and suffix.')
        if not found:
            raise UnreadableFile(f'there is no picture "{written}" in the table\'s folder.')
        return found[0]
