"""The Teaching page: bookmarked eyes as slides, with the photograph first and the answer on a key."""

import streamlit as st

from fundus_core.dashboard.shared import library, selection
from fundus_core.dashboard.shared.gallery import photograph_picker
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.dashboard.teaching import view
from fundus_core.dashboard.teaching.lists import Bookmark, teaching_lists


def show(lists: dict[str, list[Bookmark]]) -> None:
    """A list's name could be a patient's, so the address has only a token for it."""
    names = list(lists)
    name = next((x for x in names if selection.token_for(x) == selection.text("list")), names[0])
    initial, bound = selection.watch("list", name, lambda x: selection.keep(list=x), tuple(names))
    with bar:
        st.selectbox(
            "List", names, names.index(initial), label_visibility="collapsed", width=280, **bound
        )
    with st.container():
        if cases := view.teaching_cases(visitor, lists[name]):
            view.show_slides(name, cases)
            with bar:
                view.pdf_button(name, cases)
    if editor := selection.expander("Order and captions", "arrange"):
        with editor:
            view.show_editor(visitor, lists[name])


start_page("Teaching")
visitor = greet()
folder = library.open_folder()
item = library.chosen_item(visitor, folder)
with st.container(), errors_as_messages():
    bar = st.container(horizontal=True, vertical_alignment="center")
    if found := teaching_lists(visitor, folder):
        show(found)
    else:
        st.info(
            "There is no teaching list for these photographs yet. Open an eye on Explore, and press "
            "**Bookmark**. Here you can then present the list, and save it as slides."
        )
with st.sidebar:
    photograph_picker(visitor, folder, item, blind=True)
