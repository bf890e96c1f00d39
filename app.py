"""The Explore page: one eye, one model, one method."""

import streamlit as st

from fundus_core.dashboard import controls, library, live, panels
from fundus_core.dashboard.correction import show_editor
from fundus_core.dashboard.gallery import photograph_picker
from fundus_core.dashboard.page import errors_as_messages, start_page
from fundus_core.dashboard.viewer import show_viewer
from fundus_core.dashboard.visitor import Item, Visitor, greet


def explore(visitor: Visitor, item: Item | None) -> None:
    pickers = st.container(horizontal=True, vertical_alignment="bottom")
    with pickers:
        choice = controls.choose_model_and_method()
    controls.describe(choice.method)
    summary, notices = st.container(key="summary"), st.container()
    pictures, findings = st.container(key="pictures").columns([5, 2], gap="medium")
    display = controls.choose_display()

    eye = None
    with summary, errors_as_messages():
        eye = live.live_eye(visitor, item)
    if item is None or eye is None:
        return
    with pickers:
        controls.choose_side(visitor, item, eye)
        correcting = st.toggle("Correct outlines", key="correcting")

    explanation, scores = None, None
    with summary, errors_as_messages():
        explanation = live.live_explanation(item, eye, choice)
        scores = explanation.scores(display.scheme, display.threshold) if explanation else None
        panels.show_summary(explanation, scores)
    with notices:
        panels.show_question(eye)
    with pictures:
        if correcting:
            show_editor(visitor, item, eye)
        else:
            show_viewer(item, eye, choice, explanation, display)
    if explanation:
        with pictures:
            panels.show_accuracy(explanation)
        with findings:
            panels.show_prediction(explanation)
            panels.show_wheel(explanation, scores, display)

    details = st.grid(2, min_column_width=380, gap="medium")
    with details.container():
        if explanation and scores:
            panels.show_bars(explanation, scores)
    with details.container():
        panels.show_measures(eye, explanation, display)


start_page("Explore")
visitor = greet()
folder = library.open_folder(visitor)
item = library.chosen_item(visitor, folder)
with errors_as_messages():
    explore(visitor, item)
with st.sidebar:
    photograph_picker(visitor, folder, item)
