"""The sector wheel: a disc oriented like the photograph, within a ring for all that lies outside."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGION_NAMES, SCHEMES, Scheme, directions
from fundus_core.figures.colours import NEUTRAL, SMOOTHED, paled, signed_colour
from fundus_core.figures.eye_charts import chart
from fundus_core.figures.saving import INK
from fundus_core.metrics.locating import Location
from fundus_core.photos.photograph import Side
from fundus_core.tasks.result import Result, share_summary
from fundus_core.text.words import region_label

OUTER = 1.36
_LEAST_TOP = 3  # so that weak evidence stays pale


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


@dataclass(frozen=True)
class Wedge:
    """A region's colour, the lines under its name, and what is said on hovering.

    The colour is opaque, so that dark text reads on it in either theme.
    """

    fill: str
    lines: list[str]
    hint: str


def fill_of(share: float) -> str:
    return paled(SMOOTHED, 0.08 + 0.72 * share**0.8)


def share_wedges(results: list[Result]) -> dict[str, Wedge]:
    """Describe one result's shares, or the mean of several with their standard deviation."""
    wedges, several = {}, len(results) > 1
    for region, row in share_summary(results).items():
        share = row["mean"]
        extent = f", from {row['lowest']:.0%} to {row['highest']:.0%}" * several
        spread = [f"±{100 * row['standard_deviation']:.0f}"] if several else []
        hint = f"{share:.0%}{extent} (chance {row['chance']:.0%})"
        wedges[region] = Wedge(fill_of(share), [f"{share:.0%}", *spread], hint)
    return wedges


def evidence_wedges(location: Location) -> dict[str, Wedge]:
    """Describe the strength of the evidence on each sector's rim, and outside the disc."""
    top = max(*map(abs, location.strength.values()), _LEAST_TOP)
    return {
        region: Wedge(
            paled(signed_colour(value), 0.04 + 0.6 * abs(value) / top),
            [f"{value:+z.1f}"],
            f"{abs(value):.1f} {'for' if value > 0 else 'against'} glaucoma",
        )
        for region, value in location.strength.items()
    }


def wedges_of(result: Result) -> dict[str, Wedge]:
    """Describe one result's wheel. There is nothing to draw without a side, or for an empty map."""
    if result.location:
        return evidence_wedges(result.location)
    return share_wedges([result]) if result.scores else {}


def wheel(results: list[Result], side: Side) -> go.Figure:
    """Draw one result's shares, or the mean of several with their standard deviation."""
    height = 330 if len(results) > 1 else 280
    return wheel_chart(share_wedges(results), side, results[0].display.scheme, height)


def wheel_chart(wedges: dict[str, Wedge], side: Side, scheme: str, height: int = 280) -> go.Figure:
    shapes, notes = [], []
    for region, area in wheel_areas(side, SCHEMES[scheme]).items():
        wedge = wedges[region]
        shapes.append(
            {
                "type": "scatter",
                "x": area.outline[:, 0].round(3).tolist(),
                "y": area.outline[:, 1].round(3).tolist(),
                "mode": "lines",
                "fill": "toself",
                "fillcolor": wedge.fill,
                "line": {"color": NEUTRAL, "width": 0 if region == "B" else 1},
                "hoveron": "fills",
                "hoverinfo": "text",
                "text": f"{REGION_NAMES[region]}: {wedge.hint}",
            }
        )
        parts = [region_label(region), f"<b>{wedge.lines[0]}</b>", *wedge.lines[1:]]
        text, (x, y) = (" " if region == "B" else "<br>").join(parts), area.label
        font = {"size": 13, "color": INK}
        notes.append({"x": x, "y": y, "text": text, "showarrow": False, "font": font})
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    return chart(
        shapes,
        height=height,
        annotations=notes,
        showlegend=False,
        xaxis={**axis, "range": [-OUTER, OUTER]},
        yaxis={**axis, "range": [OUTER, -OUTER], "scaleanchor": "x"},
    )
