"""The Compare page: one eye across methods, models, controls and causal references."""

from dataclasses import replace

import streamlit as st

from fundus_core.dashboard.compare import causal_tests, comparisons, paper_figure, sanity_checks
from fundus_core.dashboard.compare.grid import Subject
from fundus_core.dashboard.explore import panels
from fundus_core.dashboard.shared import controls, edits, library, live, rim_edits, selection
from fundus_core.dashboard.shared.gallery import photograph_picker
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.visitor import Item, Visitor, greet

VIEWS = {
    "Every method": comparisons.show_methods,
    "Every model": comparisons.show_models,
    "Sanity checks": sanity_checks.show_checks,
    "Causal tests": causal_tests.show_causal_tests,
    "Figure for a paper": paper_figure.show_figure,
}


def compare(visitor: Visitor, item: Item | None, choice: controls.Choice) -> None:
    """Draw the remaining pickers, and the comparison whose tab is open."""
    with pickers:
        score = controls.choose_score()
    with pickers, st.popover("Display", icon=":material/layers:"):
        display = controls.choose_display(score)
        per_area = selection.switch(
            "Divide by area when comparing maps",
            "per-area",
            help="Otherwise large regions rank high on every map, and so maps seem to agree.",
        )
    display = replace(display, per_area=per_area)
    eye = None
    with st.container(), errors_as_messages():
        if (eye := live.live_eye(visitor, item)) and item:
            eye = rim_edits.edited(visitor, eye)
            rim_edits.show_notice(item, eye, with_undo=True)
            panels.show_question(eye)
    with pickers:
        edits.choose_side_and_turn(visitor, item, eye)
    name, tab = selection.tabs(VIEWS, "compared")
    if item and eye:
        with tab, errors_as_messages():
            VIEWS[name](Subject(item, eye, choice, display, bool(choice.model.input.fit)))


start_page("Compare")
visitor = greet()
folder = library.open_folder()
item = library.chosen_item(visitor, folder)
choice = None
with errors_as_messages():
    with (pickers := st.container(horizontal=True, vertical_alignment="bottom")):
        choice = controls.choose_model_and_method()
    compare(visitor, item, choice)
with st.sidebar:
    photograph_picker(visitor, folder, item, choice.model if choice else None)
