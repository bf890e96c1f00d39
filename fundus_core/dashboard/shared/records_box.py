"""The sidebar's box that exports, imports and deletes records."""

import streamlit as st

from fundus_core.dashboard.shared import edits, library, records, selection
from fundus_core.dashboard.shared.downloads import download_button
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.privacy import has_secret
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.records.exchange import MOST_MEGABYTES, Merged, merge, read_records, records_file
from fundus_core.records.store import by_file, each_once
from fundus_core.text.records import counted

SWITCH = "records"


def say_if_not_saved(item: Item) -> None:
    if item.key or not has_secret():
        st.caption(
            ":material/warning: **What you record about this photograph is not saved to disk.** It "
            "is lost an hour after your last click, or when the dashboard stops. To keep it, export "
            "it under **Your records** in the sidebar."
        )


def records_box(visitor: Visitor, folder: Folder) -> None:
    if not (box := selection.expander("Your records", SWITCH)):
        return
    items = library.all_items(visitor, folder)
    found = records.records_of(visitor, items)
    distinct = each_once(found.values())
    turn = st.session_state.setdefault("records turn", 0)

    def take() -> None:
        st.session_state["records turn"] += 1
        files = st.session_state[f"records-{turn}"] or []
        st.session_state["records said"] = [_take(visitor, items, x.getvalue()) for x in files]

    def delete() -> None:
        st.session_state["records turn"] += 1
        st.session_state["records said"] = ["Deleted."]
        for item, own in found.items():
            records.store_of(visitor, item).delete(record.key for record in own)
        edits.start_afresh()

    with box:
        st.text(f"Of the photographs that are open: {counted(distinct)}")
        download_button(
            "Export", lambda: records_file(distinct), "fundus-records.json", disabled=not distinct
        )
        st.file_uploader(
            "Import a backup, or other readers' files",
            "json",
            accept_multiple_files=True,
            key=f"records-{turn}",
            on_change=take,
            max_upload_size=MOST_MEGABYTES,
        )
        for said in st.session_state.get("records said", []):
            st.text(said)
        is_sure = st.checkbox("I want to delete them for good", key=f"sure-{turn}")
        st.button("Delete", icon=":material/delete:", disabled=not is_sure, on_click=delete)


def _take(visitor: Visitor, items: list[Item], content: bytes) -> str:
    """Only the records of the open folder's photographs may reach the disk."""
    try:
        imported = read_records(content)
        of_folder = by_file(imported, (x.entry.path for x in items if not x.key))
        on_disk = each_once(of_folder.values())
        keys = {item.key for item in items if item.key}
        in_memory = [x for x in imported if x.key.photograph in keys]
        counts = merge(records.folder_store(visitor), on_disk), merge(visitor.records, in_memory)
    except FundusError as error:
        return str(error)
    others = len({x.key for x in imported} - {x.key for x in on_disk + in_memory})
    return Merged(*(a + b for a, b in zip(*counts, strict=True))).sentence + (
        f" Left out, because their photographs are not open: {others:,}." * bool(others)
    )
