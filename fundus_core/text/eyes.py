"""Where an eye's side and outlines come from, in words."""

from fundus_core.anatomy.outlines import OutlineSource
from fundus_core.anatomy.side import Laterality, SideSource
from fundus_core.photos.photograph import SIDE_NAMES

SIDE_WORDS = {"OD": "right eye", "OS": "left eye"}
OUTLINE_SOURCES: dict[OutlineSource, str] = {
    "dataset": "Outlines from the dataset",
    "user": "Your outlines",
    "model": "Outlines by a model",
    "corrected": "Outlines edited by you",
}
_SIDE_SOURCES: dict[SideSource, str] = {
    "user": "as you chose",
    "dicom": "from the DICOM file",
    "dataset": "from the dataset",
    "file name": "from the file's name",
    "model": "judged by a model",
}


def side_note(laterality: Laterality) -> str:
    if laterality.side is None or laterality.source is None:
        return "Side unknown"
    return f"{SIDE_NAMES[laterality.side]}, {_SIDE_SOURCES[laterality.source]}"
