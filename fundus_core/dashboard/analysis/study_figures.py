"""The Analysis page's four tabs. Each figure has its sentence, its chart and its downloads."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from fundus_core.dashboard.analysis.cell_eyes import show_eyes
from fundus_core.dashboard.analysis.study_choice import StudyPart
from fundus_core.dashboard.analysis.study_downloads import ShownFigure
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.figures import study_charts
from fundus_core.metrics.bins import THRESHOLDS
from fundus_core.study.reading import rescored
from fundus_core.text import findings
from fundus_core.text.findings import StudyFigure, name_of

_LEVELS = ("Methods", "Folds", "Architectures", "All models")
_RHO = "Spearman's rho is 1 if two maps rank the seven regions alike, and -1 if in opposite order."
_BARS = "Bars are 95% intervals."


def show_agreement(part: StudyPart) -> None:
    """Show how far the methods, folds, architectures or models agree."""
    models = part.scores().models.query("control == ''")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        level = selection.one(st.segmented_control, "Between", _LEVELS, "between", _LEVELS[0])
        if level == "Methods":
            model = _pick("Model", ["Averaged", *models["model"]])
            shown = _figure(replace(part, models=(model,) * (model != "Averaged")), "methods")
        elif level == "Folds":
            architecture = _pick("Architecture", list(models["architecture"].unique()))
            shown = _figure(part, "folds", architecture=architecture, same_class=_same_class())
        else:
            kind = "architectures" if level == "Architectures" else "all_models"
            shown = _figure(part, kind, same_class=_same_class())
    is_roomy = study_charts.has_small_print(shown.figure.estimates.table)
    _show(shown, _RHO + " In small print: area only · other eye." * is_roomy)


def show_checks(part: StudyPart) -> None:
    """Show whether each method's maps differ from those of the two controls."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = "model" if selection.switch("Each model", "each") else "architecture"
        same_class = _same_class()
    legend = (
        f"Agreement with the control, where high is bad. {_RHO} ✕ fails, ? not known. "
        "In small print: area only · other eye · sister folds."
    )
    for control in findings.CONTROLS:
        shown = _figure(part, "check", control=control, by=by, same_class=same_class)
        _show(replace(shown, name=control), legend)


def show_places(part: StudyPart) -> None:
    """Show which sectors the maps favour, and whether that is the thinnest rim."""
    for kind in ("mean_scores", "first_places"):
        _show(_figure(part, kind), "In small print: area only.")
    _show(_figure(part, "thinnest_rim"), _BARS)


def show_thresholds(part: StudyPart) -> None:
    """Show one method's mean scores at every stored threshold."""
    method = _pick("Method", part.scores().methods)
    each = {}
    for threshold in THRESHOLDS:
        figure = _mean_score_at(part, method, threshold)
        each[threshold] = ShownFigure("mean_scores", replace(part, threshold=threshold), figure)
    st.text("\n".join(f"At {t:.0%}: {shown.figure.sentence}" for t, shown in each.items()))
    table = pd.concat(shown.figure.estimates.table.assign(threshold=t) for t, shown in each.items())
    chosen = each[part.threshold]
    chart = study_charts.against_threshold(table)
    show_chart(chart, "figure-thresholds", chosen.caption(_BARS, THRESHOLDS))
    st.caption(f"{chosen.figure.basis} {_BARS} {chosen.figure.caveats}")
    csv_button([row for shown in each.values() for row in shown.rows()], "Thresholds")


def _show(shown: ShownFigure, legend: str) -> None:
    figure, table = shown.figure, shown.figure.estimates.table
    st.subheader(figure.title.partition(",")[0], anchor=False)  # the rest can be a file's name
    st.text(figure.sentence)
    if not table["eyes"].any():
        if not len(figure.estimates.scores.eyes):
            st.caption(
                "No eye has all the maps that this figure needs. Try fewer methods or filters."
            )
        return
    cells = {
        f"{shown.name}~{study_charts.cell_key(cell)}": index
        for index, cell in enumerate(table.to_dict("records"))
        if cell["eyes"]
    }
    chosen, key = selection.one_of("cell", cells, ""), f"figure-{shown.name}"
    if shown.name == "thinnest_rim":
        show_chart(study_charts.dots(table), key, shown.caption(legend))
        titles = {name: name_of(table["row"][index]) for name, index in cells.items()}
        label = "Show the eyes behind"
        selection.one(st.selectbox, label, titles, "cell", None, format_func=titles.get, width=260)
    else:
        is_share = shown.name in ("mean_scores", "first_places")
        show_chart(
            study_charts.heatmap(table, top=table["value"].max() if is_share else 1),
            key,
            shown.caption(legend),
            chosen=chosen.partition("~")[2],
            on_choose=lambda cell: selection.change(cell=f"{shown.name}~{cell}", behind=None),
        )
        legend += " Click a cell for its 95% interval, its references and its eyes."
    if chosen:
        show_eyes(shown, cells[chosen])
    st.caption(f"{legend} {figure.basis}\n\n{figure.caveats}")
    csv_button(shown.rows(), figure.title, f"csv-{shown.name}")


def _figure(part: StudyPart, kind: str, **options: Any) -> ShownFigure:
    return ShownFigure(
        kind, part, _computed(part, kind, **options), options.get("same_class", False)
    )


@st.cache_resource(max_entries=24, show_spinner=False)
def _computed(part: StudyPart, kind: str, **options: Any) -> StudyFigure:
    """Make the figure of `findings.of_<kind>`."""
    figure: StudyFigure = getattr(findings, f"of_{kind}")(part.scores(), **options)
    return figure


@st.cache_resource(max_entries=36, show_spinner="Reading the study")
def _mean_score_at(part: StudyPart, method: str, threshold: float) -> StudyFigure:
    """Make one method's figure, on the eyes that have all of the part's methods."""
    scores = part.scores()
    scores = scores.complete(scores.is_trained).part(methods=[method])
    if threshold != part.threshold:
        scores = rescored(part.study, scores, part.measure, part.scheme, threshold)
    return replace(findings.of_mean_scores(scores), title=f"Mean score of {name_of(method)}")


def _pick(label: str, options: list[str]) -> str:
    name = f"of-{label.lower()}"
    return selection.one(
        st.selectbox, label, options, name, options[0], format_func=name_of, width=220
    )


def _same_class() -> bool:
    return selection.switch(
        "Only pairs that predict the same class",
        "same",
        help="Each model explains its own prediction, so two maps can be about opposite answers.",
    )
