"""Plotly charts of how the score depends on the rim."""

from typing import Any

import plotly.graph_objects as go

from fundus_core.figures.colours import NEUTRAL, PAPER, SMOOTHED, translucent
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.metrics.calls import BORDERLINE
from fundus_core.tasks.rim_analysis import RimAnalysis

_ACROSS = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1}
_BAND = _ACROSS | {
    "y0": BORDERLINE[0],
    "y1": BORDERLINE[1],
    "fillcolor": translucent(NEUTRAL, 0.12),
    "line": {"width": 0},
    "layer": "below",
}
_SCORE = {
    "title": {"text": "Model score"},
    "range": [-0.04, 1.04],
    "tickvals": [0, BORDERLINE[0], 0.5, BORDERLINE[1], 1],
    "fixedrange": True,
}


def ratio_curve(analysis: RimAnalysis, edited: tuple[float, float] | None = None) -> go.Figure:
    """Plot the score against the cup-to-disc ratio. `edited` is the ratio and score of one edit."""

    def trace(name: str, points: list[tuple[float, float]], **style: Any) -> dict[str, Any]:
        x, y = [ratio for ratio, _ in points], [score for _, score in points]
        hover = "Ratio %{x:.2f}: score %{y:.2f}<extra></extra>"
        return {"type": "scatter", "name": name, "x": x, "y": y, "hovertemplate": hover, **style}

    def dot(name: str, point: tuple[float, float], colour: str, symbol: str) -> dict[str, Any]:
        marker = {"color": colour, "size": 13, "symbol": symbol}
        return trace(name, [point], mode="markers", marker=marker)

    even = [(trial.vcdr, trial.p_glaucoma) for trial in analysis.curve]
    unedited = (analysis.unedited.vcdr, analysis.unedited.p_glaucoma)
    return chart(
        [
            trace("Edited all round", even, mode="lines+markers", line={"color": SMOOTHED}),
            dot("Unedited", unedited, NEUTRAL, "circle"),
            *([dot("Your edit", edited, PAPER, "diamond")] if edited else []),
        ],
        height=300,
        legend=LEGEND,
        shapes=[_BAND],
        xaxis={
            "title": {"text": "Vertical cup-to-disc ratio"},
            "range": [0, 1],
            "fixedrange": True,
        },
        yaxis=_SCORE,
    )


def sector_worth(analysis: RimAnalysis) -> go.Figure:
    """Draw a bar for each sector, from its score when restored to its score when thinned."""
    names, sectors = list(analysis.sectors), analysis.sectors.values()
    restored, thinned = [x.p_restored for x in sectors], [x.p_thinned for x in sectors]
    bars = {
        "type": "bar",
        "x": names,
        "base": restored,
        "y": [sector.worth for sector in sectors],
        "width": 0.35,
        "marker": {"color": translucent(SMOOTHED, 0.4)},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    ends = [
        {
            "type": "scatter",
            "name": name,
            "x": names,
            "y": scores,
            "mode": "markers",
            "marker": {"color": colour, "size": 11, "symbol": symbol},
            "hovertemplate": f"%{{x}} {name.lower()}: %{{y:.2f}}<extra></extra>",
        }
        for name, scores, colour, symbol in (
            ("Thinned", thinned, PAPER, "triangle-up"),
            ("Restored", restored, SMOOTHED, "triangle-down"),
        )
    ]
    level = dict.fromkeys(("y0", "y1"), analysis.unedited.p_glaucoma)
    unedited = _ACROSS | level | {"type": "line", "line": {"color": NEUTRAL, "dash": "dot"}}
    return chart(
        [bars, *ends],
        height=300,
        legend=LEGEND,
        shapes=[_BAND, unedited],
        xaxis={"title": {"text": "Sector"}, "fixedrange": True},
        yaxis=_SCORE,
    )
