"""The eyes behind one cell of a study's figure, and the link that opens one of them in Explore."""

from contextlib import suppress
from typing import Any

import streamlit as st

from fundus_core.dashboard.analysis.study_downloads import ShownFigure
from fundus_core.dashboard.shared import identity, library, selection
from fundus_core.dashboard.shared.controls import setting_key
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.privacy import is_owner
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.errors import UnreadableFile
from fundus_core.figures.study_charts import cell_summary
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.models.catalogue import catalogue
from fundus_core.photos.read import file_digest
from fundus_core.saliency.registry import METHODS
from fundus_core.text.findings import name_of


def show_eyes(shown: ShownFigure, index: int) -> None:
    """List the eyes of the cell in that row of the figure's table, lowest value first."""
    estimates = shown.figure.estimates
    cell = estimates.table.iloc[index].to_dict()
    values = estimates.by_eye[:, index].astype(float).round(4)
    eyes = estimates.scores.eyes.assign(value=values).dropna().sort_values("value", kind="stable")
    may_name = (is_owner() and not identity.is_hidden()) or shown.part.study.folder == SHIPPED_STUDY
    places = dict(zip(eyes["number"].astype(str), eyes.index, strict=True))
    rows = {
        str(eye["number"]): {
            "Image": eye["image"] if may_name else f"Eye {eye['number']}",
            "Dataset": eye["dataset"],
            "Label": None if identity.is_hidden() else eye["label"],
            "Value": eye["value"],
        }
        for eye in eyes.to_dict("records")
    }
    with st.container(border=True, key="behind"):
        st.text(f"The eyes behind {cell_summary(cell)}. Choose one to open it in Explore.")
        chosen = selection.text("behind")
        order = show_sortable_table(
            "order",
            rows,
            {"Value": "{:z.2f}".format},
            marked=chosen,
            on_open=lambda key: selection.change(behind=key),
        )
        if chosen in places:
            _link_to_explore(shown, cell, places[chosen])
        columns = {"row": cell["row"], "column": cell["column"]} | shown.columns()
        csv_button([rows[key] | columns for key in order], "Eyes", label="Eyes as CSV")


def _link_to_explore(shown: ShownFigure, cell: dict[Any, Any], place: int) -> None:
    """Link to one of the eye's maps that the cell counts, scored as the figure is."""
    part, scores = shown.part, shown.figure.estimates.scores
    eye, names = scores.eyes.iloc[place], [cell["row"], cell["column"]]
    counted = scores.models[scores.is_trained & scores.counted[place]]
    in_cell = [counted[counted[["model", "architecture"]].eq(name).any(axis=1)] for name in names]
    candidates = next((x for x in in_cell if len(x)), counted)["model"]
    model = next((name for name in candidates if name in catalogue()), None)
    methods = [name for name in names if name in scores.methods] or scores.methods
    method = next((METHODS[name] for name in methods if name in METHODS), None)
    if (item := _in_open_folder(eye["image"], eye["photograph"])) is None:
        st.caption("That photograph is not in the open folder. Open its folder on Explore.")
    elif model is None or method is None:
        st.caption(f"Explore does not have this cell's {'method' if model else 'model'}.")
    else:
        family = method.family
        settings = part.study.about()["methods"].get(method.id, {})
        values: dict[str, object] = {
            "model": model,
            "method": method.id,
            "score": "smoothed" if part.measure == "smoothed" else "paper",
            "per-area": part.measure == "per-area",
            "threshold": round(100 * part.threshold),
            "scheme": part.scheme,
        }
        for option in family.options:
            used = settings.get(option.name)
            values[setting_key(family.name, option.name)] = None if used == option.default else used
        with st.container(horizontal=True, vertical_alignment="center"):
            values |= library.selection_of(item.id)
            selection.link("Explore", "Open in Explore", values, icon=":material/visibility:")
            st.text(f"It opens with {method.title} on {name_of(model)}.")


def _in_open_folder(name: str, digest: str) -> Item | None:
    for item in library.open_folder().items.values():
        with suppress(UnreadableFile):
            if item.entry.path.name == name and file_digest(item.entry.path) == digest:
                return item
    return None
