"""What is known of a photograph before it is opened."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fundus_core.anatomy.drawn import Drawing
from fundus_core.photos.photograph import Side

Diagnosis = Literal["normal", "glaucoma", "suspect"]
Split = Literal["train", "test"]


@dataclass(frozen=True)
class Entry:
    path: Path
    dataset: str | None = None
    diagnosis: Diagnosis | None = None
    side: Side | None = None
    patient: str | None = None
    split: Split | None = None
    drawing: Drawing | None = None

    @property
    def is_labelled(self) -> bool:
        """As one of the classifiers' two classes."""
        return self.diagnosis in ("normal", "glaucoma")


@dataclass(frozen=True)
class Dataset:
    """The photographs found, and whatever in their tables could not be understood."""

    entries: list[Entry]
    problems: list[str] = field(default_factory=list)
