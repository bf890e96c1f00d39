"""What all the PDF reports are made of."""

import html
import io
from typing import Any

from PIL import Image
from reportlab import platypus
from reportlab.graphics import shapes
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm

from fundus_core.figures import colours

WIDTH, HEIGHT = 177 * mm, 264 * mm
LINE = HexColor(colours.NEUTRAL)
BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=9, leading=11.5)
SMALL = ParagraphStyle("small", BODY, fontSize=7.5, leading=9.5, textColor="#5b6172")
LEAD = ParagraphStyle("lead", BODY, fontSize=11, leading=14, spaceBefore=4, spaceAfter=6)
DOUBT = ParagraphStyle("doubt", BODY, fontName="Helvetica-Bold", spaceAfter=3)
HEADING = ParagraphStyle("heading", LEAD, fontName="Helvetica-Bold", spaceBefore=8, spaceAfter=2)
TITLE = ParagraphStyle("title", HEADING, fontSize=16, leading=19, spaceBefore=0)


def document(title: str, parts: list[Any], page: tuple[float, float] = A4) -> bytes:
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), 14 * mm)
    pdf = io.BytesIO()
    platypus.SimpleDocTemplate(pdf, pagesize=page, title=title, author="", **margins).build(parts)
    return pdf.getvalue()


def paragraph(text: str, style: Any = BODY) -> Any:
    """A letter that the PDF's own font lacks is spelled as its code."""
    spelled = text.encode("cp1252", "backslashreplace").decode("cp1252")
    return platypus.Paragraph(html.escape(spelled), style)


def label(x: float, y: float, text: str, anchor: str) -> Any:
    return shapes.String(x, y, text, fontName="Helvetica", fontSize=8, textAnchor=anchor)


def picture(image: Image.Image, width: float) -> Any:
    image.save(saved := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return platypus.Image(saved, width, width * image.height / image.width)


def layout(rows: list[list[Any]], widths: list[float]) -> Any:
    every = ((0, 0), (-1, -1))
    flush = [(f"{edge}PADDING", *every, 0) for edge in ("LEFT", "RIGHT", "TOP")]
    return platypus.Table(rows, widths, style=[("VALIGN", *every, "TOP"), *flush], hAlign="LEFT")


def grid(rows: list[list[Any]], widths: list[float]) -> Any:
    """Make a table of numbers, with a row of headings."""
    style = [
        ("FONTSIZE", (0, 0), (-1, -1), 8),
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("LEFTPADDING", (0, 0), (0, -1), 0),
        ("LINEBELOW", (0, 0), (-1, 0), 0.4, LINE),
    ]
    return platypus.Table(rows, widths, style=style, hAlign="LEFT", repeatRows=1)
