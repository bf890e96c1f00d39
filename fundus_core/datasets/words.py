"""The words in which people write a diagnosis, a side or a split."""

import re
import unicodedata
from collections.abc import Mapping

from fundus_core.datasets.entry import Diagnosis, Split
from fundus_core.photos.photograph import Side


def comparable(text: str) -> str:
    """The same for any letter case, way of composing accents, width of letter or kind of space."""
    return unicodedata.normalize("NFKC", text).casefold()


def whole_number(text: str) -> str:
    """Undo a spreadsheet's writing of 7 as 7.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def read_number(text: str) -> float | None:
    """Read a number with a decimal point or comma, or give None."""
    is_number = re.fullmatch(r"[-+]?([0-9]{1,15}([.,][0-9]+)?|[.,][0-9]+)", text)
    return float(text.replace(",", ".")) if is_number else None


def plain(text: str) -> str:
    """Lower case, without spaces or punctuation, but with the sign of "GON+" or "-"."""
    word = whole_number(comparable(text).strip().replace("\u2212", "-"))
    return re.sub(r"[^\w+-]|_|(?<=\w)-(?=\w)", "", word)


def meaning[Meaning](text: str, meanings: Mapping[str, Meaning]) -> Meaning | None:
    """Look a value up. One with a mark of doubt, as in "glaucoma?", "(OD)" or ">0", has no meaning."""
    is_marked = re.search(r"[?\u00bf*~\u00b1<>\u2264\u2265\u2260(\[]|^[.,]\d", comparable(text))
    return None if is_marked else meanings.get(plain(text))


def vocabulary[Meaning](words: dict[Meaning, str]) -> dict[str, Meaning]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


DIAGNOSIS_NAMES: dict[str, Diagnosis] = vocabulary(
    {
        "glaucoma": "glaucoma glaucomatous poag oag ntg pacg acg gon+ openangleglaucoma "
        "primaryopenangleglaucoma normaltensionglaucoma angleclosureglaucoma",
        "normal": "normal healthy control controls nonglaucoma noglaucoma notglaucoma gon-",
        "suspect": "suspect suspects suspected suspicious glaucomasuspect suspectedglaucoma borderline",
    }
)
DIAGNOSES: dict[str, Diagnosis] = DIAGNOSIS_NAMES | vocabulary(
    {
        "glaucoma": "g 1 yes y true positive pos present",
        "normal": "n 0 no false negative neg absent",
    }
)
SIDES: dict[str, Side] = vocabulary(
    {"OD": "od r re rt right righteye", "OS": "os l le lt left lefteye oi og"}
)
# A validation set is held out of training, as a test set is.
SPLITS: dict[str, Split] = vocabulary(
    {
        "train": "train training trainingset trainset",
        "test": "test testing testset val valid validation validationset holdout",
    }
)
