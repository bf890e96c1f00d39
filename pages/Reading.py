"""The Reading page: the clinician grades each eye before the models' answer is shown."""

import streamlit as st

from fundus_core.dashboard.reading.desk import show_desk
from fundus_core.dashboard.reading.summary import show_summary
from fundus_core.dashboard.shared import filters, library, records, samples, selection
from fundus_core.dashboard.shared.gallery import photograph_picker
from fundus_core.dashboard.shared.live import present
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.records.store import Key

_READER = Key("reader")


def choose_reader() -> str | None:
    """Ask who is reading. A browser keeps its own name, so two readers can work at once."""
    store = records.folder_store(visitor)
    name: str | None = visitor.records.get(_READER) or store.get(_READER)
    visitor.records.put(_READER, name)

    def rename(typed: str) -> None:
        with errors_as_messages():
            for each in (visitor.records, store):
                each.put(_READER, typed.strip() or None)

    initial, bound = selection.watch("reader", name or "", rename)
    st.text_input(
        "Reader",
        initial,
        max_chars=40,
        placeholder="Your name or initials",
        icon=":material/person:",
        label_visibility="collapsed",
        width=230,
        **bound,
    )
    return name


start_page("Reading")
visitor = greet()
folder = library.open_folder()
item = library.chosen_item(visitor, folder)
is_sample = bool(item and item.id in samples.SAMPLES)
items = list(samples.SAMPLES.values()) if is_sample else library.shelf_of(visitor, folder, item)
with st.container(), errors_as_messages():
    with st.container(horizontal=True, vertical_alignment="center"):
        reader = choose_reader()
        view = selection.one(
            st.segmented_control,
            "Show",
            ["Read", "Summary"],
            "desk",
            "Read",
            label_visibility="collapsed",
        )
        progress = st.container(width="stretch")
    if view == "Summary":
        show_summary(visitor, items, reader)
    elif not reader:
        st.info(
            "Enter your name to start. You grade each eye, and only then see the models' answer. "
            "The name keeps your readings apart from those of other readers."
        )
    else:
        listed = (
            items if is_sample or present(item).is_upload else filters.filtered(items, blind=True)
        )
        show_desk(visitor, listed, present(item), reader, progress)
with st.sidebar:
    photograph_picker(visitor, folder, item, blind=True)
