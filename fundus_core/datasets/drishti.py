"""DRISHTI-GS1 (Sivaswamy et al. 2015): whole photographs, with four experts' soft maps."""

import re
from pathlib import Path

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets import words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.survey import Survey

NAME = "DRISHTI-GS1"
_STEM = re.compile(r"drishtiGS_(\d+)")
_THREE_OF_FOUR_EXPERTS = 0.74


def read(path: Path, survey: Survey) -> Entry | None:
    if not (match := _STEM.fullmatch(path.stem)):
        return None
    truth = survey.above(path, "GT", levels=3) or survey.above(path, "Test_GT", levels=3)
    drawing = None
    if truth:
        maps = truth / path.stem / "SoftMap"
        if disc := survey.child(maps, f"{path.stem}_ODsegSoftmap.png"):
            cup = survey.child(maps, f"{path.stem}_cupsegSoftmap.png")
            drawing = Masks(disc, cup, _THREE_OF_FOUR_EXPERTS, _THREE_OF_FOUR_EXPERTS)
    table = survey.above(path, "Drishti-GS1_diagnosis.xlsx", levels=5) or (
        truth
        and survey.child(
            truth.parent.parent / "Training" / "GT", "Notching___Image__level_decisions.xlsx"
        )
    )
    listed = (table and survey.once(_diagnoses, table)) or {}
    return Entry(
        path,
        NAME,
        listed.get(int(match[1])) or words.DIAGNOSIS_NAMES.get(words.plain(path.parent.name)),
        split=words.SPLITS.get(words.plain(truth.parent.name)) if truth else None,
        drawing=drawing,
    )


def _diagnoses(table: Path, survey: Survey) -> dict[int, Diagnosis]:
    """In both of the set's tables, a row starts with the picture and ends with the verdict."""
    diagnoses = {}
    for row in next(iter(survey.grids(table).values()), {}).values():
        cells = list(row.values())
        number = re.fullmatch(r"(?:drishtiGS_)?(\d+)'?", cells[0]) if len(cells) > 1 else None
        if number and (diagnosis := words.meaning(cells[-1], words.DIAGNOSES)):
            diagnoses[int(number[1])] = diagnosis
    if diagnoses:
        survey.claim(
            table, f"{NAME}'s table. Read the first column as file, the last as diagnosis."
        )
    return diagnoses
