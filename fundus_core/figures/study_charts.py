"""Charts of a study's estimates."""

import html
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures.colours import AGREEMENT, NEUTRAL, PAPER, SECTOR_COLOURS, SMOOTHED
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.text.findings import name_of

_REFERENCES = {"area_only": "area only", "other_eye": "other eye", "folds": "sister folds"}
_MARKS = {"fails": " ✕", "unclear": " ?", "too few eyes": " ?"}
_ROOMY = 12
_EXPECTED = {"TI": "first", "TS": "first", "T": "next", "NI": "late", "N": "late", "NS": "last"}


def has_small_print(table: pd.DataFrame) -> bool:
    """Whether a heatmap's cells have room for their references."""
    return table["column"].nunique() <= _ROOMY


def heatmap(table: pd.DataFrame, top: float = 1) -> go.Figure:
    """Its second trace is a point on each cell, in the table's order, which can be clicked."""
    (y, rows), (x, columns) = pd.factorize(table["row"]), pd.factorize(table["column"])
    values = np.full((len(rows), len(columns)), np.nan)
    values[y, x] = table["value"]
    is_roomy = has_small_print(table)
    cells = table.to_dict("records")
    labels = [_label(cell, is_roomy=is_roomy) for cell in cells]
    colours = {
        "type": "heatmap",
        "z": values,
        "zmin": -top,
        "zmax": top,
        "colorscale": AGREEMENT,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    ink = {"color": ["white" if abs(v) > 0.72 * top else "#14181f" for v in table["value"]]}
    points = {
        "type": "scatter",
        "x": x.tolist(),
        "y": y.tolist(),
        "mode": "markers+text",
        "marker": {"size": 34 if is_roomy else 20, "symbol": "square", "color": "rgba(0,0,0,0)"},
        "selected": {"marker": {"color": "rgba(255,79,225,0.5)"}},
        "unselected": {"textfont": {"color": "#14181f"}},
        "text": labels,
        "textfont": ink | {"size": 13 if is_roomy else 10},
        "hovertext": [_hover(cell) for cell in cells],
        "hoverinfo": "text",
    }
    axis = {"fixedrange": True, "showgrid": False, "zeroline": False, "automargin": True}
    return chart(
        [colours, points],
        height=110 + len(rows) * (44 if is_roomy else 28),
        xaxis=axis | _ticks(columns) | {"side": "top", "range": [-0.5, len(columns) - 0.5]},
        yaxis=axis | _ticks(rows) | {"range": [len(rows) - 0.5, -0.5]},
    )


def dots(table: pd.DataFrame) -> go.Figure:
    """Each row's share with its interval, beside its references."""
    rows = list(range(len(table)))
    reach = {"array": table["high"] - table["value"], "arrayminus": table["value"] - table["low"]}
    traces: list[dict[str, Any]] = [
        {
            "x": table["value"],
            "name": "Observed",
            "marker": {"size": 11, "color": SMOOTHED},
            "error_x": reach,
        },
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
        yaxis=_ticks(table["row"])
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


def _label(cell: dict[Any, Any], *, is_roomy: bool) -> str:
    if np.isnan(cell["value"]):
        return ""
    value = f"{cell['value']:z.2f}{_MARKS.get(cell.get('verdict', ''), '')}"
    keys = [key for key in _REFERENCES if np.isfinite(cell.get(key, np.nan))]
    references = " · ".join(f"{cell[key]:z.2f}".replace("0.", ".") for key in keys)
    return (
        f"<b>{value}</b><br><span style='font-size:10px'>{references}</span>" if is_roomy else value
    )


def _hover(cell: dict[Any, Any]) -> str:
    lines = [f"{_safe(cell['row'])} · {_safe(cell['column'])}"]
    if np.isnan(cell["value"]):
        return f"{lines[0]}: nothing to compare"
    has_interval = np.isfinite(cell.get("low", np.nan))
    spread = f" ({cell['low']:.2f} to {cell['high']:.2f})" if has_interval else ""
    eyes = f", {cell['eyes']} eyes" if "eyes" in cell else ""
    lines.append(f"<b>{cell['value']:.2f}</b>{spread}{eyes}")
    lines += [
        f"{title} {cell[key]:.2f}"
        for key, title in _REFERENCES.items()
        if np.isfinite(cell.get(key, np.nan))
    ]
    return "<br>".join([*lines, *filter(None, [cell.get("verdict")])])


def _ticks(keys: Any) -> dict[str, Any]:
    return {"tickvals": list(range(len(keys))), "ticktext": [_tick(key) for key in keys]}


def _tick(key: str) -> str:
    return f"{key}<br>expected {_EXPECTED[key]}" if key in _EXPECTED else _safe(key)


def _safe(key: str) -> str:
    return html.escape(name_of(key))
