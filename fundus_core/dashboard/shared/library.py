"""The photographs that a visitor can choose from, and which one is chosen."""

import functools
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from fundus_core.dashboard.shared import edits, rim_edits, samples, selection
from fundus_core.dashboard.shared.components import data_uri
from fundus_core.dashboard.shared.page import errors_as_messages
from fundus_core.dashboard.shared.privacy import served_folder
from fundus_core.dashboard.shared.visitor import Item, Visitor, this_visitor, with_aliases
from fundus_core.datasets.entry import Dataset
from fundus_core.datasets.headers import Assigned
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError
from fundus_core.figures.scene import overview
from fundus_core.photos.read import read_photograph

THUMBNAIL = 160
# The part of the selection that means nothing in another folder.
OF_FOLDER = (
    "eye",
    "part",
    "side",
    "turn",
    "shelf",
    "page",
    "label",
    "split",
    "search",
    "column",
    "cells-wanted",
    "with",
    *rim_edits.NAMES.values(),
)


@dataclass(frozen=True, eq=False)
class Folder:
    path: Path | None
    items: dict[str, Item]
    dataset: Dataset
    columns: Assigned


# The owner's choice of columns for each folder. It holds for every visitor, until the server stops.
_assigned: dict[Path | None, Assigned] = {}


def open_folder() -> Folder:
    """Give the selected folder, or else the served one. It is read once for each load of the page."""
    path = selection.path("folder") or served_folder()
    known: Folder | None = st.session_state.get("scanned")
    columns = _assigned.get(path, {})
    if known is None or (known.path, known.columns) != (path, columns):
        dataset = scan(path, columns=columns) if path and os.path.isdir(path) else Dataset([])
        items = (Item(_id_of(e.path), str(n), e) for n, e in enumerate(dataset.entries, 1))
        known = Folder(path, with_aliases(items), dataset, columns)
        st.session_state["scanned"] = known
    return known


def assign_columns(folder: Folder, columns: Assigned) -> None:
    """State which column of the folder's table has which role."""
    _assigned[folder.path] = columns


def choose_folder(path: Path) -> None:
    """Select a folder, and have it read again."""
    st.session_state.pop("scanned", None)
    selection.change(folder=selection.token_for(path), **dict.fromkeys(OF_FOLDER))


def choose(item_id: str | None, part: int | None = None) -> None:
    """Select a photograph as the visitor left it, or with None the folder's first."""
    selection.change(**selection_of(item_id, part))


def selection_of(item_id: str | None, part: int | None = None) -> dict[str, object]:
    """Give the changes that select a photograph, and that turn the gallery to it."""
    remembered = edits.remembered(this_visitor(), item_id or "", part)
    return {"eye": item_id, "shelf": None, "page": None} | remembered


def chosen_item(visitor: Visitor, folder: Folder) -> Item | None:
    """Give the selected photograph, or None if this visitor does not have it."""
    item_id = selection.text("eye") or next(iter(folder.items or samples.SAMPLES))
    if item := item_by_id(visitor, folder, item_id):
        with errors_as_messages():
            edits.remember(visitor, item)
    return item


def item_by_id(visitor: Visitor, folder: Folder, item_id: str) -> Item | None:
    return visitor.uploads.get(item_id) or folder.items.get(item_id) or samples.SAMPLES.get(item_id)


def all_items(visitor: Visitor, folder: Folder) -> list[Item]:
    return [*folder.items.values(), *visitor.uploads.values(), *samples.SAMPLES.values()]


def shelf_of(visitor: Visitor, folder: Folder, item: Item | None) -> list[Item]:
    """Give all the uploads if the item is one, and otherwise all of the folder."""
    return list((visitor.uploads if item and item.is_upload else folder.items).values())


def thumbnail(item: Item) -> str | None:
    """Give a small picture as a data URI, or None if the file cannot be read."""
    if item.is_upload:
        return item.thumbnail
    try:
        if item.id in samples.SAMPLES and (disc := samples.thumbnail(item, THUMBNAIL)):
            return disc
        return _thumbnail_of(item.entry.path, item.entry.path.stat().st_mtime_ns)
    except FundusError, OSError:
        return None


@functools.lru_cache(maxsize=2000)
def _thumbnail_of(path: Path, modified: int) -> str:
    return data_uri(overview(read_photograph(path, preview=THUMBNAIL).pixels, THUMBNAIL))


def _id_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
