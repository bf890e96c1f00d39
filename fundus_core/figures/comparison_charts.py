"""Charts of the causal tests on one eye."""

import html
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures.colours import LINES, NEUTRAL, SMOOTHED, translucent
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.tasks.causal import Curves
from fundus_core.text.words import region_label

_FIXED = {"fixedrange": True}


def shapley_bars(values: Mapping[str, float]) -> go.Figure:
    bars = {
        "type": "bar",
        "x": list(map(region_label, REGIONS)),
        "y": [values[region] for region in REGIONS],
        "marker": {"color": [SMOOTHED if values[region] > 0 else NEUTRAL for region in REGIONS]},
        "hovertemplate": "%{x}: %{y:+.2f} logits<extra></extra>",
    }
    yaxis = _FIXED | {"title": {"text": "Added to the raw output, in logits"}}
    return chart([bars], height=320, xaxis=_FIXED, yaxis=yaxis)


def shapley_agreement(rhos: Mapping[str, tuple[float, float]]) -> go.Figure:
    names = [html.escape(title) for title in rhos]
    marks = {
        "Rho": {"size": 11, "color": SMOOTHED},
        "Area only": {"symbol": "x", "color": NEUTRAL},
    }
    traces = [
        {
            "x": [pair[n] for pair in rhos.values()],
            "y": names,
            "name": name,
            "mode": "markers",
            "marker": marker,
            "hovertemplate": "%{y}: %{x:.2f}",
        }
        for n, (name, marker) in enumerate(marks.items())
    ]
    yaxis = _FIXED | {"autorange": "reversed", "type": "category"}
    xaxis = _FIXED | {"range": [-1.05, 1.05]}
    return chart(traces, height=320, legend=LEGEND, xaxis=xaxis, yaxis=yaxis)


def curve_lines(curves: Mapping[str, Curves], at_random: Curves, kind: str) -> go.Figure:
    """Plot each map's curve. `kind` is "deletion" or "insertion". The band spans the random orders."""
    orders = getattr(at_random, kind)
    x = np.linspace(0, 1, orders.shape[1]).tolist()
    band: dict[str, Any] = {
        "x": x + x[::-1],
        "y": [*orders.min(axis=0), *orders.max(axis=0)[::-1]],
        "name": "Random orders",
        "mode": "lines",
        "fill": "toself",
        "fillcolor": translucent(NEUTRAL, 0.3),
        "line": {"width": 0},
        "hoverinfo": "skip",
    }
    styles = itertools.cycle(itertools.product(("solid", "dash", "dot"), LINES))
    lines = [
        {
            "x": x,
            "y": getattr(each, kind)[0].tolist(),
            "name": html.escape(title),
            "mode": "lines",
            "line": {"color": colour, "dash": dash},
            "hovertemplate": "%{x:.0%}: %{y:.2f}",
        }
        for (title, each), (dash, colour) in zip(curves.items(), styles, strict=False)
    ]
    across = f"Share {'deleted' if kind == 'deletion' else 'inserted'}, strongest first"
    return chart(
        [band, *lines],
        height=420,
        legend=LEGEND,
        xaxis=_FIXED | {"tickformat": ".0%", "title": {"text": across}},
        yaxis=_FIXED | {"title": {"text": "Raw output for the answer, in logits"}},
    )
