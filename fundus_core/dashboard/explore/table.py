"""The table of all the uploads, or of the whole folder."""

import streamlit as st

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.dashboard.shared import edits, library, selection
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.models.catalogue import select_models
from fundus_core.tasks.facts import Row, flattened, table_columns
from fundus_core.tasks.folder import rows_task
from fundus_core.text.doubts import SIMULATED
from fundus_core.text.predictions import score_text

# Each heading on the screen, and its column in the CSV file.
HEADINGS = {
    "No.": "number",
    "File": "file",
    "Label": "label",
    "Part": "part",
    "Eye": "eye",
    "Call": "call",
    "Mean score": "p_glaucoma",
    "Say glaucoma": "say_glaucoma",
    "Vertical C/D": "vcdr",
    "Thinnest rim": "thinnest_rim",
    "Note": "note",
}


def show_table(visitor: Visitor, folder: Folder, chosen: Item | None) -> None:
    """List the chosen photograph's folder, or all the uploads, while the sidebar's switch is on."""
    items = library.shelf_of(visitor, folder, chosen)
    if len(items) < 2 or not selection.is_on("table"):
        return
    models, usable = select_models("all"), [item for item in items if not item.problem]
    tasks = [
        rows_task(
            x.entry, x.upload, edits.orientation_of(visitor, x), edits.all_edits(visitor, x), models
        )
        for x in usable
    ]
    place = st.container(key="batch")
    doing = doing_with(models, f"Scoring {len(tasks):,} photographs")
    states = ask_all(tasks, doing, "table", early="finished")
    known = {x.id: s.result for x, s in zip(usable, states, strict=True) if s.finished and s.result}
    scheme = selection.one_of("scheme", SCHEMES, DEFAULT_SCHEME)
    rows = {
        f"{item.id}/{part}": _row(item, flattened(facts, scheme))
        for item in items
        for part, facts in enumerate(known.get(item.id, [{"error": item.problem}]), 1)
    }
    marked = None
    if chosen:
        part = min(visitor.parts.get(chosen.id, 1), len(known.get(chosen.id, [None])))
        marked = f"{chosen.id}/{part}"

    with place:
        order = show_sortable_table(
            "sort",
            {key: {x: row.get(name) for x, name in HEADINGS.items()} for key, row in rows.items()},
            {"Mean score": score_text, "Vertical C/D": "{:.2f}".format},
            marked=marked,
            on_open=_open,
            bars="Mean score",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            caution = f"The mean of {len(models)} models' scores is not a patient's risk."
            st.caption(f"{caution} Click a heading to sort, and a row to open that eye.")
            columns = ["number", "label", *table_columns(models), "note"]
            table = [{x: rows[key].get(x) for x in columns} | {"caution": caution} for key in order]
            csv_button(table, "Photographs", disabled=len(known) < len(usable))


def _open(key: str) -> None:
    item_id, _, part = key.rpartition("/")
    library.choose(item_id, int(part))


def _row(item: Item, facts: Row) -> Row:
    name = item.entry.path.name.encode(errors="replace").decode()
    return facts | {
        "number": int(item.label.split()[-1]),
        "file": name if item.is_upload or is_owner() else None,
        "label": item.entry.diagnosis,
        "note": facts.get("error")
        or facts.get("orientation_question")
        or facts.get("eye_question")
        or (SIMULATED if facts.get("simulated") else None),
    }
