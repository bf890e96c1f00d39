"""Charts of how good the models are, and of how they vote on one eye."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fundus_core.figures.colours import NEUTRAL, translucent
from fundus_core.figures.eye_charts import LEGEND, chart
from fundus_core.metrics.calls import BORDERLINE
from fundus_core.metrics.evaluation import Evaluation, reliability_curve, roc_curve
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.model import Model
from fundus_core.tasks.prediction import Prediction
from fundus_core.text.evaluation import group_title
from fundus_core.text.predictions import score_text

_UNIT = {"range": [-0.02, 1.02], "fixedrange": True, "constrain": "domain", "dtick": 0.2}
_DIAGONAL = {
    "x": [0, 1],
    "y": [0, 1],
    "mode": "lines",
    "line": {"color": NEUTRAL, "dash": "dot", "width": 1},
    "showlegend": False,
    "hoverinfo": "skip",
}


def roc_curves(evaluation: Evaluation, dataset: str) -> go.Figure:
    """A thin line for each fold, and a thick one for each group's mean score."""
    labels, scores, _ = evaluation.of_dataset(dataset)

    def curve(name: str, column: np.ndarray, colour: str, width: float) -> dict[str, Any]:
        x, y = (axis.round(4).tolist() for axis in roc_curve(labels, column))
        return {
            "x": x,
            "y": y,
            "name": html.escape(name),
            "mode": "lines",
            "line": {"color": colour, "width": width},
        }

    traces: list[dict[str, Any]] = [_DIAGONAL]
    for group, members in evaluation.groups.items():
        colour, title = _colour(group), group_title(group)
        thin = [
            curve(evaluation.models[n].name, scores[:, n], translucent(colour, 0.35), 1)
            | {"showlegend": False}
            for n in members
        ]
        thick = curve(title, scores[:, members].mean(axis=1), colour, 2.5)
        traces += [trace | {"legendgroup": group} for trace in (*thin, thick)]
    return _square(traces, "1 - specificity", "Sensitivity")


def calibration_curves(evaluation: Evaluation, dataset: str) -> go.Figure:
    labels, scores, _ = evaluation.of_dataset(dataset)
    traces: list[dict[str, Any]] = [_DIAGONAL]
    for group, members in evaluation.groups.items():
        score, share, count = reliability_curve(labels, scores[:, members].mean(axis=1))
        traces.append(
            {
                "x": score.tolist(),
                "y": share.tolist(),
                "name": html.escape(group_title(group)),
                "text": count.tolist(),
                "mode": "lines+markers",
                "line": {"color": translucent(_colour(group), 0.35), "width": 1},
                "marker": {
                    "color": _colour(group),
                    "size": (4 + 28 * (count / count.sum()) ** 0.5).tolist(),
                },
                "hovertemplate": "%{text} eyes scored about %{x:.2f}: %{y:.0%} have glaucoma",
            }
        )
    return _square(traces, "Mean score", "Share with glaucoma")


def votes(prediction: Prediction, models: dict[str, Model], chosen: Model) -> go.Figure:
    """A dot for each model, in its architecture's row."""
    voters = [models[name] for name in prediction.models]
    rows = list(dict.fromkeys(model.group for model in voters))
    dots = {
        "x": list(prediction.models.values()),
        "y": [rows.index(m.group) + 0.11 * (((m.fold or 3) - 1) % 5 - 2) for m in voters],
        "text": [f"{m.title}: {score_text(prediction.models[m.name])}" for m in voters],
        "mode": "markers",
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {
            "color": [model.colour for model in voters],
            "size": [15 if model == chosen else 9 for model in voters],
            "symbol": ["diamond" if model == chosen else "circle" for model in voters],
        },
    }
    low, high = BORDERLINE
    band = {"type": "rect", "x0": low, "x1": high, "y0": 0, "y1": 1, "yref": "paper"}
    return chart(
        [dots],
        height=300,
        shapes=[band | {"fillcolor": translucent(NEUTRAL, 0.15), "line": {"width": 0}}],
        xaxis={
            "range": [-0.06, 1.16],
            "tickvals": [0, 0.5, 1],
            "tickangle": 0,
            "ticktext": ["0<br>normal", f"{low} to {high}<br>borderline", "1<br>glaucoma"],
            "fixedrange": True,
        },
        yaxis={
            "range": [len(rows) - 0.5, -0.5],
            "tickvals": list(range(len(rows))),
            "ticktext": [group_title(group) for group in rows],
            "zeroline": False,
            "fixedrange": True,
        },
    )


def _colour(group: str) -> str:
    return ARCHITECTURES[group].colour if group in ARCHITECTURES else NEUTRAL


def _square(traces: list[dict[str, Any]], across: str, up: str) -> go.Figure:
    xaxis, yaxis = ({**_UNIT, "title": {"text": text}} for text in (across, up))
    return chart(traces, height=380, legend=LEGEND, showlegend=True, xaxis=xaxis, yaxis=yaxis)
