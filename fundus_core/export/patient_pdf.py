"""One patient in a PDF: both eyes side by side, and then each eye's visits."""

import itertools
from collections.abc import Mapping
from typing import Any

from PIL import Image
from reportlab import platypus
from reportlab.graphics import shapes
from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm

from fundus_core import __version__
from fundus_core.export import pdf_parts as parts
from fundus_core.export.pdf_parts import (
    DOUBT,
    HEADING,
    LEAD,
    SMALL,
    WIDTH,
    layout,
    paragraph,
    picture,
)
from fundus_core.figures import colours
from fundus_core.figures.series_charts import time_title, top_of
from fundus_core.figures.stamp import stamped
from fundus_core.figures.still import draw_overlay, line_key
from fundus_core.tasks.series import Series, Visit
from fundus_core.tasks.visits import laid_over
from fundus_core.text import patients as words
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.predictions import LIMITS, NOT_A_DIAGNOSIS
from fundus_core.text.results import summary

_ACROSS = 4
_CELL, _PANE = WIDTH / _ACROSS, 85 * mm
_COLUMNS = [41 * mm, *[17 * mm] * 8]


def patient_pdf(
    latest: Mapping[str, Visit],
    series: Mapping[str, Series],
    left_out: list[str],
    whose: str | None,
) -> bytes:
    """Lay out the eyes under their headings. Nobody and no date is named, unless `whose` is given."""
    plain = whose is None
    eyes = [_eye(name, visit, plain) for name, visit in latest.items()]
    first, second = eyes[:1], eyes[1:]
    flow = [
        paragraph(whose or "Both eyes and their visits", parts.TITLE),
        paragraph(f"{NOT_A_DIAGNOSIS} {LIMITS}", SMALL),
        *(paragraph(line, DOUBT) for line in left_out),
        platypus.Spacer(0, 3 * mm),
        layout([[*first, "", *second]], [_PANE, WIDTH - 2 * _PANE, _PANE][: len(latest) + 1]),
    ]
    if [visit.eye.side for visit in latest.values()] == ["OD", "OS"]:
        flow.append(paragraph(words.asymmetry(*latest.values()), LEAD))
        flow.append(parts.grid(words.asymmetry_table(*latest.values()), _COLUMNS))
    for name, each in series.items():
        flow += [platypus.PageBreak(), *_visits(name, each, plain)]
    flow.append(paragraph(f"fundus-saliency {__version__}.", SMALL))
    return parts.document("Both eyes and their visits", flow)


def _eye(name: str, visit: Visit, plain: bool) -> list[Any]:
    overlay, heat = draw_overlay(visit.result, 900)
    return [
        paragraph(f"{name}: {visit.plain_title if plain else visit.title}", HEADING),
        picture(overlay, _PANE),
        paragraph(line_key(heat), SMALL),
        paragraph(summary(visit.result)),
        *(paragraph(doubt, SMALL) for doubt in doubt_sentences([visit.result])),
    ]


def _visits(name: str, series: Series, plain: bool) -> list[Any]:
    def photograph(visit: Visit) -> list[Any]:
        image = Image.fromarray(laid_over(series.visits[0].eye, visit.eye, visit.fit, 480))
        title = (
            visit.plain_title if plain else visit.title
        ) + ", not registered" * visit.is_unregistered
        shown = stamped(image) if visit.eye.is_simulated else image
        return [picture(shown, _CELL - 2 * mm), paragraph(title, SMALL)]

    header, *rows = words.visits_table(series, plain=plain)
    return [
        paragraph(f"{name} over time", parts.TITLE),
        paragraph(words.course(series), LEAD),
        _in_rows(list(map(photograph, series.visits))),
        paragraph(words.registration_note(series, plain=plain), SMALL),
        platypus.Spacer(0, 3 * mm),
        _in_rows([_chart(series, measure) for measure in words.TITLES]),
        paragraph(f"{words.band_note(series)} A star marks a value outside the band.", SMALL),
        parts.grid(
            [header, *([paragraph(first, SMALL), *rest] for first, *rest in rows)], _COLUMNS
        ),
    ]


def _in_rows(cells: list[Any]) -> Any:
    rows = itertools.batched(cells, _ACROSS, strict=False)
    return layout([[*row, *[""] * (_ACROSS - len(row))] for row in rows], [_CELL] * _ACROSS)


def _chart(series: Series, measure: str) -> Any:
    left, bottom, width, height = 18, 20, _CELL - 28, 62
    times, top, drawing = series.times, top_of(series, measure), shapes.Drawing(_CELL, 96)
    start, span = times[0], times[-1] - times[0] or 1
    if band := series.band(measure):
        low, high = (bottom + height * min(x / top, 1) for x in band)
        grey = HexColor(colours.paled(colours.NEUTRAL, 0.25))
        drawing.add(shapes.Rect(left, low, width, high - low, fillColor=grey, strokeColor=None))
    drawing.add(
        shapes.Rect(
            left, bottom, width, height, fillColor=None, strokeColor=parts.LINE, strokeWidth=0.4
        )
    )
    known = [
        (time, x) for time, x in zip(times, series.visits, strict=True) if measure in x.measures
    ]
    points = [
        (left + width * (time - start) / span, bottom + height * x.measures[measure] / top)
        for time, x in known
    ]
    if len(points) > 1:
        drawing.add(
            shapes.PolyLine([*itertools.chain(*points)], strokeColor=HexColor(colours.SMOOTHED))
        )
    for (x, y), (_, visit) in zip(points, known, strict=True):
        colour = colours.STRONGEST if measure in series.beyond(visit) else colours.SMOOTHED
        drawing.add(shapes.Circle(x, y, 2.2, fillColor=HexColor(colour), strokeColor=None))
    for x, y, text, anchor in [
        (left, bottom + height + 4, words.TITLES[measure], "start"),
        (left - 2, bottom - 2, "0", "end"),
        (left - 2, bottom + height - 6, f"{top:.2g}", "end"),
        (left, bottom - 10, f"{start:.2g}", "middle"),
        (left + width, bottom - 10, f"{start + span:.2g}", "middle"),
        (left + width / 2, bottom - 10, time_title(series), "middle"),
    ]:
        drawing.add(parts.label(x, y, text, anchor))
    return drawing
