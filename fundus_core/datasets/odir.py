"""ODIR-5K: both eyes of each patient. Its Glaucoma column is the patient's, so keywords are read."""

import re
from pathlib import Path

from fundus_core.datasets import words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import records
from fundus_core.datasets.survey import Survey

NAME = "ODIR-5K"
_STEM = re.compile(r"(?P<patient>\d+)_(?P<side>left|right)")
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
    return Entry(path, NAME, listed.get(path.stem), words.SIDES[match["side"]], match["patient"])


def _diagnoses(folder: Path, survey: Survey) -> dict[str, Diagnosis | None]:
    diagnoses = {}
    for side in ("Left", "Right"):
        headers = [f"{side}-Fundus", f"{side}-Diagnostic Keywords"]
        for file, text in records(survey.children(folder).values(), headers, survey, _READING):
            keywords = {keyword.strip() for keyword in words.comparable(text).split(",")}
            found = (diagnosis for word, diagnosis in _KEYWORDS.items() if word in keywords)
            diagnoses[Path(file).stem] = next(found, None)
    return diagnoses
