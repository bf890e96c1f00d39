"""Matplotlib figures that show themselves in a notebook, and charts drawn on them."""

import io
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fundus_core.figures import colours
from fundus_core.figures.heatmap import Heatmap
from fundus_core.figures.saving import Caption

FORMATS = ("png", "svg", "pdf")
_DPI, _SCREEN_DPI = 300, 110
PLAIN: dict[str, Any] = {"parse_math": False}  # a $ in a user's name is no formula


class Plot(Figure):
    """A figure that is saved at 300 dpi, with text that can be edited."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
            options.setdefault("dpi", _DPI)
            super().savefig(fname, **options)

    def encoded(self, kind: str, **options: Any) -> bytes:
        quick = {"pil_kwargs": {"compress_level": 1}} if kind == "png" else {}
        self.savefig(saved := io.BytesIO(), format=kind, **quick, **options)
        return saved.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png", dpi=_SCREEN_DPI)


def heatmap_plot(heatmap: Heatmap, caption: Caption | None) -> Plot:
    cells = [cell for row in heatmap.rows for cell in row[1:]]
    across = 0.3 + 0.05 * max(len(cell.small) for cell in cells) + 0.2
    plot, axes = _plot(2.2 + across * len(heatmap.columns), 1.2 + 0.42 * len(heatmap.rows), caption)
    for y, row in enumerate(heatmap.rows):
        for x, cell in enumerate(row[1:]):
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=cell.fill or "white", ec="white"))
            for text, drop, size in (
                (cell.text, -0.12 * bool(cell.small), 9),
                (cell.small, 0.27, 6),
            ):
                axes.text(x, y + drop, text, size=size, ha="center", va="center", **PLAIN)
    headings = [
        f"{textwrap.fill(x.text, 12, break_long_words=False)}\n{x.small}".strip()
        for x in heatmap.columns
    ]
    axes.set_xticks(range(len(headings)), headings, size=7, **PLAIN)
    axes.set_yticks(
        range(len(heatmap.rows)), [row[0].text for row in heatmap.rows], size=8, **PLAIN
    )
    axes.set(xlim=(-0.5, len(headings) - 0.5), ylim=(len(heatmap.rows) - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    return plot


def dots_plot(table: pd.DataFrame, references: Mapping[str, str], caption: Caption | None) -> Plot:
    """Draw each row's `value` from `low` to `high`, with marks for the reference columns."""
    plot, axes = _plot(6, 1.2 + 0.3 * len(table), caption)
    rows = np.arange(len(table))
    axes.hlines(rows, table["low"], table["high"], color=colours.SMOOTHED)
    axes.plot(
        table["value"], rows, "o", color=colours.SMOOTHED, label="Observed, with 95% interval"
    )
    for (column, label), mark in zip(references.items(), "|x", strict=False):
        axes.plot(table[column], rows, mark, color=colours.NEUTRAL, label=label)
    axes.set_yticks(rows, table["label"], **PLAIN)
    axes.invert_yaxis()
    axes.legend(fontsize=7)
    return plot


def lines_plot(
    lines: Mapping[str, tuple[Any, Any]], across: str, up: str, caption: Caption | None
) -> Plot:
    plot, axes = _plot(6, 4.5, caption)
    axes.set_prop_cycle(color=colours.SECTOR_COLOURS)
    drawn = [axes.plot(*points)[0] for points in lines.values()]
    axes.set(xlabel=across, ylabel=up)
    axes.legend(drawn, [name.replace("$", r"\$") for name in lines], fontsize=7)
    return plot


def _plot(width: float, height: float, caption: Caption | None) -> tuple[Plot, Any]:
    """Sizes are in inches. A caption stands above the chart."""
    width = max(width, 6 * bool(caption))
    notes = (
        [line for x in caption.notes for line in textwrap.wrap(x, int(16 * width))]
        if caption
        else []
    )
    plot = Plot((width, height + 0.14 * len(notes)), layout="constrained")
    if caption:
        plot.suptitle("\n".join([caption.title, *notes]), x=0.01, ha="left", size=8, **PLAIN)
    return plot, plot.add_subplot()
