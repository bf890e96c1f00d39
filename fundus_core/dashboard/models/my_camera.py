"""The Models page's "Check on my camera": the models' accuracy on a folder of the user's."""

import os
from pathlib import Path

import streamlit as st

from fundus_core.dashboard.models.accuracy import show_accuracy
from fundus_core.dashboard.shared import identity, library, selection
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.folder_scores import folder_scores
from fundus_core.dashboard.shared.gallery import folder_box
from fundus_core.dashboard.shared.page import errors_as_messages
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.datasets.entry import ACCURACY_FACTS
from fundus_core.metrics.evaluation import UNNAMED
from fundus_core.models.catalogue import catalogue, select_models
from fundus_core.models.model import Model
from fundus_core.tasks.evaluation import LeftOut, evaluation_of, unseen_labelled
from fundus_core.text.evaluation import left_out_reasons, left_out_summary


def show_check() -> None:
    """Measure the open folder. Only the owner sees its name and the names of its files."""
    folder = library.open_folder()
    may_name = is_owner() and not identity.is_hidden()
    if may_name:
        st.caption(
            "Models often do worse on a camera that they have not seen. Open a folder of your "
            "labelled photographs to measure them on it. Nothing leaves this computer."
        )
        with st.container(width=520):
            folder_box(folder)
    else:
        st.caption(
            "This measures the served folder. For yours, run the dashboard on your computer."
        )
    if not (folder.path and folder.items):
        return
    folder.dataset.require(ACCURACY_FACTS)
    entries, models = folder.dataset.entries, _choose_models()
    scores = folder_scores(folder, models, unseen_labelled, early=False)
    if not scores.finished:
        return
    if st.session_state.get("checked", (None,))[0] != (scores, models):
        outcomes = {e.path: x for e, x in zip(scores.entries, scores.outcomes, strict=True)}
        st.session_state["checked"] = (scores, models), evaluation_of(entries, outcomes, models)
    evaluation, left_out = st.session_state["checked"][1]
    st.text(left_out_summary(len(entries), left_out), width="stretch")
    if may_name:
        _name_files(left_out, folder.path)
    title = _readable(folder.path.name) if may_name else "The served folder"
    for number, dataset in enumerate(evaluation.datasets):
        with errors_as_messages():
            of_dataset = f", {dataset}" * (dataset != UNNAMED)
            show_accuracy(evaluation, dataset, title + of_dataset, f"own-{number}")


def _choose_models() -> list[Model]:
    """The models that vote, unless the user picks a Keras file of their own."""
    titles = {"all": "All the models that vote"}
    titles |= {name: model.title for name, model in catalogue().items() if not model.votes}
    if len(titles) == 1:
        return select_models("all")
    style = {"format_func": titles.get, "width": 340}
    name = selection.one(st.selectbox, "Models to check", titles, "checking", "all", **style)
    return select_models(catalogue().get(name, name))


def _name_files(left_out: list[LeftOut], folder: Path) -> None:
    reasons = left_out_reasons(left_out, lambda path: _readable(os.path.relpath(path, folder)))
    label = f"Refused files and copies ({len(reasons):,})"
    if reasons and (inside := selection.expander(label, "left-out")):
        with inside:
            with st.container(height=300 if len(reasons) > 10 else "content", border=False):
                st.text("\n".join(map(": ".join, reasons.items())), width="stretch")
            csv_button([{"File": file, "Why": why} for file, why in reasons.items()], "Left out")


def _readable(name: str) -> str:
    return name.encode(errors="replace").decode()
