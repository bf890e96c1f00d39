"""Charts and sentences that compare one eye's maps."""

import html
import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fundus_core.anatomy.sectors import REGIONS
from fundus_core.figures.colours import LINES, NEUTRAL, SMOOTHED, translucent
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.metrics.agreement import CLEAR_GAP
from fundus_core.metrics.ranks import Ranks, rho
from fundus_core.metrics.sector_scores import Scores
from fundus_core.tasks.causal import Curves
from fundus_core.text.sentences import listed, region_phrase

_FIXED = {"fixedrange": True}


def agreement_table(ranks: Mapping[str, Ranks | None]) -> pd.DataFrame:
    cells = [
        (a, b, *(rho(ranks[a], ranks[b]) if a != b else (np.nan, np.nan)))
        for a, b in itertools.product(ranks, repeat=2)
    ]
    return pd.DataFrame(cells, columns=["row", "column", "value", "area_only"])


def consensus_sentence(scores: list[Scores], plural: str) -> str:
    ((region, count),) = Counter(each.favoured for each in scores).most_common(1)
    if 2 * count > len(scores):
        return f"{count} of {len(scores)} {plural} favour {region_phrase(region)}."
    return f"The {len(scores)} {plural} point to different places: at most {count} favour the same region."


def agreement_sentence(table: pd.DataFrame) -> str:
    pairs = table.dropna()
    if pairs.empty:
        return ""
    return (
        f"Their mean rho is {pairs['value'].mean():.2f}, and area alone would give "
        f"{pairs['area_only'].mean():.2f}."
    )


def sanity_sentence(with_controls: Mapping[str, float], with_sister: float) -> str:
    """From the map's rho with each control's, by a phrase for that control."""
    known = {name: value for name, value in with_controls.items() if np.isfinite(value)}
    if not known:
        return "No control has a map with scores to compare."
    if np.isnan(with_sister):
        found = listed(f"{value:.2f} with {name}" for name, value in known.items())
        return f"This map's rho is {found}. The higher that is, the less the map owes to training."
    alike = [f"{name} ({x:.2f})" for name, x in known.items() if with_sister - x < CLEAR_GAP]
    reference = f"a sister fold's (rho {with_sister:.2f})"
    if alike:
        return f"A warning: this map agrees with {listed(alike)} about as well as with {reference}."
    found = listed(f"{name} ({value:.2f})" for name, value in known.items())
    return f"This map agrees better with {reference} than with {found}."


def shapley_sentence(values: Mapping[str, float], answer: str) -> str:
    best, total = max(values, key=values.__getitem__), sum(values.values())
    change = f"From a blank to this eye, the score for {answer} changes by {total:+.1f} logits."
    if values[best] <= 0:
        return f"{change} No region adds to it: a blank gets that answer more firmly."
    return f"{change} The most is added by {region_phrase(best)}: {values[best]:+.1f}."


def shapley_bars(values: Mapping[str, float]) -> go.Figure:
    bars = {
        "type": "bar",
        "x": ["Outside" if region == "B" else region for region in REGIONS],
        "y": [values[region] for region in REGIONS],
        "marker": {"color": [SMOOTHED if values[region] > 0 else NEUTRAL for region in REGIONS]},
        "hovertemplate": "%{x}: %{y:+.2f} logits<extra></extra>",
    }
    yaxis = _FIXED | {"title": {"text": "Added to the score, in logits"}}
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
    """`kind` is "deletion" or "insertion". The band spans the random orders."""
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
        yaxis=_FIXED | {"title": {"text": "Score for the answer, in logits"}},
    )


def curves_sentence(curves: Mapping[str, Curves], at_random: Curves) -> str:
    deletion, insertion = at_random.areas
    better = [
        title
        for title, each in curves.items()
        if each.areas[0, 0] < deletion.min() and each.areas[1, 0] > insertion.max()
    ]
    return f"Better than all {len(deletion)} random orders in both tests: {listed(better)}."
