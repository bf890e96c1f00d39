"""The Models page's measurements: the accuracy of the models, and of their controls."""

import hashlib

import streamlit as st

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.page import show_problem
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.figures import model_charts
from fundus_core.figures.saving import Caption
from fundus_core.metrics.evaluation import SUFFIX, UNNAMED, Evaluation, Row, accuracy_table
from fundus_core.models.catalogue import catalogue
from fundus_core.tasks.evaluation import saved_evaluations
from fundus_core.text import evaluation as text

_COLUMNS = {
    "sensitivity": ("Sensitivity", "The share of glaucoma eyes that score over 0.5."),
    "specificity": ("Specificity", "The share of normal eyes that score 0.5 or less."),
    "balanced_accuracy": ("Balanced accuracy", "The mean of sensitivity and specificity."),
    "auc": ("AUC", "The chance that a glaucoma eye scores above a normal one."),
    "interval": ("95% interval", "The AUC's interval, from 2,000 resamples of the patients."),
    "calibration_error": ("Calibration error", "How far scores are from the share with glaucoma."),
    "brier": ("Brier score", "The mean squared distance of a score from its label."),
}
_FIT = {"fit": ("Shuffled labels learned", "The share of its training labels that it gives.")}


def show_saved() -> None:
    """Show the saved measurements of the models, on the test set that the visitor chooses."""
    if chosen := _choose_test_set("set", controls=False):
        show_accuracy(*chosen, key="saved")


def show_controls() -> None:
    """Say what the controls are for, and show that they cannot tell glaucoma."""
    st.markdown(
        "**A control is a model that should know nothing about glaucoma.** If a method draws the "
        "same map for a control as for a trained model, that map does not show what the model "
        "learned. There are two kinds:\n"
        "- **Shuffled labels:** trained like the model of the same name, but with half of the "
        "diagnoses swapped.\n"
        "- **Untrained:** random weights, and no training at all."
    )
    if not (chosen := _choose_test_set("control-set", controls=True)):
        return
    evaluation, dataset, title = chosen
    models = catalogue(controls=True)
    rows = [
        row | {"best": False, "fit": models[row["model"]].card.get("fit")}
        for row in _rows(evaluation, dataset)
        if row["model"] in models
    ]
    st.text(text.controls_summary(rows), width="stretch")
    _show_table(rows, _FIT | _COLUMNS, title, "Controls", "controls")
    st.caption(text.FOLD)


def show_accuracy(evaluation: Evaluation, dataset: str, title: str, key: str) -> None:
    """Show the sentence, table and curves for one dataset, which downloads call by that title."""
    rows, voters = _rows(evaluation, dataset), evaluation.voters
    overall = "together" if len(voters) > 1 else evaluation.models[voters[0]].name
    row = next(row for row in rows if row["model"] == overall)
    summary = text.accuracy_summary(row, evaluation.of_dataset(dataset)[0], len(voters))
    st.text(f"{summary}\n{text.calls_summary(row)}", width="stretch")
    table, curves = st.container(key=f"accuracy-{key}").columns([3, 2], gap="medium")
    with table:
        _show_table(rows, _COLUMNS, title, "Accuracy", key)
        if len(voters) > 1:
            st.caption(text.TABLE_KEY)
    charts = {
        "roc": ("ROC curves", text.ROC_KEY, model_charts.roc_curves),
        "calibration": ("Calibration", text.CALIBRATION_KEY, model_charts.calibration_curves),
    }
    with curves:
        for name, (heading, note, draw) in charts.items():
            st.markdown(f"**{heading}.** {note}")
            caption = Caption(heading, f"{heading}: {title}", [summary, note])
            show_chart(draw(evaluation, dataset), f"{name}-{key}", caption)


def _choose_test_set(name: str, *, controls: bool) -> tuple[Evaluation, str, str] | None:
    """Offer every dataset of every saved evaluation. Gives the chosen one's, with its title."""
    saved, sets = saved_evaluations(controls=controls), {}
    for problem in saved.problems:
        show_problem(problem)
    for file, evaluation in saved.by_name.items():
        for dataset in evaluation.datasets:
            own = file.removesuffix(SUFFIX) + f", {dataset}" * (dataset != UNNAMED)
            title = f"Yours: {own}" if file else dataset
            sets[_address_of(file, dataset)] = (evaluation, dataset, title)
    if not sets:
        st.caption(
            "These models have no saved measurements. `fundus evaluate FOLDER --save "
            "NAME.evaluation.json` makes them. Put that file in the models' folder."
        )
        return None
    first = next(iter(sets))
    if len(sets) == 1:
        return sets[first]
    style = {"format_func": lambda address: sets[address][2], "width": 340}
    return sets[selection.one(st.selectbox, "Test set", sets, name, first, **style)]


def _address_of(file: str, dataset: str) -> str:
    """The name of a user's file stays out of the address."""
    return hashlib.sha256(repr((file, dataset)).encode()).hexdigest()[:8] if file else dataset


@st.cache_data(max_entries=50, show_spinner=False, hash_funcs={Evaluation: repr})
def _rows(evaluation: Evaluation, dataset: str) -> list[Row]:
    return accuracy_table(evaluation, dataset)


def _show_table(
    rows: list[Row], columns: dict[str, tuple[str, str]], test_set: str, name: str, key: str
) -> None:
    """Show the table, and offer the very same cells, in the same order, as CSV."""
    models = catalogue(controls=True)

    def cells(row: Row) -> Row:
        model = models.get(row["model"])
        title = model.title if model else text.summary_row_title(row["model"])
        row = row | {"interval": f"{row['auc_low']:.2f} to {row['auc_high']:.2f}"}
        return {"Model": title + " ★" * row["best"]} | {
            heading: round(row[column], 3) if isinstance(row[column], float) else row[column]
            for column, (heading, _) in columns.items()
        }

    shown = {row["model"]: cells(row) for row in rows}
    order = show_sortable_table(
        f"{key}-order",
        shown,
        {heading: "{:.3f}".format for x, (heading, _) in columns.items() if x != "interval"},
        hints=dict(columns.values()),
        totals=shown.keys() - models.keys(),
    )
    about = {"Test set": test_set, "Eyes": rows[0]["eyes"]}
    csv_button([shown[model] | about for model in order], name, key=f"csv-{key}")
