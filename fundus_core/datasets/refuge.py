"""REFUGE (Orlando et al. 2020): a three-shade mask of the same stem lies in another folder."""

import re
from pathlib import Path

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.survey import Survey, walk

NAME = "REFUGE"
_STEM = re.compile(r"[gnVT]\d{4}")
_MASK_FOLDER = re.compile(r"mask|annotation|(^|[-_])gts?$")
_DIAGNOSES: dict[str, Diagnosis] = {"g": "glaucoma", "n": "normal"}


def read(path: Path, survey: Survey) -> Entry | None:
    if not _STEM.fullmatch(path.stem):
        return None
    for folder in path.parents[1:4]:
        if mask := (survey.once(_masks_below, folder) or {}).get(path.stem):
            diagnosis = _DIAGNOSES.get(path.stem[0]) or _DIAGNOSES.get(mask.parent.name.lower())
            return Entry(path, NAME, diagnosis, drawing=Masks(mask, mask))
    return None


def _masks_below(folder: Path, survey: Survey) -> dict[str, Path]:
    folders = (path for name, path in survey.children(folder).items() if _MASK_FOLDER.search(name))
    files = (file for masks in folders for file in walk(masks))
    return {file.stem: file for file in files if file.suffix.lower() in (".bmp", ".png")}
