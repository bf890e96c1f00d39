"""The table of all the uploads, or of the whole folder."""

import streamlit as st

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared import edits, filters, identity, library, selection
from fundus_core.dashboard.shared.batches import results_so_far
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.models.catalogue import ensemble
from fundus_core.tasks.facts import Row, carried_headers, entry_facts, flattened, table_columns
from fundus_core.tasks.folder import rows_task
from fundus_core.text.doubts import SIMULATED
from fundus_core.text.predictions import score_text

_QUADRANTS = {"S": "superior", "N": "nasal", "I": "inferior", "T": "temporal"}
# Each heading on the screen, and its column in the CSV file.
HEADINGS = {
    "No.": "number",
    "File": "file",
    "Patient": "patient",
    "Visit": "visit",
    "Label": "label",
    "Part": "part",
    "Eye": "eye",
    "Call": "call",
    "Mean score": "p_glaucoma",
    "Say glaucoma": "say_glaucoma",
    "Evidence": "evidence",
    **{quadrant: f"share_{quadrant}" for quadrant in _QUADRANTS},
    "Vertical C/D": "vcdr",
    "Thinnest rim": "thinnest_rim",
    "Note": "note",
}
_FORMATS = {"Mean score": score_text, "Vertical C/D": "{:.2f}".format}
_HINTS = {x: f"The {name} quadrant's share of the rim's evidence" for x, name in _QUADRANTS.items()}
_MOST_OWN_COLUMNS = 20


def show_table(visitor: Visitor, folder: Folder, chosen: Item | None) -> None:
    """List the gallery's photographs, or all the uploads, while the sidebar's switch is on."""
    items = library.shelf_of(visitor, folder, chosen)
    if len(items) < 2 or not selection.is_on("table"):
        return
    if not (items := items if items[0].is_upload else filters.filtered(items)):
        return
    model = ensemble()
    entries = dict(zip(items, edits.corrected_entries(visitor, items), strict=True))
    jobs = [(item, entry.corrections) for item, entry in entries.items() if not item.problem]
    finished = results_so_far(
        jobs,
        lambda job: rows_task(entries[job[0]], job[0].upload, model),
        doing_with([model], "Scoring"),
        "table",
    )
    known = {item: rows for (item, _), rows in finished.items()}
    scheme = selection.one_of("scheme", SCHEMES, DEFAULT_SCHEME)
    is_named, is_hidden = identity.may_name(items[0]), identity.is_hidden()
    columns = ["number", "label", *table_columns(list(model.members)), "note", "evidence"]
    columns += [HEADINGS[quadrant] for quadrant in _QUADRANTS]
    own = carried_headers(entries.values() if is_named else (), [*columns, *HEADINGS, "caution"])
    rows = {
        f"{item.id}/{part}": _row(item, flattened(facts, scheme), is_named, is_hidden)
        for item in items
        for part, facts in enumerate(known.get(item, [{"error": item.problem}]), 1)
    }
    marked = None
    if chosen:
        marked = f"{chosen.id}/{min(visitor.parts.get(chosen.id, 1), len(known.get(chosen, [0])))}"
    first_own = list(own.items())[:_MOST_OWN_COLUMNS]

    def on_screen(row: Row) -> Row:
        cells = {heading: row.get(name) for heading, name in HEADINGS.items()}
        return cells | {name: row["columns"].get(header) for header, name in first_own}

    def in_file(row: Row) -> Row:
        cells = {name: row["columns"].get(header) for header, name in own.items()}
        return {name: row.get(name) for name in columns} | {"caution": caution} | cells

    with st.container(key="batch"):
        order = show_sortable_table(
            "sort",
            {key: on_screen(row) for key, row in rows.items()},
            _FORMATS | dict.fromkeys(_QUADRANTS, "{:.0%}".format),
            marked=marked,
            on_open=_open,
            bars="Mean score",
            hints=_HINTS,
            tall=True,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            caution = f"The mean of {len(model.members)} models' scores is not a patient's risk."
            st.caption(
                f"{caution} S, N, I and T share out the rim's evidence for glaucoma by OCT's "
                "quadrants. Click a heading to sort, and a row to open that eye."
            )
            is_due = len(known) < len(jobs)
            csv_button(
                lambda: [in_file(rows[key]) for key in order], "Photographs", disabled=is_due
            )


def _open(key: str) -> None:
    item_id, _, part = key.rpartition("/")
    library.choose(item_id, int(part))


def _row(item: Item, facts: Row, is_named: bool, is_hidden: bool) -> Row:
    name = item.entry.file_name
    named = entry_facts(item.entry) | {"file": name} if is_named else {"columns": {}}
    return (
        facts
        | named
        | {
            "number": int(item.label.split()[-1]),
            "label": None if is_hidden else item.entry.diagnosis,
            "note": facts.get("error")
            or facts.get("orientation_question")
            or facts.get("eye_question")
            or (SIMULATED if facts.get("simulated") else None),
        }
    )
