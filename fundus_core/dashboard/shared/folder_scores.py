"""The models' scores for a whole folder, as far as the worker has got."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from fundus_core.dashboard.shared import edits
from fundus_core.dashboard.shared.library import Folder
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.visitor import this_visitor
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.datasets.entry import Entry
from fundus_core.models.model import Model
from fundus_core.tasks.evaluation import Outcome
from fundus_core.tasks.folder import scores_tasks
from fundus_core.tasks.prediction import Prediction


@dataclass(frozen=True)
class FolderScores:
    """Until it has finished, the outcomes are of only the first entries."""

    entries: list[Entry]
    outcomes: list[Outcome]

    @property
    def predictions(self) -> list[Prediction | None]:
        return [outcome.prediction for outcome in self.outcomes]

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == len(self.entries)


def folder_scores(
    folder: Folder,
    models: list[Model],
    choose: Callable[[list[Entry], list[Model]], list[Entry]],
    *,
    early: bool,
) -> FolderScores:
    """Score the entries that `choose` picks, which it does once for each load of the page."""
    corrected = edits.corrected_entries(this_visitor(), list(folder.items.values()))
    question = (folder, corrected, models, choose)
    if st.session_state.get("folder_question") != question:
        entries = choose(corrected, models)
        st.session_state["folder_tasks"] = entries, scores_tasks(entries, models)
        st.session_state["folder_question"] = question
    entries, tasks = st.session_state["folder_tasks"]
    doing = doing_with(models, f"Scoring {len(entries):,} photographs")
    outcomes: list[Outcome] = []
    for state in ask_all(tasks, doing, "folder", early=early):
        if state.result is None:
            break
        outcomes += state.result
    return FolderScores(entries, outcomes)
