"""How a folder's tables were read, and the form that assigns their columns. For the owner only."""

import streamlit as st

from fundus_core.dashboard.shared import library, selection
from fundus_core.dashboard.shared.library import Folder
from fundus_core.datasets.headers import ROLES

_MOST_NOTES = 10
_TITLES = {"file": "File name", "side": "Right or left eye", "disc": "Disc mask", "cup": "Cup mask"}


def table_notes(folder: Folder) -> None:
    """Say how the folder's tables were read, and offer to assign their columns."""
    notes = folder.dataset.notes
    for note in notes[:_MOST_NOTES]:
        st.text(note, width="stretch")
    if len(notes) > _MOST_NOTES:
        st.caption(f"... and {len(notes) - _MOST_NOTES:,} more.")
    if folder.dataset.headers and (
        form := selection.expander("Assign the table's columns", "assign")
    ):
        with form:
            for role in ROLES:
                _column_box(folder, role)


def _column_box(folder: Folder, role: str) -> None:
    chosen = folder.columns.get(role)

    def assign(header: str | None) -> None:
        # A column has one role, so it leaves the role that it had.
        kept = {r: h for r, h in folder.columns.items() if r != role and (h != header or not h)}
        library.assign_columns(folder, kept if header is None else kept | {role: header})

    headers = tuple(dict.fromkeys(["", *folder.dataset.headers, chosen or ""]))
    initial, bound = selection.watch(f"column-{role}", chosen, assign, headers)
    st.selectbox(
        _TITLES.get(role, role.capitalize()),
        headers,
        index=None if initial is None else headers.index(initial),
        format_func=lambda header: header or "(no column)",
        placeholder="Automatic",
        **bound,
    )
