"""The words in which people write a diagnosis, a side or a split."""

import re
import unicodedata
from typing import TypeVar

from fundus_core.datasets.entry import Diagnosis, Split
from fundus_core.photos.photograph import Side

Meaning = TypeVar("Meaning")


def comparable(text: str) -> str:
    """The same for any letter case, way of composing accents, width of letter or kind of space."""
    return unicodedata.normalize("NFKC", text).casefold()


def plain(text: str) -> str:
    """Lower case, without spaces or punctuation, but with the sign of "GON+" or "-"."""
    word = re.sub(r"^(\d+)[.,]0+$", r"\1", comparable(text).strip().replace("\u2212", "-"))
    return re.sub(r"[^\w+-]|_|(?<=\w)-(?=\w)", "", word)


def vocabulary(words: dict[Meaning, str]) -> dict[str, Meaning]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


DIAGNOSIS_NAMES: dict[str, Diagnosis] = vocabulary(
    {
        "glaucoma": "glaucoma glaucomatous poag oag ntg pacg gon+",
        "normal": "normal healthy control controls nonglaucoma noglaucoma notglaucoma gon-",
        "suspect": "suspect suspects suspected suspicious glaucomasuspect borderline",
    }
)
DIAGNOSES: dict[str, Diagnosis] = DIAGNOSIS_NAMES | vocabulary(
    {"glaucoma": "g 1 yes y true positive pos", "normal": "n 0 no false negative neg"}
)
SIDES: dict[str, Side] = vocabulary(
    {"OD": "od r re rt right righteye", "OS": "os l le lt left lefteye oi og"}
)
SPLITS: dict[str, Split] = vocabulary(
    {"train": "train training trainingset trainset", "test": "test testing testset"}
)
