"""A figure for a paper: a row for each eye, and a column for each method or model."""

import textwrap
from collections.abc import Sequence
from typing import Any

from PIL import Image

from fundus_core.errors import FundusError
from fundus_core.figures import colours
from fundus_core.figures.plots import PLAIN, Plot
from fundus_core.figures.scene import Heat, anatomy_layer
from fundus_core.figures.still import draw_overlay, draw_photograph, line_key
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Result
from fundus_core.text.results import map_title, tile_note

MOST_PANELS = 120
_SIDE, _GAP = 1.5, 0.04  # in inches
_PIXELS, _ALONE = 450, 1350


def paper_figure(
    results: Sequence[Result],
    *,
    bare: bool = False,
    photographs: bool = True,
    zoom: bool = False,
    labels: Sequence[str] = (),
) -> Plot:
    """Maps of whole photographs are shown whole, unless they stand beside crops or are `zoom`ed."""
    cells = {(x.explanation.eye, _column_of(x)): x for x in results}
    eyes, columns = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    check_size(len(eyes), len(columns))
    if len(cells) < len(results):
        raise FundusError("Two of the maps have the same eye, model and method.")
    whole = not zoom and all(x.explanation.placement.is_whole for x in results)
    across = len(columns) + photographs
    side, pixels = (3 * _SIDE, _ALONE) if across * len(eyes) == 1 else (_SIDE, _PIXELS)
    left, top, under, bottom = (0, 0, 0, 0) if bare else (0.22, 0.36, 0.27, 0.5)
    width = left + across * (side + _GAP) - _GAP
    height = top + len(eyes) * (side + under + _GAP) - _GAP + bottom
    plot, heats, titles = Plot((width, height)), [], _titles(results)

    def panel(row: int, column: int, picture: Image.Image, title: str) -> Any:
        x, y = left + column * (side + _GAP), top + row * (side + under + _GAP)
        axes = plot.add_axes((x / width, 1 - (y + side) / height, side / width, side / height))
        axes.imshow(picture, interpolation="none", extent=(0, 1, 1, 0))
        axes.set_axis_off()
        if not bare:
            _write(axes, 0.5, -0.02, textwrap.fill(title, 26), 8, "bottom")
            name = labels[row] if row < len(labels) else _row_label(eyes[row], row)
            _write(axes, -0.07, 0.5, name * (column == 0), 8, "center", rotation=90)
        return axes

    for (eye, key), result in cells.items():
        row, column = eyes.index(eye), columns.index(key)
        if photographs and key == next(k for e, k in cells if e is eye):
            panel(row, 0, draw_photograph(result, pixels, whole=whole), "Photograph" * (row == 0))
        overlay, heat = draw_overlay(result, pixels, whole=whole, lettered=False)
        is_top = eye is next(e for e, k in cells if k == key)
        axes = panel(row, column + photographs, overlay, titles[key] * is_top)
        heats.append(heat)
        if not bare:
            _write(axes, 0.5, 1.02, textwrap.fill(tile_note(result), 34), 5.5, "top")
            for name, (x, y) in anatomy_layer(eye, 224, result.display, whole=whole).labels.items():
                _write(axes, x / 224, y / 224, name, 6, "center", color="white", weight="bold")
    if not bare:
        _key(plot, heats, left / width, width, height)
    return plot


def check_size(eyes: int, columns: int) -> None:
    if eyes * columns > MOST_PANELS:
        raise FundusError(
            f"A figure has at most {MOST_PANELS} maps, but this has {eyes * columns:,}."
        )


def _column_of(result: Result) -> str:
    return map_title(result.explanation.method, result.explanation.model)


def _titles(results: Sequence[Result]) -> dict[str, str]:
    """Name each column by what sets it apart: its method, its model, or both."""
    parts = {title: title.split(" · ", 1) for title in map(_column_of, results)}
    varies = [len({*part}) > 1 for part in zip(*parts.values(), strict=True)]
    return {x: both[varies.index(True)] if sum(varies) == 1 else x for x, both in parts.items()}


def _row_label(eye: Eye, row: int) -> str:
    return ", ".join(filter(None, [f"Eye {row + 1}", eye.side, "simulated" * eye.is_simulated]))


def _write(
    axes: Any, x: float, y: float, text: str, size: float, anchor: str, **style: Any
) -> None:
    if text:
        axes.text(x, y, text, size=size, ha="center", va=anchor, **PLAIN, **style)


def _key(plot: Plot, heats: list[Heat], left: float, width: float, height: float) -> None:
    if any(heat.top_label for heat in heats):
        axes = plot.add_axes((left, 0.4 / height, 0.5 / width, 0.06 / height))
        axes.imshow(colours.heat_table()[None, :, :3], aspect="auto")
        axes.set_axis_off()
        plot.text(left + 0.55 / width, 0.4 / height, "0 to each map's own top", size=6)
    key = line_key(Heat(lines=[x for heat in heats for x in heat.lines]))
    plot.text(
        left, 0.35 / height, textwrap.fill(key, int(21 * width) - 5), size=6, va="top", **PLAIN
    )
