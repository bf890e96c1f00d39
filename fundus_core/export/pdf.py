"""One eye on one A4 page."""

import html
import io
from importlib import metadata
from typing import Any

from PIL import Image
from reportlab import platypus
from reportlab.graphics import shapes
from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm

from fundus_core.anatomy.sectors import SCHEMES, Scheme
from fundus_core.figures import colours
from fundus_core.figures.still import colour_bar, draw_overlay, draw_photograph, line_key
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
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.evaluation import group_title
from fundus_core.text.eyes import OUTLINE_SOURCES, side_note
from fundus_core.text.predictions import LIMITS, score_text

_MARGIN, _WIDTH, _HEIGHT = 14 * mm, 177 * mm, 264 * mm
_PANE, _PIXELS, _WHEEL = 86 * mm, 1024, 56 * mm
_BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=9, leading=11.5)
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.5, leading=9.5, textColor="#5b6172")
_LEAD = ParagraphStyle("lead", _BODY, fontSize=11, leading=14, spaceBefore=4, spaceAfter=6)
_DOUBT = ParagraphStyle("doubt", _BODY, fontName="Helvetica-Bold", spaceAfter=3)
_HEADING = ParagraphStyle("heading", _LEAD, fontName="Helvetica-Bold", spaceBefore=8, spaceAfter=2)
_TITLE = ParagraphStyle("title", _HEADING, fontSize=16, leading=19, spaceBefore=0)
_BEARINGS = {"supports": "Holds", "doubt": "Doubt", "unknown": "Not known", "context": ""}
_LINE = HexColor(colours.NEUTRAL)


def report_pdf(evidence: Evidence, display: Display) -> bytes:
    """Lay out a result with its doubts, the models' votes and the checks of the map."""
    explanation, scheme = evidence.explanation, display.scheme
    result, found = evidence.result(display), reliability.statements(evidence, display)
    eye, wedges = explanation.eye, wedges_of(result)
    title = words.map_title(explanation.method, explanation.model)
    score = f"Model score for glaucoma: {score_text(explanation.p_glaucoma)}."
    beside = [
        _text(words.wheel_note(result)),
        *([_grid(words.score_table(result))] if wedges else []),
        _text("Disc and rim", _HEADING),
        *map(_text, _measures(eye, scheme)),
    ]
    wheel = _wheel(wedges, eye.side, SCHEMES[scheme]) if wedges and eye.side else ""
    checks = [[_text(x.topic), _text(_BEARINGS[x.bearing]), _text(x.text)] for x in found]
    parts = [
        _text(title, _TITLE),
        _text(f"Research use only, not for diagnosis. {score} It is not a patient's risk."),
        _text(words.summary(result), _LEAD),
        *(_text(doubt, _DOUBT) for doubt in doubt_sentences([result])),
        _pictures(result),
        _text("Where the map is strongest", _HEADING),
        _layout([[wheel, beside]], [_WHEEL + 5 * mm, _WIDTH - _WHEEL - 5 * mm]),
        *(
            [_text("How the models vote", _HEADING), _votes(evidence.votes)]
            if evidence.votes
            else []
        ),
        _text(reliability.headline(found), _HEADING),
        _layout(checks, [27 * mm, 19 * mm, _WIDTH - 46 * mm]),
        _text(reliability.CAVEAT, _SMALL),
        platypus.Spacer(0, 3 * mm),
        _text(
            f"{explanation.method.shows} {words.settings_note(explanation)} Weights "
            f"{explanation.model.digest[:12]}, photograph {eye.photograph.digest[:12]}, "
            f"fundus-saliency {metadata.version('fundus-saliency')}. {LIMITS}",
            _SMALL,
        ),
    ]
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    document = platypus.SimpleDocTemplate(pdf := io.BytesIO(), title=title, author="", **margins)
    document.build([platypus.KeepInFrame(_WIDTH, _HEIGHT, parts, mode="shrink")])
    return pdf.getvalue()


def _pictures(result: Result) -> Any:
    eye, (overlay, heat), key = result.explanation.eye, draw_overlay(result, _PIXELS), []
    if heat.top_label:
        key += [_picture(colour_bar(_PIXELS, 20)), platypus.Spacer(0, 2)]
        key.append(_text(f"From 0 to the {heat.top_label}", _SMALL))
    if heat.lines:
        key.append(_text(line_key(heat), _SMALL))
    origin = f"{side_note(eye.laterality)}. {OUTLINE_SOURCES[eye.outlines.source]}."
    rows = [
        [_picture(draw_photograph(result, _PIXELS)), _picture(overlay)],
        [_text(origin, _SMALL), key or ""],
    ]
    return _layout(rows, [_WIDTH - _PANE, _PANE])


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
        edge = None if region == "B" else _LINE
        drawing.add(
            shapes.Polygon(
                points.ravel().tolist(), fillColor=fill, strokeColor=edge, strokeWidth=0.5
            )
        )
        number = wedge.lines[0]
        lines = {-3: f"Outside {number}"} if region == "B" else {2: region, -7: number}
        for lift, text in lines.items():
            drawing.add(_label(x, y + lift, text, "middle"))
    return drawing


def _votes(prediction: Prediction) -> Any:
    """Draw a row of dots for each architecture."""
    models = select_models(prediction.models)
    groups = list(dict.fromkeys(model.group for model in models))[::-1]
    left, length, height = 27 * mm, _WIDTH - 40 * mm, 11 * len(groups) + 12
    drawing = shapes.Drawing(_WIDTH, height)
    for score in (0, *BORDERLINE, 1):
        x = left + score * length
        drawing.add(shapes.Line(x, 11, x, height, strokeColor=_LINE, strokeWidth=0.4))
    low, high = BORDERLINE
    for score, text in {
        0: "0, normal",
        0.5: f"{low} to {high}, borderline",
        1: "1, glaucoma",
    }.items():
        drawing.add(_label(left + score * length, 2, text, "middle"))
    for row, group in enumerate(groups):
        drawing.add(_label(0, 14 + 11 * row, group_title(group), "start"))
    for model, score in zip(models, prediction.models.values(), strict=True):
        fill = HexColor(model.colour).clone(alpha=0.6)
        x, y = left + score * length, 17 + 11 * groups.index(model.group)
        drawing.add(shapes.Circle(x, y, 3, fillColor=fill, strokeColor=None))
    return drawing


def _label(x: float, y: float, text: str, anchor: str) -> Any:
    return shapes.String(x, y, text, fontName="Helvetica", fontSize=8, textAnchor=anchor)


def _text(text: str, style: Any = _BODY) -> Any:
    """A letter that the PDF's own font lacks is spelled as its code."""
    spelled = text.encode("cp1252", "backslashreplace").decode("cp1252")
    return platypus.Paragraph(html.escape(spelled), style)


def _picture(image: Image.Image) -> Any:
    image.save(saved := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return platypus.Image(saved, _PANE, _PANE * image.height / image.width)


def _layout(rows: list[list[Any]], widths: list[float]) -> Any:
    every = ((0, 0), (-1, -1))
    flush = [(f"{edge}PADDING", *every, 0) for edge in ("LEFT", "RIGHT", "TOP")]
    return platypus.Table(rows, widths, style=[("VALIGN", *every, "TOP"), *flush], hAlign="LEFT")


def _grid(rows: list[list[str]]) -> Any:
    style = [
        ("FONTSIZE", (0, 0), (-1, -1), 8),
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
        ("LINEBELOW", (0, 0), (-1, 0), 0.4, _LINE),
    ]
    return platypus.Table(rows, [52 * mm, *[8.5 * mm] * 6, 13 * mm], style=style, hAlign="LEFT")
