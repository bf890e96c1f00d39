"""What the rim is worth to the chosen model: the curve, the sectors and the smallest edit."""

import streamlit as st

from fundus_core.dashboard.shared import rim_edits, selection
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import file_name
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.figures import whatif_charts
from fundus_core.figures.saving import Caption
from fundus_core.models.catalogue import Model
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.rim_analysis import CURVE, analysis_task
from fundus_core.tasks.whatif import WhatIf
from fundus_core.text import whatif as words
from fundus_core.text.doubts import open_question
from fundus_core.text.predictions import FOOTNOTE


def show_analysis(eye: Eye, models: list[Model], result: WhatIf | None) -> None:
    """Analyse the eye as it was before the edit, while the expander is open."""
    if not (inside := selection.expander("What is this eye's rim worth to the score?", "worth")):
        return
    with inside:
        task = analysis_task(eye, models, rim_edits.selected_scheme())
        with st.container():
            (state,) = ask_all([task], "Scoring about thirty edits of the rim", "analysis")
        if not (analysis := state.result):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if state.finished:
                st.markdown(words.smallest_sentence(analysis))
            if analysis.smallest:
                thin = analysis.smallest.thin
                st.button("Show that edit", on_click=rim_edits.select_shares, args=(thin,))

        def caption(name: str, title: str, *notes: str) -> Caption | None:
            whose = f"{words.whose(models)}. Every edited picture is simulated."
            said = [*notes, whose, open_question(eye), FOOTNOTE]
            return Caption(file_name(eye, name), title, said) if state.finished else None

        curve_here, sectors_here = st.container(key="whatif-charts").columns(2, gap="medium")
        with curve_here:
            mine = (result.vcdr_after or 0, result.p_after) if result else None
            said = words.curve_sentence(analysis) if len(analysis.curve) == len(CURVE) else ""
            saved = caption("ratio-curve", "Score against cup-to-disc ratio", said)
            st.markdown(f"**Score against cup-to-disc ratio.** {said}")
            show_chart(whatif_charts.ratio_curve(analysis, mine), "ratio-curve", saved)
        with sectors_here:
            said = words.worth_sentence(analysis) if state.finished else ""
            saved = caption("sector-worth", "Each sector's worth", said, words.WORTH)
            st.markdown(f"**Each sector's worth.** {said}", help=words.WORTH)
            if analysis.sectors:
                show_chart(whatif_charts.sector_worth(analysis), "sector-worth", saved)
