"""Find the eyes of a study whose diagnosis, side or outlines have been corrected since."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError, Refused, UnreadableFile
from fundus_core.models.catalogue import Model
from fundus_core.models.model import ModelInput
from fundus_core.photos.names import side_in_name
from fundus_core.photos.read import file_digest
from fundus_core.study.design import scorable_eye, short_hash
from fundus_core.study.files import Study
from fundus_core.study.rows import COUNT, eye_columns
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import Placement, picture_for
from fundus_core.tasks.prediction import score_crop

_OF_EYE = ["photograph", "label", "eye", "eye_source", "outlines"]
_OF_CROP = ["rim", "area"]
_SAME_SCORE = 1e-4


@dataclass(frozen=True)
class Corrections:
    """By photograph. No map depends on the diagnosis, so a new label needs no new maps."""

    labels: dict[str, str | None] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)


def statement_of(entry: Entry) -> dict[str, Any]:
    """What an eye's rows depend on outside its photograph's file."""
    files = entry.drawing.files if entry.drawing else ()
    corrected = (
        {"corrected": short_hash(repr(entry.corrections.values))} if entry.corrections else {}
    )
    return corrected | {
        "side": entry.side,
        "side_in_name": None if entry.side else side_in_name(entry.path.name),
        "outlines": [file and file_digest(file) for file in files],
    }


def find_corrections(
    photographs: Mapping[str, Entry], study: Study, stated: Mapping[str, Any], models: list[Model]
) -> Corrections:
    """Compare the photographs' entries with the study's rows, and with what it has as `stated`."""
    found = Corrections()
    eyes = study.distinct(_OF_EYE, photographs).groupby("photograph")
    unrecorded = eyes.groups.keys() - stated.keys()
    crops = study.distinct(["photograph", "model", *_OF_CROP], unrecorded, also=["p_glaucoma"])
    crops = crops.groupby("photograph")
    for digest, rows in tqdm(eyes, "Looking for corrections", leave=False, disable=None):
        entry = photographs[digest]
        try:
            if digest in unrecorded:
                of_eye = crops.get_group(digest)
                is_stale = not _were_made_from(scorable_eye(entry), rows, of_eye, models)
            elif is_stale := stated[digest] != statement_of(entry):
                scorable_eye(entry)
        except Refused:
            is_stale = True
        except UnreadableFile as error:  # a slip in a table must not cost the eye its rows
            raise FundusError(
                f"{entry.path.name} is in the study, which is left as it was. {error}"
            ) from error
        if is_stale:
            found.stale.add(digest)
        elif set(rows["label"].fillna("")) != {entry.diagnosis or ""}:
            found.labels[digest] = entry.diagnosis
    return found


def _were_made_from(eye: Eye, rows: pd.DataFrame, crops: pd.DataFrame, models: list[Model]) -> bool:
    """Format 1 did not record what was stated, so the rows themselves have to tell."""
    sources = (eye.side, eye.laterality.source, eye.outlines.source)
    if set(zip(rows["eye"], rows["eye_source"], rows["outlines"], strict=True)) != {sources}:
        return False
    if eye.outlines.source == "model":
        return True
    for rim, area in set(zip(crops["rim"].fillna(b""), crops["area"], strict=True)):
        size = math.isqrt(np.frombuffer(area, COUNT).sum())
        now, _ = eye_columns(Placement(eye, ModelInput((size, size))))
        if (now["rim"] or b"", now["area"]) != (rim, area):
            return False
    # Outlines that were only shifted keep their shapes, but give another crop and so another score.
    scores = dict(zip(crops["model"], crops["p_glaucoma"], strict=True))
    model = next((model for model in models if model.name in scores), None)
    return (
        model is None
        or abs(score_crop(picture_for(eye, model.input), model) - scores[model.name]) < _SAME_SCORE
    )
