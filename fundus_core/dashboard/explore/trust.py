"""Explore's statement of reliability."""

import streamlit as st

from fundus_core.dashboard.shared.downloads import save_result
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.result import Display
from fundus_core.text import reliability

_ICONS = {
    "supports": "check_circle",
    "doubt": "warning",
    "unknown": "more_horiz",
    "context": "info",
}


def show_reliability(evidence: Evidence, display: Display, whose: str | None) -> None:
    found = reliability.statements(evidence, display)
    with st.container(border=True, key="reliability"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(reliability.headline(found), anchor=False, help=reliability.CAVEAT)
            save_result(evidence, display, whose)
        cells = st.grid(4, min_column_width=200, gap="small")
        for each in found:
            with cells.container(gap=None):
                st.markdown(f":material/{_ICONS[each.bearing]}: **{each.topic}**")
                st.text(each.text)
