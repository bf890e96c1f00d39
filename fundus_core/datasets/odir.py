"""ODIR-5K: both eyes of each patient. Its Glaucoma column is the patient's, so keywords are read."""

import re
from pathlib import Path

from fundus_core.datasets import words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import records, tables
from fundus_core.datasets.survey import Survey

NAME = "ODIR-5K"
_STEM = re.compile(r"(?P<patient>\d+)_(?P<side>left|right)")
# The last four are in a copy of the table that has a row for each eye.
_NOT_CARRIED = re.compile(r"ID|(Left|Right)-.*|filepath|filename|labels|target")
_READING = (
    'ODIR-5K\'s table. Read "Left-Fundus" and "Right-Fundus" as file, side and patient, and each '
    'eye\'s "Diagnostic Keywords" as diagnosis. An eye with only other findings has no label.'
)
_KEYWORDS: dict[str, Diagnosis] = {
    "glaucoma": "glaucoma",
    "suspected glaucoma": "suspect",
    "normal fundus": "normal",
}


def read(path: Path, survey: Survey) -> Entry | None:
    match = _STEM.fullmatch(path.stem)
    if not match or not (listed := survey.nearest(_diagnoses, path, levels=4)):
        return None
    side, columns = words.SIDES[match["side"]], survey.nearest(_columns, path, levels=4) or {}
    diagnosis, cells = listed.get(path.stem), columns.get(path.stem, ())
    return Entry(path, NAME, diagnosis, side, match["patient"], columns=cells)


def _columns(folder: Path, survey: Survey) -> dict[str, tuple[tuple[str, str], ...]]:
    """By photograph: its patient's columns, and its own eye's keywords."""
    found = {}
    files = survey.children(folder).values()
    for header, rows in tables(files, ["Left-Fundus", "Right-Fundus"], survey, _READING):
        for row in rows:
            cells = {name: row[place] for place, name in header.items() if place in row}
            shared = [(name, x) for name, x in cells.items() if not _NOT_CARRIED.fullmatch(name)]
            for side in ("Left", "Right"):
                keywords = ("Diagnostic Keywords", cells.get(f"{side}-Diagnostic Keywords", ""))
                found[Path(cells.get(f"{side}-Fundus", "")).stem] = (keywords, *shared)
    return found


def _diagnoses(folder: Path, survey: Survey) -> dict[str, Diagnosis | None]:
    diagnoses = {}
    for side in ("Left", "Right"):
        headers = [f"{side}-Fundus", f"{side}-Diagnostic Keywords"]
        for file, text in records(survey.children(folder).values(), headers, survey, _READING):
            keywords = {keyword.strip() for keyword in words.comparable(text).split(",")}
            found = (diagnosis for word, diagnosis in _KEYWORDS.items() if word in keywords)
            diagnoses[Path(file).stem] = next(found, None)
    return diagnoses
