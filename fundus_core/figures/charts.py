"""Plotly charts of sector scores and of the rim. Text takes the page's colour, light or dark."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from fundus_core.analysis.scores import Scores
from fundus_core.anatomy.measures import ANGLES, Rim
from fundus_core.anatomy.sectors import REGION_NAMES, REGIONS, Scheme, directions
from fundus_core.figures.colours import NEUTRAL, PAPER, SMOOTHED, translucent
from fundus_core.photos.photograph import Side

_OUTER = 1.36
LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}


def wheel(scores: Scores, side: Side, scheme: Scheme) -> go.Figure:
    """The smoothed scores on a disc that is oriented like the photograph, within a ring for B."""
    turn = directions(np.arange(0, 361, 4), side)
    areas = {"B": np.vstack([_OUTER * turn, 1.03 * turn[::-1]])}
    labels = {"B": np.array([0, 1.19])}
    for sector, (start, end) in scheme.spans.items():
        areas[sector] = np.vstack([[0, 0], directions(np.linspace(start, end, 24), side), [0, 0]])
        labels[sector] = 0.72 * directions(np.array([(start + end) / 2]), side)[0]

    shapes, notes = [], []
    for region, points in areas.items():
        share = scores.smoothed.regions[region]
        shapes.append(
            {
                "type": "scatter",
                "x": points[:, 0].round(3).tolist(),
                "y": points[:, 1].round(3).tolist(),
                "mode": "lines",
                "fill": "toself",
                "fillcolor": translucent(SMOOTHED, 0.04 + 0.72 * share**0.8),
                "line": {"color": NEUTRAL, "width": 0 if region == "B" else 1},
                "hoveron": "fills",
                "hoverinfo": "text",
                "text": f"{REGION_NAMES[region]}: {share:.0%} (chance {scores.chance[region]:.0%})",
            }
        )
        text = f"Outside <b>{share:.0%}</b>" if region == "B" else f"{region}<br><b>{share:.0%}</b>"
        x, y = labels[region]
        notes.append({"x": x, "y": y, "text": text, "showarrow": False, "font": {"size": 13}})
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return chart(
        shapes,
        height=280,
        annotations=notes,
        showlegend=False,
        xaxis={**axis, "range": [-_OUTER, _OUTER]},
        yaxis={**axis, "range": [_OUTER, -_OUTER], "scaleanchor": "x"},
    )


def score_bars(scores: Scores) -> go.Figure:
    names = ["Outside" if region == "B" else region for region in REGIONS]
    kinds = [("Smoothed", scores.smoothed, SMOOTHED), ("Paper's score", scores.paper, PAPER)]
    bars: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": f"{name} ({shares.pixels:,} pixel{'s' * (shares.pixels != 1)})",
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


def tsnit(rim: Rim, profile: np.ndarray | None) -> go.Figure:
    """Rim width and saliency round the disc: temporal, superior, nasal, inferior, temporal."""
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
        curves.append(
            {
                "type": "scatter",
                "name": "Saliency on the disc",
                "x": ((np.arange(len(profile)) + 0.5) * 360 / len(profile)).tolist(),
                "y": profile.round(4).tolist(),
                "yaxis": "y2",
                "mode": "lines",
                "fill": "tozeroy",
                "fillcolor": translucent(SMOOTHED, 0.15),
                "line": {"color": SMOOTHED},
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
            "rangemode": "tozero",
            "fixedrange": True,
        },
        yaxis2={"overlaying": "y", "range": [0, 1.05], "visible": False, "fixedrange": True},
    )


def chart(traces: list[dict[str, Any]], **layout: Any) -> go.Figure:
    margin = dict.fromkeys("lrtb", 4)
    return go.Figure(traces, {"margin": margin, "dragmode": False, **layout})
