"""Charts of a study's estimates."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures.colours import NEUTRAL, PAPER, SECTOR_COLOURS, SMOOTHED
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.figures.heatmap import Cell, Heatmap, cell_colour
from fundus_core.text.findings import name_of

_REFERENCES = {"area_only": "area only", "other_eye": "other eye", "folds": "sister folds"}
_ROOMY = 12
_EXPECTED = {"TI": "first", "TS": "first", "T": "next", "NI": "late", "N": "late", "NS": "last"}


def has_small_print(table: pd.DataFrame) -> bool:
    """Whether a heatmap's cells have room for their references."""
    return table["column"].nunique() <= _ROOMY


def heatmap(table: pd.DataFrame, top: float = 1) -> Heatmap:
    """Lay out a table of row, column and value. A value of `top` gets the strongest colour."""
    rows, columns = table["row"].unique(), table["column"].unique()
    is_roomy = has_small_print(table)
    cells = {(x["row"], x["column"]): _cell(x, top, is_roomy) for x in table.to_dict("records")}
    return Heatmap(
        [Cell(name_of(x), f"expected {_EXPECTED[x]}" if x in _EXPECTED else "") for x in columns],
        [[Cell(name_of(y)), *(cells.get((y, x), Cell()) for x in columns)] for y in rows],
    )


def cell_key(cell: Mapping[Any, Any]) -> str:
    """Name a cell by its row and column, which stay the same when the filters change."""
    return f"{cell['row']}~{cell['column']}"


def cell_summary(cell: Mapping[Any, Any]) -> str:
    """Give a cell's value, interval, eyes, references and verdict in one line."""
    has_interval = np.isfinite(cell.get("low", np.nan))
    spread = f" (95% interval {cell['low']:z.2f} to {cell['high']:z.2f})" if has_interval else ""
    eyes = f" on {cell['eyes']} eye{'s' * (cell['eyes'] != 1)}" if "eyes" in cell else ""
    parts = [
        f"{name_of(cell['row'])} · {name_of(cell['column'])}: {cell['value']:z.2f}{spread}{eyes}",
        *(f"{title} {value:z.2f}" for title, value in _references(cell).items()),
        cell.get("verdict"),
    ]
    return "; ".join(filter(None, parts))


def observed_dots(table: pd.DataFrame) -> dict[str, Any]:
    """Give the trace of each row's value, with its interval from low to high."""
    reach = {"array": table["high"] - table["value"], "arrayminus": table["value"] - table["low"]}
    marker = {"size": 11, "color": SMOOTHED}
    return {"x": table["value"], "name": "Observed", "marker": marker, "error_x": reach}


def dots(table: pd.DataFrame) -> go.Figure:
    """Each row's share with its interval, beside its references."""
    rows = list(range(len(table)))
    traces: list[dict[str, Any]] = [
        observed_dots(table),
        {"x": table["area_only"], "name": "Area only", "marker": {"symbol": "x", "color": NEUTRAL}},
        {
            "x": table["other_eye"],
            "name": "Other eye",
            "marker": {"symbol": "diamond", "color": PAPER},
        },
    ]
    hover = {"hovertext": [_hover(cell) for cell in table.to_dict("records")], "hoverinfo": "text"}
    return chart(
        [trace | hover | {"y": rows, "mode": "markers"} for trace in traces],
        height=90 + 32 * len(table),
        legend=LEGEND,
        xaxis={"tickformat": ".0%", "rangemode": "tozero", "fixedrange": True},
        yaxis={"tickvals": rows, "ticktext": [html.escape(name_of(x)) for x in table["row"]]}
        | {"range": [len(table) - 0.5, -0.5], "fixedrange": True, "zeroline": False},
    )


def against_threshold(table: pd.DataFrame) -> go.Figure:
    """A line for each region, from a table of one method that has the column `threshold`."""
    traces = [
        {
            "x": (part := table[table["column"] == region])["threshold"],
            "y": part["value"],
            "error_y": {
                "array": part["high"] - part["value"],
                "arrayminus": part["value"] - part["low"],
                "thickness": 1,
            },
            "name": name_of(region),
            "line": {"color": colour, "dash": "dot" if region == "B" else "solid"},
            "hovertext": [_hover(cell) for cell in part.to_dict("records")],
            "hoverinfo": "text",
        }
        for region, colour in zip(REGIONS, SECTOR_COLOURS, strict=True)
    ]
    thresholds = list(table["threshold"].unique())
    first, beside = table[table["threshold"] == thresholds[0]], thresholds[0] - 0.08
    traces.append(
        {
            "x": [beside] * len(first),
            "y": first["area_only"],
            "mode": "markers",
            "marker": {"symbol": "x", "size": 9, "color": SECTOR_COLOURS},
            "text": [name_of(region) for region in first["column"]],
            "hovertemplate": "%{text}, area only: %{y:.2f}<extra></extra>",
            "showlegend": False,
        }
    )
    xaxis = {
        "title": {"text": "Threshold"},
        "tickvals": [beside, *thresholds],
        "ticktext": ["Area only", *map("{:.0%}".format, thresholds)],
    }
    yaxis = {"title": {"text": "Mean score"}, "rangemode": "tozero", "fixedrange": True}
    return chart(traces, height=360, legend=LEGEND, xaxis=xaxis | {"fixedrange": True}, yaxis=yaxis)


def _cell(cell: Mapping[Any, Any], top: float, is_roomy: bool) -> Cell:
    if np.isnan(cell["value"]):
        return Cell()
    mark = {"passes": "", "fails": " ✕"}.get(cell.get("verdict", "passes"), " ?")
    small = " · ".join(f"{x:z.2f}".replace("0.", ".") for x in _references(cell).values())
    fill = cell_colour(cell["value"] / top)
    text = f"{cell['value']:z.2f}{mark}"
    return Cell(text, small * is_roomy, cell_summary(cell), fill, cell_key(cell))


def _references(cell: Mapping[Any, Any]) -> dict[str, float]:
    return {
        title: cell[key] for key, title in _REFERENCES.items() if np.isfinite(cell.get(key, np.nan))
    }


def _hover(cell: Mapping[Any, Any]) -> str:
    return html.escape(cell_summary(cell)).replace("; ", "<br>")
