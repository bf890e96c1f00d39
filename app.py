"""The Explore page: one eye, one model, one method."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.dashboard.explore import panels, table, whatif
from fundus_core.dashboard.explore.editor import show_editor
from fundus_core.dashboard.explore.prefetch import prefetch
from fundus_core.dashboard.explore.trust import show_reliability
from fundus_core.dashboard.shared import (
    controls,
    edits,
    identity,
    library,
    live,
    rim_edits,
    selection,
)
from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.gallery import photograph_picker
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.viewer import show_viewer
from fundus_core.dashboard.shared.visitor import Item, Visitor, greet
from fundus_core.dashboard.teaching.lists import bookmark_button
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.result import Result
from fundus_core.text.predictions import votes_sentence


def explore(visitor: Visitor, item: Item | None, choice: Choice, pickers: DeltaGenerator) -> None:
    """Draw the map and its findings, as far as they have been computed."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        whatif.whatif_switch()
        tools = st.container(horizontal=True, vertical_alignment="center", width="content")
        controls.describe(choice.method, choice.model)
    editing_rim = st.container()
    summary, notices = st.container(key="summary"), st.container()
    pictures, findings = st.container(key="pictures").columns([5, 2], gap="medium")
    display = controls.choose_display(choice=choice)

    eye = None
    with summary, errors_as_messages():
        eye = live.live_eye(visitor, item)
    with pickers:
        edits.choose_side_and_turn(visitor, item, eye)
    if item is None or eye is None:
        return
    with tools:
        editing = selection.switch("Edit outlines", "edit")
        bookmark_button(visitor, folder, item, eye.part or 1)
    with editing_rim:
        eye = whatif.show_whatif(visitor, item, eye, choice.model)

    trust, checking = st.container(), st.container()
    result, evidence = None, None
    with summary, errors_as_messages():
        (explanation,) = live.live_maps(eye, [choice], f"Computing {choice.method.title}")
        result = Result.of(explanation, display) if explanation else None
    with pictures:
        if editing:
            show_editor(visitor, item, eye)
        else:
            show_viewer(item, eye, choice, result, display)
        identity.show_columns(item)
    # The map comes first: the checks would take half of the worker's time.
    if result and result.explanation.is_final and not editing:
        evidence = Evidence(result.explanation, result.explanation.votes)
        with checking, errors_as_messages():
            evidence = live.live_evidence(result.explanation, display.scheme)
        result = replace(result, restoration=evidence.restoration)
    with summary:
        panels.show_summary(result)
    with notices:
        rim_edits.show_notice(item, eye)
        panels.show_question(eye)
    if result:
        with pictures:
            panels.show_accuracy(result)
        with findings:
            panels.show_prediction(result.explanation)
            agreement = st.container(key="agreement")
            panels.show_wheel(result)

    details = st.grid(3, min_column_width=330, gap="medium")
    with details.container():
        if result:
            panels.show_bars(result)
    with details.container():
        panels.show_measures(eye, result, display)
    if evidence:
        with details.container():
            if evidence.votes:
                if not evidence.explanation.votes:  # the ensemble's headline has them
                    agreement.markdown(votes_sentence(evidence.votes))
                panels.show_votes(evidence.votes, choice.model)
        with trust:
            show_reliability(evidence, display, identity.whose(item, eye.side))
        prefetch(visitor, folder, item, eye, choice)


start_page("Explore")
visitor = greet()
folder = library.open_folder()
item = library.chosen_item(visitor, folder)
choice = None
with st.container(), errors_as_messages():
    table.show_table(visitor, folder, item)
with errors_as_messages():
    with (pickers := st.container(horizontal=True, vertical_alignment="bottom", key="below-table")):
        choice = controls.choose_model_and_method(ensembles=True)
    explore(visitor, item, choice, pickers)
with st.sidebar:
    photograph_picker(
        visitor, folder, item, choice.model.explaining(None) if choice else None, with_table=True
    )
