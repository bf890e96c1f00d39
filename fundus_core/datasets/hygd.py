"""The Hillel Yaffe Glaucoma Dataset (Abramovich et al.). Labels.csv is read as any table is."""

import re
from pathlib import Path

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey

NAME = "HYGD"


def read(path: Path, survey: Survey) -> Entry | None:
    named_so = path.parent.name == "Images" and re.fullmatch(r"\d+_\d+", path.stem)
    return Entry(path, NAME) if named_so and survey.above(path, "Labels.csv", levels=2) else None
