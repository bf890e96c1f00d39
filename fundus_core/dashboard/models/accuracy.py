"""The parts of the Models page."""

import pandas as pd
import streamlit as st

from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.folder_scores import folder_scores
from fundus_core.dashboard.shared.library import Folder
from fundus_core.datasets.entry import ACCURACY_FACTS
from fundus_core.figures import model_charts
from fundus_core.metrics.evaluation import Evaluation, Row, accuracy_table
from fundus_core.models.catalogue import DEFAULT_MODEL, catalogue
from fundus_core.tasks.evaluation import evaluation_of, unseen_labelled
from fundus_core.text import sentences
from fundus_core.text.cards import card_lines

_COLUMNS = {
    "sensitivity": ("Sensitivity", "The share of glaucoma eyes that score over 0.5."),
    "specificity": ("Specificity", "The share of normal eyes that do not."),
    "balanced_accuracy": (
        "Balanced acc.",
        "The mean of those two: the paper's headline figure.",
    ),
    "auc": ("AUC", "The chance that a glaucoma eye scores above a normal one."),
    "interval": ("95% interval", "Of the AUC, from 2,000 resamples of the patients."),
    "calibration_error": ("Calibration error", "How far scores are from the share with glaucoma."),
    "brier": ("Brier score", "The mean squared distance of a score from its label."),
}
_ROW_HEIGHT = 30


def choose_dataset(evaluations: list[Evaluation]) -> tuple[Evaluation, str]:
    owners = {name: one for one in reversed(evaluations) for name in reversed(one.datasets)}
    names = list(owners)[::-1]
    name = st.segmented_control(
        "Test set", names, default=names[0], key="set", required=True, bind="query-params"
    )
    return owners[name], name


def show_accuracy(evaluation: Evaluation, dataset: str, key: str) -> None:
    rows = _rows(evaluation, dataset)
    st.text(
        sentences.accuracy_summary(
            rows[-1], evaluation.of_dataset(dataset)[0], len(evaluation.models)
        )
    )
    st.text(sentences.calls_summary(rows[-1]))
    table, curves = st.container(key=f"accuracy-{key}").columns([3, 2], gap="medium")
    with table:
        _show_table(rows)
        st.caption(
            "★ marks the fold with the best balanced accuracy on this very set, so its figures "
            "flatter it. Together averages the models' scores."
        )
        csv_button(rows, "Accuracy", key=f"csv-{key}")
    with curves:
        st.markdown("**ROC curves.** Thin lines are folds, and thick ones their mean score.")
        show_chart(model_charts.roc_curves(evaluation, dataset), f"roc-{key}")
        st.markdown("**Calibration.** Above the diagonal, scores are too low for this set.")
        show_chart(model_charts.calibration_curves(evaluation, dataset), f"calibration-{key}")


def show_twins(evaluation: Evaluation) -> None:
    models, dataset = catalogue(controls=True), evaluation.datasets[0]
    rows = [
        row | {"best": False, "fit": models[row["model"]].card.get("fit")}
        for row in _rows(evaluation, dataset)
        if row["model"] in models
    ]
    st.text(
        "Each fold has a twin that learned from labels half of which were flipped, and each "
        f"architecture an untrained network. On the test eyes of {dataset} chance is 0.5. An AUC "
        "strays from it because features that tell glaucoma can be weighed either way by luck."
    )
    _show_table(rows, {"fit": ("Fit", "The share of its shuffled training labels that it gives.")})


def show_card() -> None:
    models = catalogue(controls=True)
    name = st.selectbox(
        "Model",
        models,
        list(models).index(DEFAULT_MODEL) if DEFAULT_MODEL in models else 0,
        format_func=lambda name: models[name].title,
        key="card",
        bind="query-params",
        width=340,
    )
    for heading, text in card_lines(models[name]).items():
        with st.container(horizontal=True, wrap=False):
            st.markdown(f"**{heading}**", width=140)
            st.text(text, width="stretch")


def check_folder(folder: Folder) -> None:
    folder.dataset.require(ACCURACY_FACTS)
    models = list(catalogue().values())
    scores = folder_scores(folder, models, unseen_labelled, early=False)
    if left_out := len(folder.items) - len(scores.entries):
        st.caption(f"Left out as unlabelled, suspect or trained on: {left_out:,}.")
    if not scores.finished:
        return
    if st.session_state.get("checked", (None,))[0] != scores:
        st.session_state["checked"] = (
            scores,
            evaluation_of(scores.entries, models, scores.predictions),
        )
    evaluation: Evaluation = st.session_state["checked"][1]
    for number, dataset in enumerate(evaluation.datasets):
        show_accuracy(evaluation, dataset, f"own-{number}")


@st.cache_data(max_entries=50, show_spinner=False, hash_funcs={Evaluation: repr})
def _rows(evaluation: Evaluation, dataset: str) -> list[Row]:
    return accuracy_table(evaluation, dataset)


def _show_table(rows: list[Row], more: dict[str, tuple[str, str]] | None = None) -> None:
    models, columns = catalogue(controls=True), (more or {}) | _COLUMNS
    table = pd.DataFrame(rows)
    table["interval"] = [f"{row['auc_low']:.2f} to {row['auc_high']:.2f}" for row in rows]
    is_summary = ~table["model"].isin(list(models))
    table["model"] = [
        (models[name].title if name in models else sentences.summary_row_title(name)) + " ★" * best
        for name, best in zip(table["model"], table["best"], strict=True)
    ]
    shaded = "background-color: rgba(138, 144, 160, 0.16); font-weight: bold"
    styled = table[["model", *columns]].style.format(precision=3, na_rep="")
    st.dataframe(
        styled.apply(lambda column: is_summary.map({True: shaded, False: ""})),
        hide_index=True,
        row_height=_ROW_HEIGHT,
        height="content",
        placeholder="",
        column_config={"model": st.column_config.Column("Model", width=230 if more else 155)}
        | {
            key: st.column_config.Column(title, help=text) for key, (title, text) in columns.items()
        },
    )
