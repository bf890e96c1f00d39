"""What the readings add up to, for one reader or for several."""

import itertools
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import edits, identity, records, selection
from fundus_core.dashboard.shared.batches import results_so_far
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.metrics.readers import Agreement, Pointing, agreement, pointing
from fundus_core.records.readings import Reading
from fundus_core.saliency.registry import DEFAULT_METHOD, QUICK_METHODS, Method, select_methods
from fundus_core.tasks.explanation import default_model
from fundus_core.tasks.facts import Row, carried_cells, carried_headers, entry_facts
from fundus_core.tasks.folder import rows_task
from fundus_core.text import readers as words

ReadEye = tuple[Item, int]
Readings = dict[str, dict[ReadEye, Reading]]
_AS_GRADE = {"normal": "normal", "borderline": "suspect", "glaucoma": "glaucoma"}
_COLUMNS = "number part reader grade sectors side is_blind verdict note label call p_glaucoma"


def show_summary(visitor: Visitor, items: list[Item], reader: str | None) -> None:
    """Lead with `reader`, or with the first one. Only what was graded blind counts."""
    if not (readings := _readings(visitor, items)):
        st.markdown("None of these photographs has been read yet.")
        return
    blind = {name: {e: x for e, x in own.items() if x.is_blind} for name, own in readings.items()}
    lead, details = st.container(key="summary"), st.container()
    is_slow = selection.switch("Also the slow methods, which take up to a minute an eye", "slow")
    methods = select_methods([DEFAULT_METHOD, *(["all"] if is_slow else QUICK_METHODS)])
    rows, is_complete = _model_rows(visitor, readings, methods)
    of_ensemble = rows[methods[0].family.name]
    others: dict[str, dict[ReadEye, str]] = {
        "the models": {e: _AS_GRADE[x["call"]] for e, x in of_ensemble.items()}
    }
    read = dict.fromkeys(eye for own in readings.values() for eye in own)
    others["the labels"] = {e: label for e in read if (label := identity.diagnosis_of(e[0]))}
    grades = {name: {e: str(x.grade) for e, x in own.items()} for name, own in blind.items()}
    pairs: dict[tuple[str, str], Agreement] = {}
    for name, party in itertools.product(grades, others):
        if found := agreement(grades[name], others[party]):
            pairs[name, party] = found
    first = reader if reader in readings else next(iter(readings))
    own_pairs = {party: x for (name, party), x in pairs.items() if name == first}
    between = [
        (a, b, agreement(grades[a], grades[b])) for a, b in itertools.combinations(grades, 2)
    ]
    pointed = {name: _pointed(own, rows, methods) for name, own in blind.items()}

    with lead:
        who = "You" if first == reader else first
        st.text(
            words.reader_sentence(who, list(readings[first].values()), own_pairs), width="stretch"
        )
        st.text(words.pointing_sentence(pointed[first], is_complete), width="stretch")
    with details:
        st.subheader("Agreement", anchor=False)
        compared = [*((*pair, x) for pair, x in pairs.items()), *between]
        _table(
            "agreement", [words.agreement_row(a, b, x) for a, b, x in compared if x], is_complete
        )
        st.caption(words.AGREEMENT_NOTE)
        st.subheader("Where the methods point", anchor=False)
        hits = [
            words.pointing_row(name, m, x) for name, own in pointed.items() for m, x in own.items()
        ]
        _table("pointing", hits, is_complete)
        st.caption(words.POINTING_NOTE)
    csv_button(
        _file_rows(readings, of_ensemble),
        "Readings",
        label="Every reading as CSV",
        disabled=not is_complete,
    )


def _readings(visitor: Visitor, items: list[Item]) -> Readings:
    """Copies of one file share their readings, so they count once."""
    readings: Readings = defaultdict(dict)
    first: dict[str, Item] = {}
    for item, own in records.records_of(visitor, items, "reading").items():
        for key, value, _ in own:
            if value["grade"] and first.setdefault(key.photograph, item) is item:
                readings[key.name][item, key.part] = Reading(**value)
    return dict(sorted(readings.items()))


def _model_rows(
    visitor: Visitor, readings: Readings, methods: list[Method]
) -> tuple[dict[str, dict[ReadEye, Row]], bool]:
    """Give the rows so far by family, and whether they are all. Only marked eyes need every method."""
    read = [(item, x) for own in readings.values() for (item, _), x in own.items() if not item.thin]
    items = list(dict.fromkeys(item for item, _ in read))
    marked = {item for item, x in read if x.sectors and x.is_blind}
    entries = dict(zip(items, edits.corrected_entries(visitor, items), strict=True))
    jobs = [
        (item, entries[item].corrections, method)
        for method in {method.family: method for method in methods}.values()
        for item in items
        if method.signed or item in marked
    ]
    finished = results_so_far(
        jobs,
        lambda job: rows_task(entries[job[0]], job[0].upload, default_model(job[2]), job[2].family),
        "Computing the maps",
        "summary",
    )
    rows: dict[str, dict[ReadEye, Row]] = defaultdict(dict)
    for (item, _, method), parts in finished.items():
        rows[method.family.name] |= {
            (item, n): x for n, x in enumerate(parts, 1) if "error" not in x
        }
    return rows, len(finished) == len(jobs)


def _pointed(
    readings: dict[ReadEye, Reading], rows: dict[str, dict[ReadEye, Row]], methods: list[Method]
) -> dict[str, Pointing]:
    """Sectors that were named for the other side than the eye now has would be mirrored."""
    found = {}
    for method in methods:
        cases = [
            (top, readings[eye].sectors)
            for eye, row in rows[method.family.name].items()
            if eye in readings and readings[eye].sectors and readings[eye].side == row["eye"]
            if (top := row["top_sectors"][method.id])
        ]
        if hits := pointing(cases):
            found[method.title] = hits
    return found


def _table(name: str, rows: list[dict[str, Any]], is_complete: bool) -> None:
    if rows:
        with st.container(width=820):
            show_sortable_table(name, {str(n): x for n, x in enumerate(rows)}, words.FORMATS)
        csv_button(rows, name.capitalize(), disabled=not is_complete)


def _file_rows(readings: Readings, scored: dict[ReadEye, Row]) -> list[Row]:
    named = {item for own in readings.values() for item, _ in own if identity.may_name(item)}
    columns = [*_COLUMNS.split(), *(["file", "patient", "visit"] if named else [])]
    carried, rows = carried_headers((item.entry for item in named), columns), []
    for reader, own in readings.items():
        for (item, part), reading in own.items():
            facts = entry_facts(item.entry) if item in named else {"columns": {}}
            facts |= scored.get((item, part), {}) | asdict(reading)
            facts |= {"number": item.label, "part": part, "reader": reader}
            facts |= {"sectors": " ".join(reading.sectors), "label": identity.diagnosis_of(item)}
            facts["file"] = identity.file_of(item)
            rows.append({name: facts.get(name) for name in columns} | carried_cells(facts, carried))
    return rows
