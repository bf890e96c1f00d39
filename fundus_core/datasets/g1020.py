"""G1020 (Bajwa et al. 2020): LabelMe polygons beside each photograph, and G1020.csv."""

import json
from dataclasses import dataclass
from pathlib import Path

from fundus_core.anatomy.drawn import checked_outlines
from fundus_core.anatomy.outlines import Outlines, OutlineSource
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import diagnoses_by_stem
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
    if not (table := _table(path, survey)):
        return None
    shapes = survey.child(path.parent, f"{path.stem}.json")
    diagnosis = survey.once(_diagnoses, table).get(path.stem)
    return Entry(path, "G1020", diagnosis, drawing=LabelMe(shapes) if shapes else None)


def without_copies(paths: list[Path], survey: Survey) -> list[Path]:
    """Some copies of the set have each eye squared and cropped too. Keep the one in Images."""
    members = {path for path in paths if _table(path, survey)}
    originals = {path.stem for path in members if path.parent.name == "Images"}
    copies = {p for p in members if p.stem in originals and p.parent.name != "Images"}
    if copies:
        survey.note(f"G1020: left out {len(copies):,} copies of the photographs in Images.")
    return [path for path in paths if path not in copies]


def _table(path: Path, survey: Survey) -> Path | None:
    return survey.above(path, "G1020.csv", levels=3) if path.stem.startswith("image_") else None


def _diagnoses(table: Path, survey: Survey) -> dict[str, Diagnosis | None]:
    reading = 'G1020\'s table. Read "imageID" as file, "binaryLabels" as diagnosis.'
    return diagnoses_by_stem([table], ["imageID", "binaryLabels"], survey, reading)
