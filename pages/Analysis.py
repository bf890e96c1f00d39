"""The Analysis page: a study's agreement, sanity checks and sectors."""

import streamlit as st

from fundus_core.dashboard.analysis import study_choice, study_figures
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.visitor import Visitor, greet
from fundus_core.study.files import Study
from fundus_core.study.outdated import outdated_warning


def analysis(visitor: Visitor, study: Study) -> None:
    if warning := outdated_warning(study):
        st.warning(warning, icon=":material/history:")
    with st.sidebar:
        view = study_choice.choose_view(study)
    view = study_choice.choose_scope(view)
    study_choice.describe(view)
    views = {
        "Agreement": lambda: study_figures.show_agreement(visitor, view),
        "Sanity checks": lambda: study_figures.show_checks(visitor, view),
        "Sectors": lambda: study_figures.show_places(visitor, view),
        "Thresholds": lambda: study_figures.show_thresholds(view),
    }
    tabs = st.tabs(list(views), key="figures", on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show()


start_page("Analysis")
visitor = greet()
with st.sidebar:
    study = study_choice.choose_study()
with errors_as_messages():
    analysis(visitor, study)
