"""The photographs that a visitor can choose from, and which one is chosen."""

import functools
import hashlib
import os
import time
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import streamlit as st

from fundus_core.dashboard.shared.components import data_uri
from fundus_core.dashboard.shared.privacy import is_owner, served_folder
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.datasets.entry import Dataset, Entry
from fundus_core.datasets.headers import Assigned
from fundus_core.datasets.scan import scan
from fundus_core.errors import FundusError
from fundus_core.figures.scene import overview
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.photos.read import read_photograph

THUMBNAIL = 160
SAMPLE = Item("sample", "Sample", Entry(Path(str(resources.files("skimage") / "data/retina.jpg"))))
SAMPLE_CREDIT = "Sample: a healthy left eye, by Mikael Häggström (CC0)."
_URL_ROUND_TRIP_SECONDS = 1.5


@dataclass(frozen=True, eq=False)
class Folder:
    path: Path | None
    items: dict[str, Item]
    dataset: Dataset
    columns: Assigned


# The owner's choice of columns for each folder. It holds for every visitor, until the server stops.
_assigned: dict[Path | None, Assigned] = {}


def open_folder(visitor: Visitor) -> Folder:
    """The data folder, read once for each load of the page."""
    path = (visitor.folder if is_owner() else None) or served_folder()
    known: Folder | None = st.session_state.get("folder")
    columns = _assigned.get(path, {})
    if known is None or (known.path, known.columns) != (path, columns):
        dataset = scan(path, columns=columns) if path and os.path.isdir(path) else Dataset([])
        items = (Item(_id_of(e.path), str(n), e) for n, e in enumerate(dataset.entries, 1))
        known = Folder(path, {item.id: item for item in items}, dataset, columns)
        st.session_state["folder"] = known
    return known


def assign_columns(folder: Folder, columns: Assigned) -> None:
    _assigned[folder.path] = columns


def choose(item_id: str | None) -> None:
    st.session_state["chosen"] = item_id
    st.session_state["chosen_at"] = time.monotonic()


def chosen_item(visitor: Visitor, folder: Folder) -> Item | None:
    """None if the URL names a photograph that this visitor does not have."""
    # The URL decides, after a reload or Back. Just after a click it may still be the old one.
    if time.monotonic() - st.session_state.get("chosen_at", -1e9) > _URL_ROUND_TRIP_SECONDS:
        named = st.query_params.get("eye")
        if named and named != st.session_state.get("chosen"):
            st.session_state["chosen"] = named
            if (side := st.query_params.get("side")) in SIDE_NAMES:
                visitor.sides[named] = side
    item_id = st.session_state.get("chosen") or next(iter(folder.items), SAMPLE.id)
    st.session_state["chosen"] = item_id
    for name, value in {"eye": item_id, "side": visitor.sides.get(item_id)}.items():
        if value is None:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != value:
            st.query_params[name] = value
    return (
        visitor.uploads.get(item_id)
        or folder.items.get(item_id)
        or {SAMPLE.id: SAMPLE}.get(item_id)
    )


def shelf_of(visitor: Visitor, folder: Folder, item: Item | None) -> list[Item]:
    """All the uploads, or all of the folder: whichever it is among."""
    return list((visitor.uploads if item and item.is_upload else folder.items).values())


def thumbnail(item: Item) -> str | None:
    if item.is_upload:
        return item.thumbnail
    try:
        return _thumbnail_of(item.entry.path, item.entry.path.stat().st_mtime_ns)
    except (FundusError, OSError):
        return None


@functools.lru_cache(maxsize=2000)
def _thumbnail_of(path: Path, modified: int) -> str:
    return data_uri(overview(read_photograph(path, preview=THUMBNAIL).pixels, THUMBNAIL))


def _id_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
