"""GRAPE: eyes with glaucoma, photographed at several visits."""

import math
import re
import statistics
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fundus_core.datasets import sheets, words
from fundus_core.datasets.entry import Diagnosis, Entry
from fundus_core.datasets.published import records, tables
from fundus_core.datasets.survey import Survey

NAME = "GRAPE"
_STEM = re.compile(r"(?P<patient>\d+)_(?P<side>OD|OS)_(?P<visit>\d+)")
_HEADERS = ["Subject Number", "Laterality", "Category of Glaucoma"]
_READING = (
    'GRAPE\'s table. Read "Subject Number" as patient, "Laterality" as side, '
    '"Category of Glaucoma" as diagnosis.'
)
# The least difference between the halves, in nerve fibre thickness and in mean field sensitivity.
LEAST_MICRONS, LEAST_DECIBELS = 15, 3
_MEASURES = ("Corresponding CFP", "OCT RNFL thickness", "VF")
_OF_VISIT = ("VF", "Acquisition Device", "Resolusion")  # the baseline repeats the first visit's
_LAYER_QUADRANTS = (1, 3)  # S and I, of Mean, S, N, I, T
# The field's points run in rings from the centre, each ring through the lower half first. Point 0
# is the centre, and 21 and 32 are the blind spot. docs/known-answers.md gives the evidence.
_LOWER = (1, 2, 5, 6, *range(9, 15), *range(22, 27), *range(33, 43), *range(53, 57))
_UPPER = (3, 4, 7, 8, *range(15, 21), *range(27, 32), *range(43, 53), *range(57, 61))


class WorseHalf(NamedTuple):
    """The half of the disc, superior or inferior, that each test shows to be clearly worse."""

    by_oct: str | None
    by_field: str | None


def read(path: Path, survey: Survey) -> Entry | None:
    match = _STEM.fullmatch(path.stem)
    if not match or not (listed := survey.nearest(_diagnoses, path, levels=2)):
        return None
    patient, side = match["patient"], match["side"]
    columns = survey.nearest(_columns, path, levels=2) or {}
    cells, years = columns.get(path.stem, {}) | columns.get(f"{patient}_{side}", {}), None
    with suppress(KeyError, ValueError):
        years = float(cells["Interval Years"])
    return Entry(
        path,
        NAME,
        listed.get((patient, side)),
        words.SIDES[side.lower()],
        patient,
        visit=match["visit"],
        years=years,
        columns=tuple(sorted(cells.items(), key=lambda cell: cell[0].startswith("VF "))),
    )


def _columns(folder: Path, survey: Survey) -> dict[str, dict[str, str]]:
    """Give each visit's cells by its photograph, and the baseline's by patient and side."""
    found = {}
    files, wanted = survey.children(folder).values(), [*_HEADERS[:2], _MEASURES[0]]
    for header, (parts, *rows) in (x for x in tables(files, wanted, survey, _READING) if x[1]):
        if min(header) in parts:  # a copy that has only one row of headers
            parts, rows = {}, [parts, *rows]
        # A measure's name heads its first column, and its parts are named below it.
        names = {
            place: f"{header[max(x for x in header if x <= place)]} {parts.get(place, '')}".strip()
            for place in sorted({*header, *parts})
        }
        for row in rows:
            cells = {name: row[place] for place, name in names.items() if place in row}
            patient, side, photograph = (cells.pop(name, "") for name in wanted)
            if cells.pop("Visit Number", None):
                found[Path(photograph).stem] = cells
            else:
                own = (x for x in cells.items() if not x[0].startswith(_OF_VISIT))
                found[f"{patient}_{side}"] = {f"{name} (baseline)": cell for name, cell in own}
    return found


def _diagnoses(folder: Path, survey: Survey) -> dict[tuple[str, str], Diagnosis | None]:
    rows = records(survey.children(folder).values(), _HEADERS, survey, _READING)
    return {(patient, side): words.meaning(kind, words.DIAGNOSES) for patient, side, kind in rows}


def visit_of(entry: Entry) -> int | None:
    """Give the number of the visit at which a GRAPE photograph was taken, from 1."""
    match = _STEM.fullmatch(entry.path.stem)
    return int(match["visit"]) if match and entry.dataset == NAME else None


def worse_halves(entries: Iterable[Entry]) -> dict[Entry, WorseHalf]:
    """Read, for the photographs of first visits, which half of the disc has more damage."""
    survey = Survey([])
    return {
        entry: halves[entry.path.stem]
        for entry in entries
        if entry.dataset == NAME
        and entry.path.stem in (halves := survey.nearest(_baselines, entry.path, levels=2) or {})
    }


def _baselines(folder: Path, survey: Survey) -> dict[str, WorseHalf]:
    """By photograph. A measure's name heads its first column, and its parts are named below it."""
    found = {}
    for table in filter(sheets.is_table, survey.children(folder).values()):
        for grid in survey.grids(table).values():
            header, *rows = grid.values()
            places = {cell: place for place, cell in header.items()}
            if not all(name in places for name in _MEASURES):
                continue
            photograph, layer, field = (places[name] for name in _MEASURES)
            for row in rows[1:]:
                superior, inferior = (_mean(row, [layer + n]) for n in _LAYER_QUADRANTS)
                upper, lower = (_mean(row, [field + n for n in x]) for x in (_UPPER, _LOWER))
                # The upper field is seen through the inferior rim.
                found[Path(row.get(photograph, "")).stem] = WorseHalf(
                    _worse(superior - inferior, LEAST_MICRONS),
                    _worse(lower - upper, LEAST_DECIBELS),
                )
    return found


def _mean(row: sheets.Row, places: list[int]) -> float:
    """NaN unless every cell holds a number. A point that was not seen at all has -1."""
    try:
        return statistics.fmean(max(float(row[place]), 0) for place in places)
    except KeyError, ValueError:
        return math.nan


def _worse(superior_lead: float, least: float) -> str | None:
    if superior_lead >= least:
        return "inferior"
    return "superior" if superior_lead <= -least else None
