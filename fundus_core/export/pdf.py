"""One eye on one A4 page."""

from typing import Any

from reportlab import platypus
from reportlab.graphics import shapes
from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm

from fundus_core import __version__
from fundus_core.anatomy.sectors import SCHEMES, Scheme
from fundus_core.export.pdf_parts import (
    DOUBT,
    HEADING,
    HEIGHT,
    LEAD,
    LINE,
    SMALL,
    TITLE,
    WIDTH,
    document,
    grid,
    label,
    layout,
    paragraph,
    picture,
)
from fundus_core.figures.still import colour_bar, draw_beside, draw_overlay, line_key
from fundus_core.figures.wheel import OUTER, Wedge, wedges_of, wheel_areas
from fundus_core.metrics.calls import BORDERLINE
from fundus_core.models.catalogue import select_models
from fundus_core.photos.photograph import Side
from fundus_core.tasks.evidence import Evidence
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction
from fundus_core.tasks.result import Display, Result
from fundus_core.text import reliability
from fundus_core.text import results as words
from fundus_core.text.cards import stated_note
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.evaluation import group_title
from fundus_core.text.eyes import OUTLINE_SOURCES, side_note
from fundus_core.text.predictions import LIMITS, score_text

_PANE, _PIXELS, _WHEEL = 86 * mm, 1024, 56 * mm
_BEARINGS = {"supports": "Holds", "doubt": "Doubt", "unknown": "Not known", "context": ""}


def report_pdf(evidence: Evidence, display: Display, whose: str | None = None) -> bytes:
    """Lay out a result with its doubts, the models' votes and the checks of the map.

    The report names nobody, unless it is told `whose` eye this is.
    """
    explanation, scheme = evidence.explanation, display.scheme
    result, found = evidence.result(display), reliability.statements(evidence, display)
    eye, wedges = explanation.eye, wedges_of(result)
    title = words.map_title(explanation.method, explanation.model)
    score = f"Model score for glaucoma: {score_text(explanation.p_glaucoma)}."
    beside = [
        paragraph(words.wheel_note(result)),
        *([grid(words.score_table(result), [52 * mm, *[8.5 * mm] * 6, 13 * mm])] if wedges else []),
        paragraph("Disc and rim", HEADING),
        *map(paragraph, _measures(eye, scheme)),
    ]
    wheel = _wheel(wedges, eye.side, SCHEMES[scheme]) if wedges and eye.side else ""
    checks = [
        [paragraph(x.topic), paragraph(_BEARINGS[x.bearing]), paragraph(x.text)] for x in found
    ]
    parts = [
        paragraph(title, TITLE),
        *([paragraph(whose, HEADING)] if whose else []),
        paragraph(f"Research use only, not for diagnosis. {score} It is not a patient's risk."),
        paragraph(words.summary(result), LEAD),
        *(paragraph(doubt, DOUBT) for doubt in doubt_sentences([result])),
        _pictures(result),
        paragraph("Where the map is strongest", HEADING),
        layout([[wheel, beside]], [_WHEEL + 5 * mm, WIDTH - _WHEEL - 5 * mm]),
        *(
            [paragraph("How the models vote", HEADING), _votes(evidence.votes)]
            if evidence.votes
            else []
        ),
        paragraph(reliability.headline(found), HEADING),
        layout(checks, [27 * mm, 19 * mm, WIDTH - 46 * mm]),
        paragraph(reliability.CAVEAT, SMALL),
        platypus.Spacer(0, 3 * mm),
        paragraph(
            f"{explanation.method.shows} {words.settings_note(explanation)} "
            f"{stated_note(explanation.model)} Weights "
            f"{explanation.model.digest[:12]}, photograph {eye.photograph.digest[:12]}, "
            f"fundus-saliency {__version__}. {LIMITS}",
            SMALL,
        ),
    ]
    return document(title, [platypus.KeepInFrame(WIDTH, HEIGHT, parts, mode="shrink")])


def _pictures(result: Result) -> Any:
    eye, (overlay, heat), key = result.explanation.eye, draw_overlay(result, _PIXELS), []
    if heat.top_label:
        key += [picture(colour_bar(_PIXELS, 20), _PANE), platypus.Spacer(0, 2)]
        key.append(paragraph(f"From 0 to the {heat.top_label}", SMALL))
    if heat.lines:
        key.append(paragraph(line_key(heat), SMALL))
    origin = f"{side_note(eye.laterality)}. {OUTLINE_SOURCES[eye.outlines.source]}."
    rows = [
        [picture(draw_beside(result, _PIXELS), _PANE), picture(overlay, _PANE)],
        [paragraph(origin, SMALL), key or ""],
    ]
    return layout(rows, [WIDTH - _PANE, _PANE])


def _measures(eye: Eye, scheme: str) -> list[str]:
    if eye.vcdr is None:
        return ["No cup is outlined, so there are no measures."]
    lines = [f"Vertical cup-to-disc ratio: {eye.vcdr:.2f}"]
    if rim := eye.rim(scheme):
        widths = ", ".join(f"{name} {width:.2f}" for name, width in rim.sectors.items())
        lines.append(f"Rim width in disc diameters: {widths}")
        lines.append(f"Thinnest: {rim.thinnest}. Quadrants, widest first: {' '.join(rim.order)}")
    return lines


def _wheel(wedges: dict[str, Wedge], side: Side, scheme: Scheme) -> Any:
    drawing, scale = shapes.Drawing(_WHEEL, _WHEEL), _WHEEL / (2 * OUTER)
    for region, area in wheel_areas(side, scheme).items():
        wedge = wedges[region]
        points, (x, y) = (_WHEEL / 2 + scale * p * [1, -1] for p in (area.outline, area.label))
        fill = HexColor(wedge.fill)
        edge = None if region == "B" else LINE
        drawing.add(
            shapes.Polygon(
                points.ravel().tolist(), fillColor=fill, strokeColor=edge, strokeWidth=0.5
            )
        )
        number = wedge.lines[0]
        lines = {-3: f"Outside {number}"} if region == "B" else {2: region, -7: number}
        for lift, text in lines.items():
            drawing.add(label(x, y + lift, text, "middle"))
    return drawing


def _votes(prediction: Prediction) -> Any:
    """Draw a row of dots for each architecture."""
    models = select_models(prediction.models)
    groups = list(dict.fromkeys(model.group for model in models))[::-1]
    left, length, height = 27 * mm, WIDTH - 40 * mm, 11 * len(groups) + 12
    drawing = shapes.Drawing(WIDTH, height)
    for score in (0, *BORDERLINE, 1):
        x = left + score * length
        drawing.add(shapes.Line(x, 11, x, height, strokeColor=LINE, strokeWidth=0.4))
    low, high = BORDERLINE
    for score, text in {
        0: "0, normal",
        0.5: f"{low} to {high}, borderline",
        1: "1, glaucoma",
    }.items():
        drawing.add(label(left + score * length, 2, text, "middle"))
    for row, group in enumerate(groups):
        drawing.add(label(0, 14 + 11 * row, group_title(group), "start"))
    for model, score in zip(models, prediction.models.values(), strict=True):
        fill = HexColor(model.colour).clone(alpha=0.6)
        x, y = left + score * length, 17 + 11 * groups.index(model.group)
        drawing.add(shapes.Circle(x, y, 3, fillColor=fill, strokeColor=None))
    return drawing
