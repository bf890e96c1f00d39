"""The ranking of the methods as a table of coloured cells, and one test's results as a chart."""

import html
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fundus_core.figures.colours import NEUTRAL
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.figures.heatmap import Cell, Heatmap, cell_colour
from fundus_core.figures.study_charts import observed_dots
from fundus_core.metrics.known_answers import RIM, SCORES
from fundus_core.study.ranking import Ranking
from fundus_core.text.ranking import TESTS, KnownTest, check_counts, method_title, pooled
from fundus_core.text.standings import VERDICTS

_PLAIN = cell_colour(0)


def ranking_table(rankings: Mapping[str, Ranking], score: str) -> Heatmap:
    """Lay out the ranking by one score, with the points by every score side by side."""
    ranking = rankings[score]
    cells = {(x["test"], x["method"]): x for x in pooled(ranking).to_dict("records")}
    tests = [test for test in TESTS if any(key[0] == test for key in cells)]
    points = [x.scores.overall.set_index("method").to_dict("index") for x in rankings.values()]
    others = sorted(
        {method for _, method in cells} - {*ranking.standings}, key=lambda x: (x == RIM, x)
    )
    rows = []
    for method in [*ranking.standings, *others]:
        standing = ranking.standings.get(method)
        rows.append(
            [
                Cell(f"{standing.place}. {method_title(method)}", VERDICTS[standing.verdict])
                if standing
                else Cell(method_title(method)),
                *(_points(each.get(method)) for each in points),
                *(_result(cells.get((test, method)), TESTS[test]) for test in tests),
                Cell() if method == RIM else _checks(ranking, method),
            ]
        )
    columns = [
        *(Cell(f"Points by {SCORES[name].lower()}") for name in rankings),
        *(Cell(TESTS[x].title, TESTS[x].measure, TESTS[x].question) for x in tests),
        Cell("Sanity checks passed"),
    ]
    return Heatmap(columns, rows)


def result_dots(cells: pd.DataFrame, test: KnownTest) -> go.Figure:
    """Plot each method's value with its interval, beside its chance level."""
    names = [
        html.escape(method_title(x["method"]))
        + " (not ranked)" * (not x["ranked"] and x["method"] != RIM)
        for x in cells.to_dict("records")
    ]
    traces: list[dict[str, Any]] = [
        observed_dots(cells),
        {"x": cells["chance"], "name": "Chance", "marker": {"symbol": "x", "color": NEUTRAL}},
    ]
    hover = {
        "hovertext": [_summary(x, test) for x in cells.to_dict("records")],
        "hoverinfo": "text",
    }
    return chart(
        [trace | hover | {"y": names, "mode": "markers"} for trace in traces],
        height=110 + 30 * len(cells),
        legend=LEGEND,
        xaxis={"tickformat": ".0%" if test.is_share else ".1f", "fixedrange": True},
        yaxis={"autorange": "reversed", "type": "category", "fixedrange": True},
    )


def _points(overall: Mapping[Any, Any] | None) -> Cell:
    if not overall:
        return Cell()
    spread = f"{100 * overall['low']:z.0f} to {100 * overall['high']:z.0f}"
    fill = cell_colour(overall["lead"])
    return Cell(f"{100 * overall['lead']:z.0f}", spread, f"95% interval: {spread}", fill)


def _result(cell: Mapping[Any, Any] | None, test: KnownTest) -> Cell:
    if not cell or np.isnan(cell["lead"]):
        return Cell()
    counts = cell["ranked"] or cell["method"] == RIM
    small = f"chance {test.number(cell['chance'])}" if counts else "not ranked"
    fill = cell_colour(cell["lead"]) if counts and cell["lead_low"] > 0 else _PLAIN
    return Cell(test.number(cell["value"]), small, _summary(cell, test), fill)


def _checks(ranking: Ranking, method: str) -> Cell:
    if not (counts := check_counts(ranking, method)):
        return Cell("none", "were run", "The tab Sanity checks says what is missing.", _PLAIN)
    small = ", ".join(
        f"{counts[x]} {x.removesuffix('s')}" for x in ("fails", "unclear") if counts[x]
    )
    hint = "One check for each architecture and control. See the tab Sanity checks."
    fill = cell_colour((counts["passes"] - counts["fails"]) / counts.total())
    return Cell(f"{counts['passes']} of {counts.total()}", small, hint, fill)


def _summary(cell: Mapping[Any, Any], test: KnownTest) -> str:
    value, low, high, chance = (test.number(cell[x]) for x in ("value", "low", "high", "chance"))
    return f"{value} (95% interval {low} to {high}) on {cell['cases']} cases; chance {chance}"
