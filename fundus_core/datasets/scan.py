"""Find the photographs under some paths, and recognise the layout that each lies in."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fundus_core.datasets import (
    acrima,
    clinic,
    dicom_visits,
    drishti,
    g1020,
    grape,
    headers,
    hrf,
    hygd,
    odir,
    papila,
    plain,
    refuge,
    rim_one,
    sheets,
)
from fundus_core.datasets.disputes import agreed_entries
from fundus_core.datasets.entry import Dataset, Entry
from fundus_core.datasets.file_matching import mask_folder
from fundus_core.datasets.survey import Survey, first_few, walk
from fundus_core.photos.read import is_photograph, unsupported_reason

# Each reader gives what a photograph's name and surroundings say of it, or None.
READERS: list[Callable[[Path, Survey], Entry | None]] = [
    rim_one.read,
    drishti.read,
    refuge.read,
    papila.read,
    g1020.read,
    grape.read,
    odir.read,
    hygd.read,
    acrima.read,
    hrf.read,
    dicom_visits.read,
    plain.read,
]
_WRITTEN_BY_EXPLAIN = re.compile(r"^eye-[0-9a-f]{10}$")


@dataclass
class _Contents:
    """The files found. `masks` are by their folder, and `unsupported` ones by the reason."""

    photographs: list[Path] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    masks: dict[Path, list[Path]] = field(default_factory=lambda: defaultdict(list))
    unsupported: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def add_folder(self, folder: Path, survey: Survey) -> None:
        photographs = []
        for file in walk(folder, skip=_WRITTEN_BY_EXPLAIN):
            if sheets.is_table(file):
                self.tables.append(file)
            elif masks := mask_folder(file, folder):
                self.masks[masks].append(file)
            elif is_photograph(file):
                photographs.append(file)
            elif reason := unsupported_reason(file):
                self.unsupported[reason].append(file)
        once = rim_one.without_second_partition(photographs)
        self.photographs += g1020.without_copies(once, survey)


def scan(*paths: str | os.PathLike[str], columns: headers.Assigned | None = None) -> Dataset:
    """Find every photograph in the folders, at any depth, and every file that is named outright.

    `columns` gives a table's header for some of `headers.ROLES`, in place of the usual ones.
    """
    asked_for = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    survey, found = Survey(asked_for), _Contents()
    for path in asked_for:
        if path.is_dir():
            found.add_folder(path, survey)
        else:
            found.photographs.append(path)
    layouts = {
        path: [entry for read in READERS if (entry := read(path, survey))]
        for path in found.photographs
    }
    listings = clinic.read_tables(found.photographs, found.tables, survey, columns or {})
    entries = agreed_entries(layouts, listings, survey)
    drawn = {file for entry in entries if entry.drawing for file in entry.drawing.files}
    _note_skipped(found, drawn, survey)
    masks = drawn.difference(asked_for)
    return Dataset(
        [entry for entry in entries if entry.path not in masks],
        list(survey.problems),
        list(survey.notes),
        list(survey.headers),
    )


def _note_skipped(found: _Contents, drawn: set[Path | None], survey: Survey) -> None:
    unused = [
        survey.name_of(folder)
        for folder, files in found.masks.items()
        if drawn.isdisjoint(files) and any(map(is_photograph, files))
    ]
    if unused:
        survey.note(f"Not searched for photographs, being named for masks: {first_few(unused)}.")
    for reason, files in found.unsupported.items():
        survey.report(f"Skipped {first_few(list(map(survey.name_of, files)))}: {reason}", ())
