"""Plotly charts of sector scores and of the rim. Text takes the page's colour, light or dark."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from fundus_core.anatomy.measures import ANGLES, Rim
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures.colours import (
    FOR,
    NEUTRAL,
    PAPER,
    SMOOTHED,
    paled,
    signed_colour,
    translucent,
)
from fundus_core.metrics.sector_scores import SCORES, Scores
from fundus_core.text.words import region_label

LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}


def score_bars(scores: Scores) -> go.Figure:
    names = list(map(region_label, REGIONS))
    kinds = [
        (SCORES["smoothed"], scores.smoothed, SMOOTHED),
        (SCORES["paper"], scores.paper, PAPER),
    ]
    bars: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": f"{name}, {shares.pixels:,} pixel{'s' * (shares.pixels != 1)}",
            "x": names,
            "y": list(shares.regions.values()),
            "marker": {"color": colour},
            "hovertemplate": "%{x}: %{y:.1%}<extra></extra>",
        }
        for name, shares, colour in kinds
    ]
    chance = {
        "type": "scatter",
        "name": "Chance",
        "x": names,
        "y": list(scores.chance.values()),
        "mode": "markers",
        "marker": {"symbol": "line-ew", "size": 30, "line": {"width": 3, "color": NEUTRAL}},
        "hovertemplate": "%{x} by chance: %{y:.1%}<extra></extra>",
    }
    return chart(
        [*bars, chance],
        height=300,
        legend=LEGEND,
        xaxis={"fixedrange": True},
        yaxis={"tickformat": ".0%", "range": [0, 1.02], "fixedrange": True},
    )


def evidence_bars(logits: dict[str, float]) -> go.Figure:
    """Plot each region's part of the answer, upwards for glaucoma."""
    bars = {
        "type": "bar",
        "x": list(map(region_label, logits)),
        "y": list(logits.values()),
        "marker": {"color": [paled(signed_colour(x), 0.75) for x in logits.values()]},
        "hovertemplate": "%{x}: %{y:+.2f}<extra></extra>",
    }
    title = {"text": "Against (-) or for (+) glaucoma"}
    yaxis = {"title": title, "tickformat": "+.1f", "fixedrange": True}
    return chart([bars], height=300, xaxis={"fixedrange": True}, yaxis=yaxis)


def tsnit(rim: Rim, profile: np.ndarray | None, *, signed: bool = False) -> go.Figure:
    """Plot rim width and saliency round the disc: temporal, superior, nasal, inferior, temporal."""
    curves: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "name": "Rim width",
            "x": ANGLES[::3].tolist(),
            "y": rim.widths[::3].round(4).tolist(),
            "line": {"color": NEUTRAL, "width": 3},
            "hovertemplate": "%{x:.0f}°: %{y:.2f} disc diameters<extra></extra>",
        }
    ]
    if profile is not None:
        colour = FOR if signed else SMOOTHED
        curves.append(
            {
                "type": "scatter",
                "name": "Evidence for glaucoma" if signed else "Saliency on the disc",
                "x": ((np.arange(len(profile)) + 0.5) * 360 / len(profile)).tolist(),
                "y": profile.round(4).tolist(),
                "yaxis": "y2",
                "mode": "lines",
                "fill": "tozeroy",
                "fillcolor": translucent(colour, 0.15),
                "line": {"color": colour},
                "hovertemplate": "%{x:.0f}°: %{y:.0%} of the peak<extra></extra>",
            }
        )
    return chart(
        curves,
        height=300,
        legend=LEGEND,
        showlegend=True,
        xaxis={
            "tickvals": [0, 90, 180, 270, 360],
            "ticktext": list("TSNIT"),
            "range": [0, 360],
            "fixedrange": True,
        },
        yaxis={
            "title": {"text": "Rim, in disc diameters"},
            "range": [0, 1.15 * max(rim.widths.max(), 0.01)],
            "fixedrange": True,
        },
        yaxis2={"overlaying": "y", "range": [0, 1.15], "visible": False, "fixedrange": True},
    )


def chart(traces: list[dict[str, Any]], **layout: Any) -> go.Figure:
    margin = dict.fromkeys("lrtb", 4)
    return go.Figure(traces, {"margin": margin, "dragmode": False, **layout})
