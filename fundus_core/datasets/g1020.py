"""G1020 (Bajwa et al. 2020): LabelMe polygons beside each photograph, and G1020.csv."""

import json
from dataclasses import dataclass
from pathlib import Path

from fundus_core.anatomy.drawn import checked_outlines
from fundus_core.anatomy.outlines import Outlines, OutlineSource
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import Survey
from fundus_core.errors import UnreadableFile
from fundus_core.photos.photograph import Photograph
from fundus_core.photos.read import read_file


@dataclass(frozen=True)
class LabelMe:
    path: Path

    @property
    def files(self) -> tuple[Path]:
        return (self.path,)

    def read(self, photograph: Photograph, source: OutlineSource) -> Outlines:
        try:
            shapes = json.loads(read_file(self.path))["shapes"]
            points = {shape["label"]: shape["points"] for shape in shapes}
            return checked_outlines(points["disc"], points.get("cup"), photograph, source)
        except (ValueError, KeyError, TypeError) as error:
            raise UnreadableFile("The LabelMe file beside it has no readable disc.") from error


def read(path: Path, survey: Survey) -> Entry | None:
    if not survey.above(path, "G1020.csv", levels=2):
        return None
    shapes = survey.child(path.parent, f"{path.stem}.json")
    return Entry(path, "G1020", drawing=LabelMe(shapes) if shapes else None)
