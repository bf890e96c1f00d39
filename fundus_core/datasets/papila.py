"""PAPILA (Kovalyk et al. 2022): both eyes of each patient. The first expert's contours are used."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fundus_core.anatomy.drawn import checked_outlines
from fundus_core.anatomy.outlines import Outlines, OutlineSource
from fundus_core.datasets import words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.survey import Survey
from fundus_core.errors import UnreadableFile
from fundus_core.photos.photograph import Photograph
from fundus_core.photos.read import read_file

_STEM = re.compile(r"RET(?P<patient>\d+)(?P<side>OD|OS)")
_CODES: dict[str, Diagnosis] = {"0": "normal", "1": "glaucoma", "2": "suspect"}


@dataclass(frozen=True)
class Contours:
    disc: Path
    cup: Path | None

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.disc, self.cup

    def read(self, photograph: Photograph, source: OutlineSource) -> Outlines:
        try:
            disc, cup = (path and np.loadtxt(io.BytesIO(read_file(path))) for path in self.files)
        except ValueError as error:
            raise UnreadableFile("Its contour file is not an x y pair on each line.") from error
        return checked_outlines(disc, cup, photograph, source)


def read(path: Path, survey: Survey) -> Entry | None:
    if not (match := _STEM.fullmatch(path.stem)):
        return None
    root = path.parent.parent
    contours = root / "ExpertsSegmentations" / "Contours"
    disc, cup = (survey.child(contours, f"{path.stem}_{part}_exp1.txt") for part in ("disc", "cup"))
    table = survey.child(root / "ClinicalData", f"patient_data_{match['side']}.xlsx")
    listed = (table and survey.once(_diagnoses, table)) or {}
    return Entry(
        path,
        "PAPILA",
        listed.get(int(match["patient"])),
        words.SIDES[match["side"].lower()],
        match["patient"],
        drawing=Contours(disc, cup) if disc else None,
    )


def _diagnoses(table: Path, survey: Survey) -> dict[int, Diagnosis]:
    rows = list(next(iter(survey.grids(table).values()), {}).values())
    columns = [place for row in rows[:3] for place, cell in row.items() if cell == "Diagnosis"]
    if not columns:
        survey.report(f"{survey.name_of(table)}: it has no Diagnosis column.", ["diagnosis"])
        return {}
    survey.claim(
        table, 'PAPILA\'s table. Read the first column as patient, "Diagnosis" as diagnosis.'
    )
    return {
        int(number[1]): diagnosis
        for row in rows
        if (number := re.fullmatch(r"\D*(\d+)", row.get(0, "")))
        and (diagnosis := words.meaning(row.get(columns[0], ""), _CODES))
    }
