"""Which photographs belong to one patient, and in which order they were taken."""

import re
from collections import defaultdict

import numpy as np

from fundus_core.datasets.entry import Entry
from fundus_core.datasets.survey import natural
from fundus_core.photos.read import file_digest

_DAYS_A_YEAR = 365.25


def timeline(entries: list[Entry]) -> tuple[list[int], list[float] | None]:
    """Give the entries' places in time order, and each one's years since the first, if all are known.

    Without dates the order is that of the visits' names, and then of the files'.
    """
    dated = [x.date.toordinal() / _DAYS_A_YEAR if x.date else None for x in entries]
    for times in (dated, [entry.years for entry in entries]):
        if len(known := [time for time in times if time is not None]) == len(entries):
            order = sorted(range(len(entries)), key=known.__getitem__)
            return order, [known[n] - known[order[0]] for n in order]
    names = [(_visit_order(entry.visit or ""), natural(entry.path.name)) for entry in entries]
    return sorted(range(len(entries)), key=names.__getitem__), None


def _visit_order(visit: str) -> tuple[bool, list[str]]:
    """A baseline comes first, and a year counts as twelve months."""
    if span := re.fullmatch(r"(?:(y|m)[a-z]* ?(\d+)|(\d+) ?(y|m)[a-z]*)", visit.lower()):
        visit = str(int(span[2] or span[3]) * (12 if (span[1] or span[4]) == "y" else 1))
    return visit.lower() not in ("baseline", "bl", "screening", "initial", "first"), natural(visit)


def patient_groups(entries: list[Entry]) -> list[int]:
    """A number for each entry, shared by a patient's photographs and by copies of one file."""
    sharing = defaultdict(list)
    for index, entry in enumerate(entries):
        sharing["file", file_digest(entry.path)].append(index)
        if entry.person:
            sharing["patient", repr(entry.person)].append(index)
    groups = np.arange(len(entries))
    for indices in sharing.values():
        groups[np.isin(groups, groups[indices])] = groups[indices].min()
    return [int(group) for group in groups]
