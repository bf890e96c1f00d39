"""Decide which eye a photograph shows, from whoever says so."""

from dataclasses import dataclass
from typing import Literal

from fundus_core.photos.photograph import SIDE_NAMES, Side

SideSource = Literal["user", "dicom", "dataset", "file name", "model"]
SURE = 0.85


@dataclass(frozen=True)
class Laterality:
    """`question` is set when the user should be asked. Without a side there are no sectors."""

    side: Side | None
    source: SideSource | None
    question: str | None = None


def decide_side(
    *,
    user: Side | None = None,
    dicom: Side | None = None,
    dataset: Side | None = None,
    file_name: Side | None = None,
    p_right: float | None = None,
) -> Laterality:
    stated: dict[SideSource, Side | None] = {"user": user, "dicom": dicom, "dataset": dataset}
    for source, side in stated.items():
        if side:
            return Laterality(side, source)
    seen: Side | None = None
    if p_right is not None and max(p_right, 1 - p_right) >= SURE:
        seen = "OD" if p_right > 0.5 else "OS"
    if file_name and seen and seen != file_name:
        named, looks = SIDE_NAMES[file_name].split()[0].lower(), SIDE_NAMES[seen].split()[0].lower()
        question = f"The file's name says {named} eye, but the disc looks like a {looks} eye's."
        return Laterality(file_name, "file name", question)
    if file_name:
        return Laterality(file_name, "file name")
    if seen:
        return Laterality(seen, "model")
    return Laterality(None, None, "The model cannot tell whether this is a right or a left eye.")
