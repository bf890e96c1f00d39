"""An explanation as one picture: the crop beside its overlay, with the scores in words."""

import functools
import textwrap
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fundus_core.analysis.scores import Scores
from fundus_core.anatomy.sectors import REGIONS, Scheme
from fundus_core.figures import colours, words
from fundus_core.figures.scene import anatomy_layer, heat_layer
from fundus_core.pipeline.explanation import Explanation

_PANE, _GAP, _HEAD, _FOOT = 448, 16, 88, 190
_OPACITY = 0.75
_INK, _FAINT = "#1c2030", "#5b6172"


def draw_figure(
    explanation: Explanation, scores: Scores | None, scheme: Scheme, threshold: float
) -> np.ndarray:
    """RGB pixels."""
    eye, size = explanation.eye, len(explanation.crop)
    anatomy, heat = anatomy_layer(eye, size, scheme), heat_layer(explanation, threshold)
    photograph = eye.crop(_PANE)
    overlay = photograph.copy()

    def stroke(lines: Iterable[np.ndarray], colour: str, width: int) -> None:
        points = [
            np.rint(16 * ((line + 0.5) * _PANE / size - 0.5)).astype(np.int32) for line in lines
        ]
        cv2.polylines(overlay, points, True, ImageColor.getrgb(colour), width, cv2.LINE_AA, 4)

    if heat:
        blocks = cv2.resize(heat.picture, (_PANE, _PANE), interpolation=cv2.INTER_NEAREST_EXACT)
        alpha = blocks[..., 3] * np.float32(_OPACITY / 255)
        overlay = cv2.blendLinear(blocks[..., :3].copy(), photograph, alpha, 1 - alpha)
    stroke([anatomy.disc, *anatomy.sectors.values()], colours.DISC, 1)
    stroke([] if anatomy.cup is None else [anatomy.cup], colours.CUP, 1)
    stroke(heat.strongest if heat else [], colours.STRONGEST, 2)

    page = Image.new("RGB", (2 * _PANE + 3 * _GAP, _HEAD + _PANE + _FOOT), "white")
    right, below = _PANE + 2 * _GAP, _HEAD + _PANE + 8
    page.paste(Image.fromarray(photograph), (_GAP, _HEAD))
    page.paste(Image.fromarray(overlay), (right, _HEAD))

    def write(
        x: float, y: float, text: str, size: int = 14, colour: str = _INK, anchor: str = "la"
    ) -> None:
        if text:
            stamp, left, top = _lettering(text, size, anchor)
            page.paste(colour, (round(x) + left, round(y) + top), stamp)

    for name, place in anatomy.labels.items():
        x, y = (place + 0.5) * _PANE / size + [right, _HEAD]
        write(x + 1, y + 1, name, 17, "black", "mm")
        write(x, y, name, 17, "white", "mm")
    score = f"Model score for glaucoma: {words.score_text(explanation.p_glaucoma)}"
    write(_GAP, 12, words.map_title(explanation.method, explanation.model), 21)
    write(page.width - _GAP, 16, score, 16, anchor="ra")
    for number, line in enumerate(textwrap.wrap(words.summary(explanation, scores), 122)):
        write(_GAP, 42 + 19 * number, line, 15)
    write(_GAP, below, words.side_note(eye.laterality), colour=_FAINT)
    write(_GAP, below + 18, words.OUTLINE_SOURCES[eye.outlines.source], colour=_FAINT)
    if heat:
        bar = cv2.resize(colours.heat_table()[None, :, :3], (_PANE, 10))
        page.paste(Image.fromarray(bar), (right, below))
        write(right, below + 14, "0", colour=_FAINT)
        write(right + _PANE, below + 14, heat.top_label, colour=_FAINT, anchor="ra")
        marked = f"Pink: above {threshold:.0%} of the maximum"
        write(right + 0.4 * _PANE, below + 14, marked, colour=_FAINT, anchor="ma")
    for number, (title, cells) in enumerate(_table(scores, scheme)):
        write(_GAP, below + 50 + 20 * number, title)
        for column, cell in enumerate(cells):
            write(360 + 94 * column, below + 50 + 20 * number, cell, anchor="ra")
    write(_GAP, below + 138, words.settings_note(explanation), colour=_FAINT)
    write(
        _GAP,
        below + 157,
        f"The score is not a patient's risk. {words.NOT_A_DIAGNOSIS}",
        colour=_FAINT,
    )
    return np.asarray(page)


def _table(scores: Scores | None, scheme: Scheme) -> list[tuple[str, list[str]]]:
    if scores is None:
        return []
    rows = {
        f"Paper's score ({scores.paper.pixels:,} px)": scores.paper.regions,
        f"Smoothed ({scores.smoothed.pixels:,} px)": scores.smoothed.regions,
        "Chance": scores.chance,
    }
    header = (f"Sectors: {scheme.title}", [*REGIONS[:-1], "Outside"])
    return [header, *((name, [f"{v:.0%}" for v in row.values()]) for name, row in rows.items())]


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, int, int]:
    """Text as a mask and its offset. Most of it recurs from figure to figure."""
    font = _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    stamp = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stamp).text((-left, -top), text, 255, font, anchor)
    return stamp, left, top


_font = functools.cache(ImageFont.load_default)
