"""The sector wheel: a disc oriented like the photograph, within a ring for all that lies outside."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGION_NAMES, REGIONS, Scheme, directions
from fundus_core.figures.colours import NEUTRAL, SMOOTHED, translucent
from fundus_core.figures.eye_charts import chart
from fundus_core.metrics.sector_scores import Scores
from fundus_core.photos.photograph import Side

OUTER = 1.36


@dataclass(frozen=True, eq=False)
class Area:
    """In disc radii, with y downwards."""

    outline: np.ndarray
    label: np.ndarray


def wheel_areas(side: Side, scheme: Scheme) -> dict[str, Area]:
    turn = directions(np.arange(0, 361, 4), side)
    areas = {"B": Area(np.vstack([OUTER * turn, 1.03 * turn[::-1]]), np.array([0, 1.19]))}
    for sector, (start, end) in scheme.spans.items():
        arc = directions(np.linspace(start, end, 25), side)
        areas[sector] = Area(np.vstack([[0, 0], arc, [0, 0]]), 0.72 * arc[12])
    return areas


def opacity_of(share: float) -> float:
    return float(0.04 + 0.72 * share**0.8)


def wheel(scores: list[Scores], side: Side, scheme: Scheme) -> go.Figure:
    """One map's smoothed scores, or the mean of several with their standard deviation."""
    shares = np.array([list(each.smoothed.regions.values()) for each in scores])
    shapes, notes = [], []
    for region, area in wheel_areas(side, scheme).items():
        column = shares[:, REGIONS.index(region)]
        share, several = column.mean(), len(column) > 1
        extent = f", from {column.min():.0%} to {column.max():.0%}" * several
        shapes.append(
            {
                "type": "scatter",
                "x": area.outline[:, 0].round(3).tolist(),
                "y": area.outline[:, 1].round(3).tolist(),
                "mode": "lines",
                "fill": "toself",
                "fillcolor": translucent(SMOOTHED, opacity_of(share)),
                "line": {"color": NEUTRAL, "width": 0 if region == "B" else 1},
                "hoveron": "fills",
                "hoverinfo": "text",
                "text": f"{REGION_NAMES[region]}: {share:.0%}{extent} "
                f"(chance {scores[0].chance[region]:.0%})",
            }
        )
        parts = ["Outside" if region == "B" else region, f"<b>{share:.0%}</b>"]
        parts += [f"±{100 * column.std(ddof=1):.0f}"] if several else []
        text, (x, y) = (" " if region == "B" else "<br>").join(parts), area.label
        notes.append({"x": x, "y": y, "text": text, "showarrow": False, "font": {"size": 13}})
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return chart(
        shapes,
        height=330 if len(scores) > 1 else 280,
        annotations=notes,
        showlegend=False,
        xaxis={**axis, "range": [-OUTER, OUTER]},
        yaxis={**axis, "range": [OUTER, -OUTER], "scaleanchor": "x"},
    )
