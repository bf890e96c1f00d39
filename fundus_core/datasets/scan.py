"""Find the photographs under some paths, and recognise the layout that each lies in."""

import os
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from fundus_core.datasets import (
    acrima,
    clinic,
    drishti,
    g1020,
    hrf,
    hygd,
    papila,
    plain,
    refuge,
    rim_one,
)
from fundus_core.datasets.entry import Dataset, Entry
from fundus_core.datasets.survey import Survey, walk
from fundus_core.photos.read import is_photograph

# Each reader gives what it knows of a photograph, or None. An earlier reader's facts win.
READERS: list[Callable[[Path, Survey], Entry | None]] = [
    clinic.read,
    rim_one.read,
    drishti.read,
    refuge.read,
    papila.read,
    g1020.read,
    hygd.read,
    acrima.read,
    hrf.read,
    plain.read,
]
# Folders of masks, and those that `fundus explain` wrote.
_DRAWING_FOLDERS = re.compile(
    r"(masks?|segmentations|illustration|(^|[-_])gts?|^eye-[0-9a-f]{10})$", re.IGNORECASE
)
_FACTS = [field.name for field in fields(Entry)]


def scan(*paths: str | os.PathLike[str]) -> Dataset:
    """Every photograph in the folders, at any depth, and every file that is named outright."""
    asked_for = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    survey = Survey(asked_for)
    entries: dict[Path, Entry] = {}
    for path in asked_for:
        found = _in_folder(path, survey) if path.is_dir() else [_describe(path, survey)]
        entries.update((entry.path, entry) for entry in found)
    return Dataset(list(entries.values()), survey.problems)


def _in_folder(folder: Path, survey: Survey) -> list[Entry]:
    files = filter(is_photograph, walk(folder, skip=_DRAWING_FOLDERS))
    entries = [_describe(file, survey) for file in files]
    masks = {file for entry in entries if entry.drawing for file in entry.drawing.files}
    return rim_one.without_second_partition([e for e in entries if e.path not in masks])


def _describe(path: Path, survey: Survey) -> Entry:
    accounts = [entry for read in READERS if (entry := read(path, survey))]
    known = {
        fact: value
        for account in reversed(accounts)
        for fact in _FACTS
        if (value := getattr(account, fact))
    }
    return Entry(**known)
