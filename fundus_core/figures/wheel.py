"""The sector wheel: a disc oriented like the photograph, within a ring for all that lies outside."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from PIL import ImageColor

from fundus_core.anatomy.sectors import REGION_NAMES, SCHEMES, Scheme, directions
from fundus_core.figures.colours import NEUTRAL, SMOOTHED
from fundus_core.figures.eye_charts import chart
from fundus_core.figures.saving import INK
from fundus_core.photos.photograph import Side
from fundus_core.tasks.result import Result, share_summary
from fundus_core.text.words import region_label

OUTER = 1.36


@dataclass(frozen=True, eq=False)
class Area:
    """A region's outline and the place of its label, in disc radii, with y downwards."""

    outline: np.ndarray
    label: np.ndarray


def wheel_areas(side: Side, scheme: Scheme) -> dict[str, Area]:
    turn = directions(np.arange(0, 361, 4), side)
    areas = {"B": Area(np.vstack([OUTER * turn, turn[::-1]]), np.array([0, 1.19]))}
    for sector, (start, end) in scheme.spans.items():
        arc = directions(np.linspace(start, end, 25), side)
        areas[sector] = Area(np.vstack([[0, 0], arc, [0, 0]]), 0.72 * arc[12])
    return areas


def fill_of(share: float) -> str:
    """Give a region's colour. It is opaque, so that dark text reads on it in either theme."""
    strength = 0.08 + 0.72 * share**0.8
    mixed = (round(255 + strength * (value - 255)) for value in ImageColor.getrgb(SMOOTHED))
    return f"#{bytes(mixed).hex()}"


def wheel(results: list[Result], side: Side) -> go.Figure:
    """Draw one result's shares, or the mean of several with their standard deviation."""
    summary, several = share_summary(results), len(results) > 1
    shapes, notes = [], []
    for region, area in wheel_areas(side, SCHEMES[results[0].display.scheme]).items():
        share = (row := summary[region])["mean"]
        extent = f", from {row['lowest']:.0%} to {row['highest']:.0%}" * several
        shapes.append(
            {
                "type": "scatter",
                "x": area.outline[:, 0].round(3).tolist(),
                "y": area.outline[:, 1].round(3).tolist(),
                "mode": "lines",
                "fill": "toself",
                "fillcolor": fill_of(share),
                "line": {"color": NEUTRAL, "width": 0 if region == "B" else 1},
                "hoveron": "fills",
                "hoverinfo": "text",
                "text": f"{REGION_NAMES[region]}: {share:.0%}{extent} (chance {row['chance']:.0%})",
            }
        )
        parts = [region_label(region), f"<b>{share:.0%}</b>"]
        parts += [f"±{100 * row['standard_deviation']:.0f}"] if several else []
        text, (x, y) = (" " if region == "B" else "<br>").join(parts), area.label
        font = {"size": 13, "color": INK}
        notes.append({"x": x, "y": y, "text": text, "showarrow": False, "font": font})
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return chart(
        shapes,
        height=330 if several else 280,
        annotations=notes,
        showlegend=False,
        xaxis={**axis, "range": [-OUTER, OUTER]},
        yaxis={**axis, "range": [OUTER, -OUTER], "scaleanchor": "x"},
    )
