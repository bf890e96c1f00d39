"""The Models page: how good they are, where they came from, and how they do on your photographs."""

import streamlit as st

from fundus_core.dashboard.models import accuracy, cards, my_camera, statement
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem, start_page
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.models.catalogue import unusable_files

TABS = {
    "Accuracy": accuracy.show_saved,
    "Model cards": cards.show_card,
    "Controls": accuracy.show_controls,
    "Check on my camera": my_camera.show_check,
    statement.TITLE: statement.show_form,
}

start_page("Models")
greet()
with errors_as_messages():
    problems = st.container()
    label, inside = selection.tabs(TABS, "view")
    with problems:
        for problem in unusable_files().values() if label != statement.TITLE else ():
            show_problem(problem)
    with inside:
        TABS[label]()
