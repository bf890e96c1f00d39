"""A chart as it is saved: dark on white whatever the page's theme, under words that say what it is."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

WIDTH = 900
INK = "#14181f"


@dataclass(frozen=True)
class Caption:
    """A saved chart's file name without its ending, its title, and the notes under the title.

    All are plain text. The notes say what the numbers are, and give every doubt about them.
    """

    name: str
    title: str
    notes: Sequence[str] = ()

    def lines(self) -> tuple[list[str], list[str]]:
        """Break the title and the notes into lines that fit the width of a saved chart."""
        notes = [line for note in self.notes for line in textwrap.wrap(note, 125)]
        return textwrap.wrap(self.title, 80), notes


def for_saving(figure: go.Figure, caption: Caption) -> go.Figure:
    """Copy a chart onto white, with its caption and with room for every label."""
    titles, notes = ([html.escape(x, quote=False) for x in lines] for lines in caption.lines())
    top = 60 + 21 * len(titles) + 16 * len(notes)
    saved = go.Figure(figure).update_layout(
        template="none",
        paper_bgcolor="white",
        plot_bgcolor="white",
        font={"family": "Arial, sans-serif", "size": 13, "color": INK},
        width=WIDTH,
        height=top + 70 + (figure.layout.height or 400),
        margin={"t": top, "b": 70, "l": 85, "r": 40},
        legend={"orientation": "v", "x": 1.02, "xanchor": "left", "y": 1, "yanchor": "top"},
    )
    words = "<br>".join(
        [
            *(f"<span style='font-size:16px'><b>{line}</b></span>" for line in titles),
            *notes,
        ]
    )
    saved.update_layout(
        title={"text": words, "font": {"size": 12}, "xanchor": "left", "yanchor": "top"}
        | {"x": 20 / WIDTH, "y": 1 - 32 / saved.layout.height}
    )
    axis = {"automargin": True, "title_standoff": 10, "ticklabelstandoff": 4}
    return saved.update_xaxes(**axis).update_yaxes(**axis)
