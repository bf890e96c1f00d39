"""The Analysis page's figures, each with its sentence, its table and the eyes behind a cell."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fundus_core.dashboard.analysis.study_choice import View
from fundus_core.dashboard.shared import library
from fundus_core.dashboard.shared.components import camera_config
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import UnreadableFile
from fundus_core.figures import study_charts
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.bins import THRESHOLDS
from fundus_core.models.catalogue import catalogue
from fundus_core.photos.read import file_digest
from fundus_core.saliency.registry import METHODS
from fundus_core.text import findings
from fundus_core.text.findings import Finding, name_of

_LEVELS = ("Methods", "Folds", "Architectures", "All models")
_SMALL_PRINT = "In small print: area only · other eye"


def show_agreement(visitor: Visitor, view: View) -> None:
    models = view.cube().models.query("control == ''")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        level = st.segmented_control(
            "Between",
            _LEVELS,
            default=_LEVELS[0],
            required=True,
            key="between",
            bind="query-params",
        )
        if level == "Methods":
            finding = _computed(
                view, "of_methods", only=_pick("Model", ["Averaged", *models["model"]])
            )
        elif level == "Folds":
            family = _pick("Architecture", list(models["architecture"].unique()))
            finding = _computed(view, "of_folds", family=family, same_class=_same_class())
        else:
            figure = "of_architectures" if level == "Architectures" else "of_all_models"
            finding = _computed(view, figure, same_class=_same_class())
    is_roomy = study_charts.has_small_print(finding.estimates.table)
    references = _SMALL_PRINT if is_roomy else "Area only and other eye show on hovering"
    _show(visitor, view, finding, study_charts.heatmap, f"Spearman's rho. {references}.")


def show_checks(visitor: Visitor, view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = "model" if st.toggle("Each model", key="each", bind="query-params") else "architecture"
        same_class = _same_class()
    key = f"Rho with the control; high is bad. ✕ fails, ? not known. {_SMALL_PRINT} · sister folds."
    for control in findings.CONTROLS:
        finding = _computed(view, "of_check", control=control, by=by, same_class=same_class)
        _show(visitor, view, finding, study_charts.heatmap, key)


def show_places(visitor: Visitor, view: View) -> None:
    for figure in ("of_mean_scores", "of_first_places"):
        _show(visitor, view, _computed(view, figure), _share_heatmap, "In small print: area only.")
    _show(
        visitor,
        view,
        _computed(view, "of_thinnest_rim"),
        study_charts.dots,
        "Bars are 95% intervals.",
    )


def show_thresholds(view: View) -> None:
    method = _pick("Method", view.cube().methods)
    each = {
        t: _computed(replace(view, threshold=t), "of_mean_scores", method=method)
        for t in THRESHOLDS
    }
    st.text(
        "\n".join(f"At {threshold:.0%}: {finding.sentence}" for threshold, finding in each.items())
    )
    table = pd.concat(finding.estimates.table.assign(threshold=t) for t, finding in each.items())
    st.plotly_chart(
        study_charts.against_threshold(table),
        config=camera_config("Thresholds", format="svg"),
        height="content",
    )
    st.caption(
        f"{each[view.threshold].basis} Bars are 95% intervals. {each[view.threshold].caveats}"
    )
    csv_button(
        [row | {"threshold": t} for t, finding in each.items() for row in finding.rows()],
        "Thresholds",
    )


def _show(
    visitor: Visitor,
    view: View,
    finding: Finding,
    draw: Callable[[pd.DataFrame], go.Figure],
    key: str,
) -> None:
    table = finding.estimates.table
    st.subheader(finding.title.partition(",")[0], anchor=False)  # the rest can be a file's name
    st.text(finding.sentence)
    if not table["eyes"].any():
        st.caption("No eye has all the maps that this figure needs. Try fewer methods or filters.")
        return
    event = st.plotly_chart(
        draw(table),
        key=f"figure-{finding.title}-{len(table)}",
        on_select="rerun",
        selection_mode="points",
        config=camera_config(finding.title, format="svg"),
        height="content",
    )
    st.caption(
        f"{key} {finding.basis} Hover for a cell's 95% interval over eyes, and click for its eyes. "
        f"The camera saves an SVG.\n\n{finding.caveats}"
    )
    csv_button(finding.rows(), finding.title)
    for point in event["selection"]["points"][:1]:
        _show_eyes(visitor, view, finding, point["point_index"])


def _show_eyes(visitor: Visitor, view: View, finding: Finding, index: int) -> None:
    estimates, cell = finding.estimates, finding.estimates.table.iloc[index]
    eyes = (
        estimates.cube.eyes.assign(value=estimates.by_eye[:, index]).dropna().sort_values("value")
    )
    if not (is_owner() or view.study.folder == SHIPPED_STUDY):
        eyes["image"] = [f"Eye {number + 1}" for number in eyes.index]
    shown = eyes[["dataset", "image", "label", "value"]].rename(columns=str.capitalize)
    with st.container(border=True):
        st.text(
            f"The eyes behind {name_of(cell['row'])} · {name_of(cell['column'])}. Tick one to open it."
        )
        key = f"eyes-{finding.title}-{index}-{len(eyes)}"
        event = st.dataframe(
            shown.round(2),
            hide_index=True,
            height=250,
            key=key,
            on_select="rerun",
            selection_mode="single-row",
        )
        for row in event["selection"]["rows"]:
            whole = estimates.cube.eyes.loc[eyes.index[row]]
            if item := _at_hand(visitor, whole["image"], whole["photograph"]):
                if st.button("Open in Explore", icon=":material/visibility:", key=f"open-{key}"):
                    library.choose(item.id)
                    keys = [cell["row"], cell["column"]]
                    st.session_state.update(_choice_of(keys, estimates.cube.methods))
                    st.switch_page("app.py")
            else:
                st.caption("That photograph is not in the open folder. Open its folder on Explore.")
        csv_button(shown.to_dict("records"), "Eyes", key=f"csv-{key}")


def _at_hand(visitor: Visitor, name: str, digest: str) -> Item | None:
    for item in library.open_folder(visitor).items.values():
        with suppress(UnreadableFile):
            if item.entry.path.name == name and file_digest(item.entry.path) == digest:
                return item
    return None


def _choice_of(keys: list[str], methods: list[str]) -> dict[str, str]:
    method = next(key for key in (*keys, *methods, "gradcam") if key in METHODS)
    models = [
        model.name for model in catalogue().values() if {model.name, model.family} & set(keys)
    ]
    return {"method": method} | ({"model": models[0]} if models else {})


@st.cache_resource(max_entries=24, show_spinner=False)
def _computed(
    view: View, figure: str, only: str = "Averaged", method: str | None = None, **options: Any
) -> Finding:
    cube = view.cube()
    if method:
        cube = cube.complete(cube.is_trained).part(methods=[method])
    if only != "Averaged":
        cube = cube.part(models=np.asarray(cube.models["model"] == only))
    finding: Finding = getattr(findings, figure)(cube, **options)
    return finding


def _share_heatmap(table: pd.DataFrame) -> go.Figure:
    return study_charts.heatmap(table, top=table["value"].max())


def _pick(label: str, options: list[str]) -> str:
    return st.selectbox(label, options, format_func=name_of, key=f"of-{label.lower()}", width=220)


def _same_class() -> bool:
    return st.toggle(
        "Only pairs that predict the same class",
        key="same",
        bind="query-params",
        help="Each model explains its own prediction, so two maps can be about opposite answers.",
    )
