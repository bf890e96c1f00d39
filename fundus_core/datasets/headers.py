"""What a column's header says: its role, and the meaning of its codes."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from fundus_core.datasets import words
from fundus_core.errors import FundusError

_SYNONYMS = {
    "file": "file filename filepath path image imagename imageid imagefile imagepath img imgname "
    "imagefilename photo photograph photoid photofile photoname picture fundus fundusimage",
    "diagnosis": "diagnosis diagnoses label labels class dx glaucoma glaucomalabel binarylabels "
    "glaucomadiagnosis groundtruth",
    "side": "eye side eyeside laterality odos rl lr",
    "patient": "patient patientid patientno patientnumber subject subjectid participant mrn",
    "visit": "visit visitno visitnumber visitid visitname timepoint followup",
    "date": "date visitdate dateofvisit examdate examinationdate dateofexam dateofexamination "
    "studydate photodate imagedate acquisitiondate datetaken",
    "split": "split set partition subset",
    "disc": "discmask diskmask discmaskfile discmaskpath opticdiscmask maskdisc disc",
    "cup": "cupmask cupmaskfile cupmaskpath opticcupmask maskcup cup",
}
ROLES = tuple(_SYNONYMS)
_ROLE_OF = words.vocabulary(_SYNONYMS)
MEANINGS: dict[str, Mapping[str, Any]] = {
    "diagnosis": words.DIAGNOSES,
    "side": words.SIDES,
    "split": words.SPLITS,
}
# Words that leave a header's role as it is. Any other word, as in "family history", may change it.
_NEUTRAL = {"final", "clinical", "confirmed", "consensus", "expert", "reference", "true", "study"}
_NEUTRAL |= {"status", "binary", "code", "or"}
# Those that do so only for files and patients: "Eye ID" is not a side.
_NUMBERING = {"id", "no", "number", "anonymised", "anonymized", "jpg", "jpeg", "png"}
_DATE_FORM = ("d", "dd", "m", "mm", "yy", "yyyy")
_WORD = r"[^\W\d_](?:(?!\s+\w+\s*=)(?:[^\W\d_]|[ +-]))*"
_CODE_FIRST = re.compile(rf"(?P<code>\b\d\d?)\s*(?:[=:\u2013-]|\bfor\b)\s*(?P<word>{_WORD})")
_WORD_FIRST = re.compile(rf"(?P<word>{_WORD})[=:]\s*(?P<code>\d+)")
# A role's header, by role. An empty header means that no column has the role.
Assigned = Mapping[str, str]


def parse_assignments(written: list[str]) -> Assigned:
    """Read ROLE=HEADER pairs."""
    assigned: dict[str, str] = {}
    for pair in written:
        name, equals, header = pair.partition("=")
        role = _ROLE_OF.get(words.plain(name))
        if not role or not equals:
            raise FundusError(
                f"--column takes ROLE=HEADER, not {pair!r}. The roles are {', '.join(ROLES)}."
            )
        if assigned.setdefault(role, header.strip()) != header.strip():
            raise FundusError(f"--column gives the {role} two headers. Keep one.")
    taken = [words.comparable(header) for header in assigned.values() if header]
    if len(set(taken)) < len(taken):
        raise FundusError("--column gives one header two roles. Keep one.")
    return assigned


def is_same(header: str, other: str) -> bool:
    return words.comparable(header).split() == words.comparable(other).split()


@lru_cache(maxsize=1000)
def role_of(header: str) -> str | None:
    """The role that a header names, apart from its codes and choices, such as "(R/L)"."""
    for role in ROLES:
        meanings = MEANINGS.get(role, {})
        # "(5-year risk)" looks like a legend, but explains none of the role's values.
        has_legend = any(words.meaning(word, meanings) for _, word in _legend(header))
        rest = _legend_pattern(header).sub(" ", header) if has_legend else header
        name, *remarks = map(_tokens, re.split(r"[(\[]", rest))
        neutral = _NEUTRAL | _NUMBERING if role in ("file", "patient") else _NEUTRAL
        spellings = "".join(name), "".join(token for token in name if token not in neutral)
        known = {*neutral, *meanings, *(_DATE_FORM if role == "date" else ())}
        is_plain = known.issuperset(chain(*remarks))
        if role in map(_ROLE_OF.get, spellings) and is_plain and "=" not in rest:
            return role
    return None


def meanings_of(role: str, header: str, titles: list[str]) -> Mapping[str, Any]:
    """What a column's values mean, given a legend such as "0 = glaucoma" in or above its header."""
    usual = MEANINGS[role]
    legend = {code: words.meaning(word, usual) for code, word in _legend(header)}
    for title in [] if legend else titles:
        # "1 = yes" in a title could be about any column.
        named = words.DIAGNOSIS_NAMES if role == "diagnosis" else usual
        legend |= {code: m for code, word in _legend(title) if (m := words.meaning(word, named))}
    if all(usual.get(code) == meaning for code, meaning in legend.items()):
        return usual
    return {word: meaning for word, meaning in usual.items() if not word.isdigit()} | legend


def _legend(text: str) -> list[tuple[str, str]]:
    return [(pair["code"], pair["word"]) for pair in _legend_pattern(text).finditer(text)]


def _legend_pattern(text: str) -> re.Pattern[str]:
    """A legend is written "0 = normal" or "normal = 0" throughout."""
    return (
        _WORD_FIRST if re.match(r"\D*[^\W\d]\s*(=|:(?!\s*\d+\s*[=-]))\s*\d", text) else _CODE_FIRST
    )


def _tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", words.comparable(text))
