"""The Models page's card of one model."""

import streamlit as st

from fundus_core.dashboard.shared import selection
from fundus_core.models.catalogue import DEFAULT_MODEL, catalogue
from fundus_core.text.cards import card_lines


def show_card() -> None:
    """Show where the chosen model came from, and its limits."""
    models = catalogue(controls=True)
    default = DEFAULT_MODEL if DEFAULT_MODEL in models else next(iter(models))
    style = {"format_func": lambda name: models[name].title, "width": 340}
    name = selection.one(st.selectbox, "Model", models, "card", default, **style)
    for heading, text in card_lines(models[name]).items():
        with st.container(horizontal=True, wrap=False):
            st.markdown(f"**{heading}**", width=110)
            st.text(text, width="stretch")
