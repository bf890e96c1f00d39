"""An eye's place in a teaching list. A list is all the slides that have its name."""

from dataclasses import dataclass

from fundus_core.records.readings import check_text

MOST_SLIDES = 50


@dataclass(frozen=True)
class Slide:
    """A list runs from the lowest `position` to the highest."""

    position: float
    caption: str = ""

    def __post_init__(self) -> None:
        check_text(self.caption, "A caption")
        object.__setattr__(self, "position", float(self.position))
