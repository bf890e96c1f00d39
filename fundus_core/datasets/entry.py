"""What is known of a photograph before it is opened."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fundus_core.anatomy.drawn import Drawing
from fundus_core.errors import FundusError
from fundus_core.photos.photograph import Side
from fundus_core.records.corrections import Corrections

Diagnosis = Literal["normal", "glaucoma", "suspect"]
Split = Literal["train", "test"]
# The fields of an entry that a table can give.
FACTS = ("diagnosis", "side", "patient", "split", "drawing", "visit", "date")
# Those on which a classifier's accuracy depends: outlines set the crop, and patients the intervals.
ACCURACY_FACTS = ("diagnosis", "patient", "drawing")


@dataclass(frozen=True)
class Entry:
    """`visit` is as a table or a dataset names it. `years` since the first one stand in for a `date`.

    `columns` are the headers and cells of a table's other columns. `dicom_patient` is a hash that
    groups photographs, and is never shown.
    """

    path: Path
    dataset: str | None = None
    diagnosis: Diagnosis | None = None
    side: Side | None = None
    patient: str | None = None
    split: Split | None = None
    drawing: Drawing | None = None
    visit: str | None = None
    date: datetime.date | None = None
    years: float | None = None
    columns: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)
    dicom_patient: str | None = field(default=None, repr=False)
    corrections: Corrections = field(default_factory=Corrections)

    @property
    def file_name(self) -> str:
        """With a question mark for each byte that is not text, so that it can be shown and stored."""
        return self.path.name.encode(errors="replace").decode()

    @property
    def person(self) -> tuple[str | None, str] | None:
        """What the photographs of one patient share, if that is known."""
        if self.patient:
            return self.dataset, self.patient
        return ("DICOM", self.dicom_patient) if self.dicom_patient else None

    @property
    def is_labelled(self) -> bool:
        """As one of the classifiers' two classes."""
        return self.diagnosis in ("normal", "glaucoma")


@dataclass(frozen=True)
class Problem:
    """Something that could not be understood, and which of FACTS may be missing because of it."""

    text: str
    facts: frozenset[str]


@dataclass(frozen=True)
class Dataset:
    """The photographs found. `notes` say how each table was read, and `headers` are the tables'."""

    entries: list[Entry]
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)

    def require(self, facts: Collection[str]) -> None:
        """Stop a job whose result depends on facts that a problem leaves in doubt."""
        doubted = [fact for fact in facts if any(fact in each.facts for each in self.problems)]
        if doubted:
            name = doubted[0].replace("drawing", "masks")
            raise FundusError(
                f"Correct the table first, or assign its columns: this result depends on the {name}."
            )
