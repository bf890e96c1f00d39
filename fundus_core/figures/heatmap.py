"""A heatmap as rows of coloured cells, which a page shows as a table and a file as SVG."""

import html
from dataclasses import dataclass

import numpy as np
from PIL import ImageColor

from fundus_core.figures.colours import AGREEMENT
from fundus_core.figures.saving import INK, WIDTH, Caption

# Pixels. No font's average letter is wider than _LETTER, so that no label is clipped.
_LETTER, _LINE, _MARGIN, _ROW = 8, 18, 20, 40


@dataclass(frozen=True)
class Cell:
    """A number or a heading, with the small print under it and the `hint` shown on hovering."""

    text: str = ""
    small: str = ""
    hint: str = ""
    fill: str | None = None
    key: str | None = None


@dataclass(frozen=True)
class Heatmap:
    """The columns' headings, and the rows, each of which starts with its own heading."""

    columns: list[Cell]
    rows: list[list[Cell]]


def cell_colour(share: float) -> str:
    """Give the fill for a share from -1 to 1. It stops short of the scale's ends, so that INK shows."""
    stops = np.array([ImageColor.getrgb(colour) for colour in AGREEMENT])
    places = np.linspace(-1, 1, len(stops))
    return f"#{bytes(round(np.interp(0.75 * share, places, x)) for x in stops.T).hex()}"


def heatmap_svg(heatmap: Heatmap, caption: Caption) -> str:
    """Draw the heatmap on white, under its caption."""
    cells = [cell for row in heatmap.rows for cell in row[1:]]
    across = max(52, 12 + 6 * max(len(cell.small) for cell in [*cells, *heatmap.columns]))
    longest = _LETTER * max(len(column.text) for column in heatmap.columns)
    slant = 0.72 * longest * (longest > across)
    titles, notes = caption.lines()
    left = _MARGIN + 8 + _LETTER * max(len(row[0].text) for row in heatmap.rows)
    top = _MARGIN + _LINE * (len(titles) + len(notes) + 3) + slant
    width = max(WIDTH, left + across * len(heatmap.columns) + slant + _MARGIN)
    height = top + _ROW * len(heatmap.rows) + _MARGIN

    parts = [f'<rect width="{width}" height="{height}" fill="#ffffff"/>']
    for number, line in enumerate([*titles, *notes], 1):
        style = 'font-size="16" font-weight="bold"' if number <= len(titles) else 'font-size="12"'
        parts.append(_text(line, _MARGIN, _MARGIN + _LINE * number, style))
    for number, column in enumerate(heatmap.columns):
        x, y = left + across * (number + 0.5), top - 8
        slanted = _text(column.text, x, y, f'transform="rotate(-45 {x} {y})"')
        parts.append(slanted if slant else _centred(column, x, top - _ROW / 2))
    for number, (heading, *row) in enumerate(heatmap.rows):
        y = top + _ROW * number
        parts.append(_text(heading.text, left - 8, y + _ROW / 2 + 4, 'text-anchor="end"'))
        for place, cell in enumerate(row):
            if cell.fill:
                x = left + across * place
                size = f'width="{across - 2}" height="{_ROW - 2}"'
                box = f'<rect x="{x + 1}" y="{y + 1}" {size} fill="{cell.fill}"/>'
                parts.append(
                    f'<g class="cell">{box}{_centred(cell, x + across / 2, y + _ROW / 2)}</g>'
                )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, sans-serif" font-size="13" '
        f'fill="{INK}">{"".join(parts)}</svg>'
    )


def _centred(cell: Cell, x: float, y: float) -> str:
    style = 'text-anchor="middle"'
    if not cell.small:
        return _text(cell.text, x, y + 4, style)
    return _text(cell.text, x, y - 2, style) + _text(
        cell.small, x, y + 12, f'{style} font-size="10"'
    )


def _text(text: str, x: float, y: float, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{html.escape(text)}</text>'
