"""A reader's opinion of one eye."""

from dataclasses import dataclass
from typing import Literal

from fundus_core.anatomy.sectors import SECTORS
from fundus_core.errors import FundusError
from fundus_core.photos.photograph import SIDE_NAMES, Side

GRADES = ("normal", "suspect", "glaucoma")
MOST_LETTERS = 5000


@dataclass(frozen=True)
class Reading:
    """`grade` and `sectors` were given before the models' answer was shown, if it `is_blind`.

    `side` is the side by which the sectors were named. A reading that was taken back has no grade.
    """

    grade: str | None = None
    sectors: tuple[str, ...] = ()
    side: Side | None = None
    is_blind: bool = True
    verdict: Literal["agree", "disagree"] | None = None
    note: str = ""

    def __post_init__(self) -> None:
        is_valid = (
            self.grade in (None, *GRADES)
            and set(self.sectors) <= set(SECTORS)
            and self.side in (None, *SIDE_NAMES)
            and self.verdict in (None, "agree", "disagree")
            and isinstance(self.is_blind, bool)
        )
        if not is_valid:
            raise ValueError("not a reading")
        check_text(self.note, "A note")
        object.__setattr__(self, "sectors", tuple(x for x in SECTORS if x in self.sectors))


def check_text(text: str, what: str) -> None:
    if not isinstance(text, str) or len(text) > MOST_LETTERS:
        raise FundusError(f"{what} is text of at most {MOST_LETTERS:,} letters.")
