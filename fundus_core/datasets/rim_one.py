"""RIM-ONE DL (Fumero Batista et al. 2020): disc crops, with masks in a folder beside them."""

import re
from pathlib import Path

from fundus_core.anatomy.drawn import Masks
from fundus_core.datasets import words
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey

NAME = "RIM-ONE DL"
_STEM = re.compile(r"r[12]_Im\d+|r3_[A-Z]-\d+-(?P<side>[LR])_\w+")


def read(path: Path, survey: Survey) -> Entry | None:
    if not (match := _STEM.fullmatch(path.stem)):
        return None
    drawing = None
    if masks := survey.above(path, "RIM-ONE_DL_reference_segmentations", levels=6):
        folder = masks / path.parent.name
        if disc := survey.child(folder, f"{path.stem}-1-Disc-T.png"):
            drawing = Masks(disc, survey.child(folder, f"{path.stem}-1-Cup-T.png"))
    return Entry(
        path,
        NAME,
        words.DIAGNOSIS_NAMES.get(path.parent.name),
        words.SIDES.get((match["side"] or "").lower()),
        split=words.SPLITS.get(words.plain(path.parent.parent.name)),
        drawing=drawing,
    )


def without_second_partition(paths: list[Path]) -> list[Path]:
    """Both partitions hold the same eyes. Given both, keep the random one, which the models use."""
    in_random = {path.name for path in paths if "partitioned_randomly" in path.parts}
    return [p for p in paths if not (p.name in in_random and "partitioned_by_hospital" in p.parts)]
