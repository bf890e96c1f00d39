"""A table of all the uploads, or of the whole folder."""

from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import edits, library
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.tasks.evidence import voters
from fundus_core.tasks.facts import Row, flattened, table_columns
from fundus_core.tasks.prediction import Prediction
from fundus_core.worker.jobs import facts_job

_ROW_HEIGHT, _MOST_ROWS_IN_VIEW = 35, 6


def show_table(visitor: Visitor, folder: Folder, chosen: Item | None) -> None:
    """Of the shelf that the chosen photograph is on, while the sidebar's switch is on."""
    items = library.shelf_of(visitor, folder, chosen)
    if len(items) < 2 or not st.session_state.get("table"):
        return
    models, usable = voters(), [item for item in items if not item.problem]
    jobs = [
        facts_job(
            x.id,
            x.entry,
            x.upload,
            edits.orientation_of(visitor, x),
            edits.all_edits(visitor, x),
            models,
        )
        for x in usable
    ]
    place = st.container(key="batch")
    doing = doing_with(models, f"Scoring {len(jobs):,} photographs")
    states = ask_all(jobs, doing, "table", early="finished")
    known = {x.id: s.result for x, s in zip(usable, states, strict=True) if s.finished and s.result}
    owned = [(x, row) for x in items for row in known.get(x.id, [{"error": x.problem}])]
    rows = [_named(x) | row for x, row in owned]

    def open_row() -> None:
        for number, _ in st.session_state["batch_rows"]["selection"]["cells"]:
            item, row = owned[number]
            visitor.parts[item.id] = row.get("part") or 1
            library.choose(item.id)

    with place:
        st.dataframe(
            _columns(rows),
            height=_ROW_HEIGHT * (min(len(rows), _MOST_ROWS_IN_VIEW) + 1) + 3,
            hide_index=True,
            column_config={
                "Mean score": st.column_config.ProgressColumn(format="%.2f", color="blue"),
                "Note": st.column_config.TextColumn(width="large"),
            },
            key="batch_rows",
            on_select=open_row,
            selection_mode="single-cell",
            placeholder="",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"The mean of {len(models)} models' scores is not a patient's risk. Click a heading to "
                "sort, and a row to open that eye."
            )
            columns = ["number", "label", *table_columns(models)]
            table = [{key: row.get(key) for key in columns} for row in map(flattened, rows)]
            csv_button(table, "Photographs", disabled=len(known) < len(usable))


def _named(item: Item) -> Row:
    name = item.entry.path.name.encode(errors="replace").decode()
    return {
        "number": int(item.label.split()[-1]),
        "file": name if item.is_upload or is_owner() else None,
        "label": item.entry.diagnosis,
    }


def _columns(rows: list[Row]) -> dict[str, list[Any]]:
    """Those with nothing in them are left out."""

    def shown(row: Row) -> Row:
        votes, rim = row.get("models") and Prediction(row["models"]).calls, row.get("rim")
        return {
            "No.": row["number"],
            "File": row["file"],
            "Label": row["label"],
            "Part": row.get("part"),
            "Eye": row.get("eye"),
            "Call": row.get("call"),
            "Mean score": row.get("p_glaucoma"),
            "Say glaucoma": votes and votes["glaucoma"],
            "Vertical C/D": row.get("vcdr") and round(row["vcdr"], 2),
            "Thinnest rim": rim and min(rim, key=rim.get),
            "Note": row.get("error") or row.get("orientation_question") or row.get("eye_question"),
        }

    table = list(map(shown, rows))
    columns = {name: [row[name] for row in table] for name in table[0]}
    return {name: cells for name, cells in columns.items() if any(x is not None for x in cells)}
