"""HRF (Budai et al. 2013): whole photographs, with the diagnosis in the name."""

import re
from pathlib import Path

from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.survey import Survey

_DIAGNOSES: dict[str, Diagnosis] = {"h": "normal", "g": "glaucoma"}


def read(path: Path, _: Survey) -> Entry | None:
    match = re.fullmatch(r"(?:0[1-9]|1[0-5])_(h|g|dr)\.jpg", path.name, re.IGNORECASE)
    return Entry(path, "HRF", _DIAGNOSES.get(match[1].lower())) if match else None
