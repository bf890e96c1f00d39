"""ACRIMA (Diaz-Pinto et al. 2019): disc crops, with the diagnosis in the name."""

import re
from pathlib import Path

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey


def read(path: Path, _: Survey) -> Entry | None:
    match = re.fullmatch(r"Im\d+(_g)?_ACRIMA", path.stem)
    return Entry(path, "ACRIMA", "glaucoma" if match[1] else "normal") if match else None
