"""Join what tables, names and folders say of a photograph. A disputed fact is left out."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from fundus_core.datasets import words
from fundus_core.datasets.clinic import Listing
from fundus_core.datasets.entry import FACTS, Diagnosis, Entry
from fundus_core.datasets.survey import Survey
from fundus_core.photos.names import side_in_name

_LABELS = ("diagnosis", "side", "split")
_LAYOUT = "its name or folder"


def agreed_entries(
    layouts: dict[Path, list[Entry]], listings: dict[Path, list[Listing]], survey: Survey
) -> list[Entry]:
    """A table may replace a dataset's patient or outlines, but may not contradict its labels."""
    entries, disputes = [], defaultdict(list)
    for path, accounts in layouts.items():
        rows = listings.get(path, [])
        by_layout = [(_LAYOUT, account) for account in accounts]
        facts: dict[str, Any] = {}
        for fact in ("dataset", *FACTS):
            stated, implied = _statements(rows, fact), _statements(by_layout, fact)
            if fact not in _LABELS:
                stated = stated or implied[:1]
            elif stated := stated + implied:
                stated += _statements([("its name", _in_name(path, survey))] if rows else [], fact)
            if other := next((each for each in stated if each[1] != stated[0][1]), None):
                disputes[fact].append(_dispute(survey.name_of(path), fact, stated[0], other))
            elif stated:
                facts[fact] = stated[0][1]
        entries.append(Entry(path, **facts, **_undisputed([*accounts, *(x for _, x in rows)])))
    for fact, (first, *more) in disputes.items():
        others = f" Other photographs whose {fact} is disputed: {len(more):,}." * bool(more)
        survey.report(first + others, [fact])
    return entries


def _undisputed(accounts: list[Entry]) -> dict[str, Any]:
    """Gather what only one source can say, and all tables' other columns."""
    facts: dict[str, Any] = {}
    cells: dict[str, dict[str, None]] = defaultdict(dict)
    for account in accounts:
        for fact in ("years", "dicom_patient"):
            if (value := getattr(account, fact)) is not None:
                facts[fact] = value
        for header, cell in account.columns:
            cells[header][cell] = None
    return facts | {"columns": tuple((header, "; ".join(x)) for header, x in cells.items())}


def _statements(accounts: list[Listing], fact: str) -> list[tuple[str, Any]]:
    return [(source, value) for source, entry in accounts if (value := getattr(entry, fact))]


def _dispute(name: str, fact: str, one: tuple[str, Any], other: tuple[str, Any]) -> str:
    if fact == "drawing":
        return f"{name} has different masks in {one[0]} and {other[0]}. Neither is used."
    return f"{name}: the {fact} is {one[1]} by {one[0]}, but {other[1]} by {other[0]}. Correct one."


def _in_name(path: Path, survey: Survey) -> Entry:
    """What the file's name suggests: too little for a label, but enough to doubt a table."""
    diagnosis = survey.once(_diagnoses_in_names, path.parent).get(path)
    return Entry(path, diagnosis=diagnosis, side=side_in_name(path.name))


def _diagnoses_in_names(folder: Path, survey: Survey) -> dict[Path, Diagnosis]:
    named = {}
    for path in survey.children(folder).values():
        tokens = re.findall(r"[^\W\d_]+", words.comparable(path.stem))
        pairs = map("".join, pairwise(tokens))  # as in non-glaucoma
        found = (words.DIAGNOSIS_NAMES.get(word) for word in [*pairs, *tokens])
        if diagnosis := next(filter(None, found), None):
            named[path] = diagnosis
    # A word that stands alone, as in glaucoma_study_01.jpg, is a project's name.
    return named if len(set(named.values())) > 1 else {}
