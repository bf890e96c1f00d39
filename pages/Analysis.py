"""The Analysis page: a study's ranking of the methods, and its agreement, sanity checks and sectors."""

import streamlit as st

from fundus_core.dashboard.analysis import ranking, study_choice, study_figures
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.page import errors_as_messages, start_page
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.study.outdated import outdated_warning
from fundus_core.text.ranking import TITLE

TABS = {
    "Agreement": study_figures.show_agreement,
    "Sanity checks": study_figures.show_checks,
    "Sectors": study_figures.show_places,
    "Thresholds": study_figures.show_thresholds,
}

start_page("Analysis")
greet()
with st.sidebar:
    study = study_choice.choose_study()
with errors_as_messages():
    study_choice.require_named_study()
    notice = st.container()
    # The page opens on the ranking, unless the study has none.
    labels = [TITLE, *TABS] if study.known_answers.files else [*TABS, TITLE]
    label, inside = selection.tabs(labels, "figures")
    if warning := outdated_warning(study, of_ranking=label == TITLE):
        notice.warning(warning, icon=":material/history:")
    with inside:
        if label == TITLE:
            ranking.show_ranking(study)
        else:
            with st.sidebar:
                part = study_choice.choose_part(study)
            part = study_choice.choose_scope(part)
            study_choice.describe(part)
            TABS[label](part)
