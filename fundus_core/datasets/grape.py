"""GRAPE: eyes with glaucoma, photographed at several visits."""

import re
from pathlib import Path

from fundus_core.datasets import words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import records
from fundus_core.datasets.survey import Survey

NAME = "GRAPE"
_STEM = re.compile(r"(?P<patient>\d+)_(?P<side>OD|OS)_\d+")
_HEADERS = ["Subject Number", "Laterality", "Category of Glaucoma"]
_READING = (
    'GRAPE\'s table. Read "Subject Number" as patient, "Laterality" as side, '
    '"Category of Glaucoma" as diagnosis.'
)


def read(path: Path, survey: Survey) -> Entry | None:
    match = _STEM.fullmatch(path.stem)
    if not match or not (listed := survey.nearest(_diagnoses, path, levels=2)):
        return None
    patient, side = match.groups()
    return Entry(path, NAME, listed.get((patient, side)), words.SIDES[side.lower()], patient)


def _diagnoses(folder: Path, survey: Survey) -> dict[tuple[str, str], Diagnosis | None]:
    rows = records(survey.children(folder).values(), _HEADERS, survey, _READING)
    return {(patient, side): words.meaning(kind, words.DIAGNOSES) for patient, side, kind in rows}
