"""Photographs that a visitor drops on the page."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import data_uri
from fundus_core.dashboard.shared.library import THUMBNAIL, choose, selection_of
from fundus_core.dashboard.shared.sessions import this_run
from fundus_core.dashboard.shared.visitor import Item, Visitor, uploaded_bytes, with_aliases
from fundus_core.datasets import dicom_visits
from fundus_core.errors import FundusError
from fundus_core.figures.scene import overview
from fundus_core.records.store import key_of
from fundus_core.tasks.reading import open_case
from fundus_core.text.records import counted

MOST_GIGABYTES = 2


def upload_box(visitor: Visitor) -> None:
    """Draw the box that takes uploads. The first one that can be read is selected."""
    with st.container(key="uploader"):
        st.file_uploader(
            "Drop fundus photographs here",
            accept_multiple_files=True,
            key="files",
            on_change=_take,
            args=(visitor,),
            help="JPEG, PNG, TIFF, BMP, WebP or DICOM; whole or cropped. "
            "They stay in memory, for this browser only, until an hour after your last click.",
        )


def forget_button(visitor: Visitor) -> None:
    """Draw the button that frees the visitor's uploads, after which their tabs load again."""

    def forget() -> None:
        if selection.text("eye") in visitor.uploads:
            choose(None)
            selection.change(table=None)
            selection.follow_address()
        visitor.forget_uploads()
        st.stop()

    if recorded := visitor.records_about(visitor.uploads.values()):
        st.caption(
            f"Unless you export them, these are forgotten with the uploads: {counted(recorded)}"
        )
    st.button("Forget my uploads", icon=":material/delete:", type="tertiary", on_click=forget)


def _take(visitor: Visitor) -> None:
    """Move new files from Streamlit's store, which has no expiry, to the visitor's."""
    room = MOST_GIGABYTES * 10**9 - uploaded_bytes()
    change, opening = selection.changer(), selection_of(None)
    items: list[Item] = []
    for file in st.session_state["files"] or []:
        if not isinstance(file, UploadedFile):  # taken before
            continue
        label = f"Upload {len(visitor.uploads) + len(items) + 1}"
        content = file.getvalue()
        entry = dicom_visits.of_upload(Path(file.name), content)
        item = Item(secrets.token_urlsafe(12), label, entry, content, key=key_of(content))
        if (room := room - file.size) < 0:
            problem = f"The server holds its limit of {MOST_GIGABYTES} GB of uploads. Forget some."
            item = replace(item, upload=b"", problem=problem)
        items.append(item)
        _release(file.file_id)
    with ThreadPoolExecutor(2) as pool:
        items = list(pool.map(_checked, items))
    visitor.uploads = with_aliases([*visitor.uploads.values(), *items])
    if items:
        first = next((item for item in items if not item.problem), items[0])
        change(**opening | {"eye": first.id} | ({"table": True} if len(items) > 1 else {}))


def _checked(item: Item) -> Item:
    if item.problem:
        return item
    try:
        pixels = open_case(item.entry, item.upload).photograph.pixels
    except FundusError as error:
        return replace(item, upload=b"", problem=str(error))
    return replace(item, thumbnail=data_uri(overview(pixels, THUMBNAIL)))


def _release(file_id: str) -> None:
    run = this_run()
    run.uploaded_file_mgr.remove_file(run.session_id, file_id)  # type: ignore[attr-defined]
