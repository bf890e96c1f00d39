"""The Explore page: one eye, one model, one method."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.dashboard import controls, library, live, panels
from fundus_core.dashboard.controls import Choice
from fundus_core.dashboard.correction import show_editor
from fundus_core.dashboard.foresight import look_ahead
from fundus_core.dashboard.gallery import photograph_picker
from fundus_core.dashboard.page import errors_as_messages, start_page
from fundus_core.dashboard.viewer import show_viewer
from fundus_core.dashboard.visitor import Item, Visitor, greet
from fundus_core.figures.words import votes_sentence


def explore(visitor: Visitor, item: Item | None, choice: Choice, pickers: DeltaGenerator) -> None:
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
            agreement = st.container(key="agreement")
            panels.show_wheel(explanation, scores, display)

    details = st.grid(3, min_column_width=330, gap="medium")
    with details.container():
        if explanation and scores:
            panels.show_bars(explanation, scores)
    with details.container():
        panels.show_measures(eye, explanation, display)
    # The map comes first: the votes would take half of the worker's time.
    if explanation and explanation.progress.step.done == 1 and not correcting:
        with details.container(), errors_as_messages():
            if votes := live.live_votes(item, eye):
                agreement.markdown(votes_sentence(votes))
                panels.show_votes(votes, choice.model)
        look_ahead(visitor, folder, item, eye, choice)


start_page("Explore")
visitor = greet()
folder = library.open_folder(visitor)
item = library.chosen_item(visitor, folder)
choice = None
with errors_as_messages():
    with (pickers := st.container(horizontal=True, vertical_alignment="bottom")):
        choice = controls.choose_model_and_method()
    explore(visitor, item, choice, pickers)
with st.sidebar:
    photograph_picker(visitor, folder, item, choice.model if choice else None)
