"""A teaching list as slides: each eye's photograph, and on the next page its answer."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from reportlab import platypus
from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.units import mm

from fundus_core.export import pdf_parts as parts
from fundus_core.export.pdf_parts import LEAD, SMALL, layout, paragraph, picture
from fundus_core.figures.still import draw_overlay, draw_photograph, line_key
from fundus_core.tasks.result import Result
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.predictions import FOOTNOTE

_PANE, _WIDTH, _HEIGHT = 126 * mm, 264 * mm, 177 * mm
_PIXELS = 1000


class TeachingCase(NamedTuple):
    """`whole` is the whole photograph, and `answer` has the sentences that are revealed."""

    result: Result
    whole: np.ndarray
    answer: list[str]


def teaching_pdf(name: str, cases: Iterable[TeachingCase]) -> bytes:
    pages: list[list[Any]] = []
    for number, (result, whole, answer) in enumerate(cases, 1):
        title, clean = f"{name}: case {number}", draw_photograph(result, _PIXELS)
        overlay, heat = draw_overlay(result, _PIXELS)
        pages.append([paragraph(title, parts.TITLE), _pair(Image.fromarray(whole), clean)])
        pages.append(
            [
                paragraph(f"{title}, the answer", parts.TITLE),
                _pair(clean, overlay),
                *(paragraph(sentence, LEAD) for sentence in answer),
                paragraph(
                    " ".join([f"{line_key(heat)}.", *doubt_sentences([result]), FOOTNOTE]), SMALL
                ),
            ]
        )
    framed = (platypus.KeepInFrame(_WIDTH, _HEIGHT, page, mode="shrink") for page in pages)
    flow = [part for page in framed for part in (platypus.PageBreak(), page)]
    return parts.document(name, flow[1:], landscape(A4))


def _pair(*images: Image.Image) -> Any:
    fitted = [picture(x, _PANE * min(x.width / x.height, 1)) for x in images]
    return layout([fitted], [_WIDTH / 2] * 2)
