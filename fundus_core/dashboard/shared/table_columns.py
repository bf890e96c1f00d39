"""How a folder's tables were read, and the form that assigns their columns. For the owner only."""

import streamlit as st

from fundus_core.dashboard.shared import library
from fundus_core.dashboard.shared.library import Folder
from fundus_core.datasets.headers import ROLES

_MOST_NOTES = 10
_TITLES = {"file": "File name", "side": "Right or left eye", "disc": "Disc mask", "cup": "Cup mask"}


def table_notes(folder: Folder) -> None:
    notes = folder.dataset.notes
    for note in notes[:_MOST_NOTES]:
        st.text(note, width="stretch")
    if len(notes) > _MOST_NOTES:
        st.caption(f"... and {len(notes) - _MOST_NOTES:,} more.")
    if folder.dataset.headers:
        form = st.expander("Assign the table's columns", key="assign", on_change="rerun")
        if form.open:
            with form:
                for role in ROLES:
                    _column_box(folder, role)


def _column_box(folder: Folder, role: str) -> None:
    chosen = folder.columns.get(role)
    key = f"column-{role}"

    def assign() -> None:
        # A column has one role, so it leaves the role that it had.
        header = st.session_state[key]
        kept = {r: h for r, h in folder.columns.items() if r != role and (h != header or not h)}
        library.assign_columns(folder, kept if header is None else kept | {role: header})

    st.session_state[key] = chosen
    st.selectbox(
        _TITLES.get(role, role.capitalize()),
        dict.fromkeys(["", *folder.dataset.headers, chosen or ""]),
        index=None,
        format_func=lambda header: header or "(no column)",
        placeholder="Automatic",
        key=key,
        on_change=assign,
    )
