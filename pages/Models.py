"""The Models page: how good they are, where they came from, and how they do on your photographs."""

import streamlit as st

from fundus_core.dashboard.models import accuracy
from fundus_core.dashboard.shared import library
from fundus_core.dashboard.shared.gallery import folder_box
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.tasks.evaluation import saved_evaluations


def measured(*, controls: bool) -> None:
    evaluations = saved_evaluations(controls=controls)
    if not evaluations:
        st.caption(
            "These models have no saved measurements. `fundus evaluate FOLDER --save "
            "NAME.evaluation.json` makes them; put that file in the models' folder."
        )
    elif controls:
        accuracy.show_twins(evaluations[0])
    else:
        accuracy.show_accuracy(*accuracy.choose_dataset(evaluations), key="saved")


def my_camera() -> None:
    st.caption(
        "Models often do worse on a camera that they have not seen. Give a folder of your labelled "
        "photographs, and get the same table for them. Nothing leaves this computer."
        if is_owner()
        else "This measures the served folder. To use one of yours, run the dashboard on your computer."
    )
    folder = library.open_folder(visitor)
    if is_owner():
        with st.container(width=520):
            folder_box(visitor, folder)
    if folder.items:
        accuracy.check_folder(folder)


start_page("Models")
visitor = greet()
views = {
    "Accuracy": lambda: measured(controls=False),
    "Model cards": accuracy.show_card,
    "Controls": lambda: measured(controls=True),
    "Check on my camera": my_camera,
}
for tab, show in zip(
    st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True
):
    if tab.open:
        with tab, errors_as_messages():
            show()
