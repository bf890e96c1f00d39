"""An eye's measures over its visits, each against the band of its usual variation."""

import html
from typing import Any

import plotly.graph_objects as go

from fundus_core.figures.colours import NEUTRAL, SMOOTHED, STRONGEST, translucent
from fundus_core.figures.eye_charts import chart
from fundus_core.tasks.series import Series
from fundus_core.text.patients import TITLES, value_text

_WIDEST_RIM = 0.5


def top_of(series: Series, measure: str) -> float:
    """Give the top of a measure's axis. It is the same for every eye, so small changes look small."""
    values = [visit.measures.get(measure, 0) for visit in series.visits]
    return 1 if measure in ("score", "vcdr") else max(_WIDEST_RIM, *values)


def time_title(series: Series) -> str:
    return "Years" if series.is_dated else "Photograph"


def measure_chart(series: Series, measure: str) -> go.Figure:
    visits, top, band = series.visits, top_of(series, measure), series.band(measure)
    values = [visit.measures.get(measure) for visit in visits]
    is_beyond = [measure in series.beyond(visit) for visit in visits]
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": series.times,
        "y": values,
        "line": {"color": SMOOTHED},
        "marker": {
            "size": 9,
            "color": [STRONGEST if x else SMOOTHED for x in is_beyond],
            "symbol": ["diamond" if x else "circle" for x in is_beyond],
        },
        "text": [
            f"{html.escape(visit.title)}: {value_text(measure, value)}"
            for visit, value in zip(visits, values, strict=True)
        ],
        "hovertemplate": "%{text}<extra></extra>",
    }
    shade: dict[str, Any] = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    shade |= {"fillcolor": translucent(NEUTRAL, 0.25), "line": {"width": 0}}
    figure = chart(
        [line],
        height=190,
        title={"text": TITLES[measure], "font": {"size": 14}},
        shapes=[shade | {"y0": band[0], "y1": band[1]}] if band else [],
        xaxis={"title": {"text": time_title(series), "standoff": 4}, "fixedrange": True}
        | ({} if series.is_dated else {"dtick": 1}),
        yaxis={"range": [-0.04 * top, 1.04 * top], "fixedrange": True},
    )
    return figure.update_layout(margin_t=28)
