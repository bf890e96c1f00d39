"""Explanations as pictures: one beside its crop with the scores in words, or a sheet of several."""

import functools
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.figures import colours
from fundus_core.figures.scene import anatomy_layer, heat_layer
from fundus_core.tasks.explanation import Explanation
from fundus_core.text import sentences

PRINT_SCALE = 3
_PANE, _GAP, _HEAD, _FOOT = 448, 16, 88, 190
_TILE, _COLUMNS = 240, 5
_OPACITY = 0.75
_INK, _FAINT = "#1c2030", "#5b6172"


@dataclass(frozen=True)
class _Page:
    """Places and sizes are multiplied by `scale`."""

    image: Image.Image
    scale: float

    @classmethod
    def blank(cls, width: int, height: int, scale: int) -> "_Page":
        return cls(Image.new("RGB", (scale * width, scale * height), "white"), scale)

    def paste(self, x: float, y: float, picture: Image.Image) -> None:
        self.image.paste(picture, (round(self.scale * x), round(self.scale * y)))

    def write(
        self, x: float, y: float, text: str, size: int = 14, colour: str = _INK, anchor: str = "la"
    ) -> None:
        if text:
            stamp, left, top = _lettering(text, round(self.scale * size), anchor)
            place = (round(self.scale * x) + left, round(self.scale * y) + top)
            self.image.paste(colour, place, stamp)


def draw_overlay(
    explanation: Explanation, scheme: str, threshold: float, side: int
) -> tuple[Image.Image, str | None]:
    """The picture, and the name of the map's brightest colour."""
    eye, size, scale = explanation.eye, len(explanation.crop), side / _PANE
    anatomy, heat = anatomy_layer(eye, size, SCHEMES[scheme]), heat_layer(explanation, threshold)
    pixels = eye.crop(side)

    def stroke(lines: Iterable[np.ndarray], colour: str, width: int) -> None:
        points = [np.rint(16 * ((x + 0.5) * side / size - 0.5)).astype(np.int32) for x in lines]
        rgb = ImageColor.getrgb(colour)
        cv2.polylines(pixels, points, True, rgb, round(width * scale), cv2.LINE_AA, 4)

    if heat:
        blocks = cv2.resize(heat.picture, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        alpha = blocks[..., 3] * np.float32(_OPACITY / 255)
        pixels = cv2.blendLinear(blocks[..., :3].copy(), pixels, alpha, 1 - alpha)
    stroke([anatomy.disc, *anatomy.sectors.values()], colours.DISC, 1)
    stroke([] if anatomy.cup is None else [anatomy.cup], colours.CUP, 1)
    stroke(heat.strongest if heat else [], colours.STRONGEST, 2)
    page = _Page(Image.fromarray(pixels), scale)
    for name, place in anatomy.labels.items():
        x, y = (place + 0.5) * _PANE / size
        page.write(x + 1, y + 1, name, 17, "black", "mm")
        page.write(x, y, name, 17, "white", "mm")
    return page.image, heat.top_label if heat else None


def draw_figure(
    explanation: Explanation, scheme: str, threshold: float, scale: int = 1
) -> Image.Image:
    eye, scores = explanation.eye, explanation.scores(scheme, threshold)
    overlay, top_label = draw_overlay(explanation, scheme, threshold, scale * _PANE)
    page = _Page.blank(width := 2 * _PANE + 3 * _GAP, _HEAD + _PANE + _FOOT, scale)
    write, right, below = page.write, _PANE + 2 * _GAP, _HEAD + _PANE + 8
    page.paste(_GAP, _HEAD, Image.fromarray(eye.crop(scale * _PANE)))
    page.paste(right, _HEAD, overlay)
    score = f"Model score for glaucoma: {sentences.score_text(explanation.p_glaucoma)}"
    write(_GAP, 12, sentences.map_title(explanation.method, explanation.model), 21)
    write(width - _GAP, 16, score, 16, anchor="ra")
    for number, line in enumerate(textwrap.wrap(sentences.summary(explanation, scores), 122)):
        write(_GAP, 42 + 19 * number, line, 15)
    write(_GAP, below, sentences.side_note(eye.laterality), colour=_FAINT)
    write(_GAP, below + 18, sentences.OUTLINE_SOURCES[eye.outlines.source], colour=_FAINT)
    if top_label:
        page.paste(right, below, colour_bar(scale * _PANE, scale * 10))
        write(right, below + 14, "0", colour=_FAINT)
        write(right + _PANE, below + 14, top_label, colour=_FAINT, anchor="ra")
        write(
            right + 0.4 * _PANE,
            below + 14,
            sentences.pink_note(threshold),
            colour=_FAINT,
            anchor="ma",
        )
    for number, (title, *cells) in enumerate(sentences.score_table(scores, SCHEMES[scheme])):
        write(_GAP, below + 50 + 20 * number, title)
        for column, cell in enumerate(cells):
            write(360 + 94 * column, below + 50 + 20 * number, cell, anchor="ra")
    write(_GAP, below + 138, sentences.settings_note(explanation), colour=_FAINT)
    write(_GAP, below + 157, sentences.FOOTNOTE, colour=_FAINT)
    return page.image


def draw_sheet(titled: list[tuple[str, Explanation]], scheme: str, threshold: float) -> Image.Image:
    """At print resolution, five to a row."""
    rows, across, down = -(-len(titled) // _COLUMNS), _TILE + 8, _TILE + 44
    page = _Page.blank(_COLUMNS * across + 8, rows * down + 32, PRINT_SCALE)
    for number, (title, explanation) in enumerate(titled):
        x, y = 8 + number % _COLUMNS * across, 8 + number // _COLUMNS * down
        page.write(x, y, title)
        page.paste(x, y + 20, draw_overlay(explanation, scheme, threshold, PRINT_SCALE * _TILE)[0])
        note = sentences.tile_note(explanation, explanation.scores(scheme, threshold))
        page.write(x, y + _TILE + 22, note, 11, _FAINT)
    page.write(
        8, rows * down + 12, f"{sentences.pink_note(threshold)}. {sentences.FOOTNOTE}", 12, _FAINT
    )
    return page.image


def colour_bar(width: int, height: int) -> Image.Image:
    return Image.fromarray(cv2.resize(colours.heat_table()[None, :, :3], (width, height)))


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, int, int]:
    """Text as a mask and its offset. Most of it recurs from figure to figure."""
    font = _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    stamp = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stamp).text((-left, -top), text, 255, font, anchor)
    return stamp, left, top


_font = functools.cache(ImageFont.load_default)
