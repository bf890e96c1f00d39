"""Who may see whose eye a photograph shows, and the words for it."""

import re

import streamlit as st

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.text.eyes import SIDE_WORDS

SWITCH = "hide"
_FIRST_COLUMNS = 18


def hide_switch() -> None:
    selection.switch(
        "Hide identities and diagnoses",
        SWITCH,
        help="For a projector. It also hides file names, dates and your table's other columns.",
    )


def is_hidden() -> bool:
    return selection.is_on(SWITCH)


def may_name(item: Item) -> bool:
    return not is_hidden() and (item.is_upload or is_owner())


def diagnosis_of(item: Item) -> str | None:
    return None if is_hidden() else item.entry.diagnosis


def patient_of(item: Item) -> str | None:
    """Give the table's name for the patient. A DICOM file's patient has only a running number."""
    return (item.entry.patient or item.alias) if may_name(item) else None


def visit_of(item: Item) -> str | None:
    entry = item.entry
    if not may_name(item):
        return None
    if entry.visit and entry.visit.isdigit():
        return f"visit {entry.visit}"
    return entry.visit or (entry.date.isoformat() if entry.date else None)


def file_of(item: Item) -> str | None:
    return item.entry.file_name if may_name(item) else None


def whose(item: Item, side: str | None) -> str | None:
    """Say whose eye it is and at which visit, if that is known and may be shown."""
    if not (patient := patient_of(item)):
        return None
    return ", ".join(
        filter(None, [f"Patient {patient}", SIDE_WORDS.get(side or ""), visit_of(item)])
    )


def show_columns(item: Item, key: str = "cells") -> None:
    """Show what the user's table says of a photograph. A long row opens on a click."""
    cells = [f"{header}: {_short(cell)}" for header, cell in item.entry.columns] * may_name(item)
    if not cells:
        return
    with st.container(key=f"own-{key}", gap="xsmall"):
        st.text("  ·  ".join(cells[:_FIRST_COLUMNS]), width="stretch")
        more = cells[_FIRST_COLUMNS:]
        if more and (inside := selection.expander(f"{len(more)} more from your table", key)):
            inside.text("  ·  ".join(more), width="stretch")


def _short(cell: str) -> str:
    """A number that a spreadsheet computed has more decimals than anyone reads."""
    return f"{float(cell):.4g}" if re.fullmatch(r"-?[0-9]{1,4}\.[0-9]{9,}", cell) else cell
