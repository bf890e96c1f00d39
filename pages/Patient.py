"""The Patient page: both eyes of the chosen photograph's patient over time, or any two photographs."""

import streamlit as st

from fundus_core.dashboard.patient.view import show_patient
from fundus_core.dashboard.patient.visits import patient_of
from fundus_core.dashboard.shared import identity, library, selection
from fundus_core.dashboard.shared.gallery import photograph_picker
from fundus_core.dashboard.shared.live import present
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.viewer import photograph_name
from fundus_core.dashboard.shared.visitor import Item, greet
from fundus_core.photos.photograph import SIDE_NAMES


def show(item: Item) -> None:
    """A pinned photograph is compared with the chosen one. Without one, the whole patient is shown."""
    pinned = library.item_by_id(visitor, folder, selection.text("with") or "")
    shelf, person = library.shelf_of(visitor, folder, item), item.entry.person
    own = [x for x in shelf if x.entry.person == person] if person else [item]
    findings = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Stop comparing" if pinned else "Compare with any other photograph",
            icon=":material/compare:",
            on_click=lambda: selection.change(**{"with": None if pinned else item.id}),
        )
    with findings:
        if pinned is item:
            st.info(
                f"Now choose, in the sidebar, the photograph to compare with {photograph_name(item)}."
            )
        elif len(own) == 1 and not pinned:
            st.info(
                "No other photograph is known to be of this patient. A table's patient column, or "
                "DICOM files, bring them together. Or compare any two with the button below."
            )
        is_pair = pinned not in (None, item)
        items = [pinned, item] if pinned and is_pair else own
        if patient := patient_of(visitor, items, as_pair=is_pair):
            name = None if is_pair else identity.patient_of(item)
            unnamed = (
                " and ".join(map(photograph_name, items)) if len(own) == 1 or is_pair else None
            )
            side = item.entry.side and SIDE_NAMES[item.entry.side]
            show_patient(patient, name and f"Patient {name}", unnamed or "One patient", side)


start_page("Patient")
visitor = greet()
folder = library.open_folder()
chosen = library.chosen_item(visitor, folder)
with st.container(), errors_as_messages():
    show(present(chosen))
with st.sidebar:
    photograph_picker(visitor, folder, chosen)
