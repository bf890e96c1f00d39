"""REFUGE (Orlando et al. 2020): a three-shade mask of the same stem lies in another folder."""

import re
from pathlib import Path

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import diagnoses_by_stem
from fundus_core.datasets.survey import Survey, walk

NAME = "REFUGE"
_STEM = re.compile(r"[gnVT]\d{4}")
_MASK_FOLDER = re.compile(r"mask|annotation|(^|[-_])gts?$")
_DIAGNOSES: dict[str, Diagnosis] = {"g": "glaucoma", "n": "normal"}


def read(path: Path, survey: Survey) -> Entry | None:
    if not _STEM.fullmatch(path.stem):
        return None
    for folder in path.parents[1:4]:
        masks, listed = survey.once(_annotations_below, folder)
        if mask := masks.get(path.stem):
            named = _DIAGNOSES.get(path.stem[0]) or _DIAGNOSES.get(mask.parent.name.lower())
            return Entry(path, NAME, named or listed.get(path.stem), drawing=Masks(mask, mask))
    return None


def _annotations_below(
    folder: Path, survey: Survey
) -> tuple[dict[str, Path], dict[str, Diagnosis | None]]:
    """Masks, and the validation and test sets' diagnoses, by stem."""
    folders = (path for name, path in survey.children(folder).items() if _MASK_FOLDER.search(name))
    files = [file for masks in folders for file in walk(masks)]
    listed: dict[str, Diagnosis | None] = {}
    for label in ("Glaucoma Label", "Label(Glaucoma=1)"):
        reading = f'REFUGE\'s table. Read "ImgName" as file, "{label}" as diagnosis.'
        listed |= diagnoses_by_stem(files, ["ImgName", label], survey, reading)
    return {file.stem: file for file in files if file.suffix.lower() in (".bmp", ".png")}, listed
