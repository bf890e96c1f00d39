"""The models' scores for a whole folder, as far as the worker has got."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.datasets.entry import Entry
from fundus_core.models.catalogue import Model
from fundus_core.tasks.prediction import Prediction
from fundus_core.worker.jobs import folder_jobs


@dataclass(frozen=True)
class FolderScores:
    """A prediction is None for a refused photograph. They are of the first entries, until finished."""

    entries: list[Entry]
    predictions: list[Prediction | None]

    @property
    def finished(self) -> bool:
        return len(self.predictions) == len(self.entries)


def folder_scores(
    folder: Folder,
    models: list[Model],
    choose: Callable[[list[Entry], list[Model]], list[Entry]],
    *,
    early: bool,
) -> FolderScores:
    """Of the entries that `choose` picks, which it does once for each load of the page."""
    question = (folder, models, choose)
    if st.session_state.get("folder_question") != question:
        entries = choose([item.entry for item in folder.items.values()], models)
        st.session_state["folder_jobs"] = entries, folder_jobs(entries, models)
        st.session_state["folder_question"] = question
    entries, jobs = st.session_state["folder_jobs"]
    doing = doing_with(models, f"Scoring {len(entries):,} photographs")
    predictions: list[Prediction | None] = []
    for state in ask_all(jobs, doing, "folder", early=early):
        if state.result is None:
            break
        predictions += state.result
    return FolderScores(entries, predictions)
