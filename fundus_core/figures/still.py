"""Results as pictures: one beside its photograph with the scores in words, or a grid of several."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from fundus_core.figures import colours
from fundus_core.figures.scene import (
    RED_FREE_GAIN,
    Anatomy,
    Heat,
    anatomy_layer,
    heat_layer,
    heat_size,
    photograph_in,
)
from fundus_core.figures.stamp import stamped
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Display, Result
from fundus_core.text import results as words
from fundus_core.text.predictions import FOOTNOTE, score_text

PRINT_SCALE = 3
_PANE, _GAP, _LINE = 448, 16, 19
_TILE, _COLUMNS = 240, 5
_DASHES = 40
_WIDTHS = {"contour": 2, "strongest": 2, "named": 5}
_LOOKS = {
    ("contour", colours.FOR): "violet",
    ("contour", colours.AGAINST): "blue",
    ("named", colours.FOR): "arc",
    ("strongest", colours.STRONGEST): "pink line",
}
_INK, _FAINT = "#1c2030", "#5b6172"


@dataclass(frozen=True)
class Panel:
    """One map of a grid, with the words above and under it."""

    title: str
    result: Result
    note: str


class Page:
    """White paper that is as tall as what is put on it. Places and sizes are multiplied by `scale`."""

    def __init__(self, width: int, scale: float) -> None:
        self.width, self.scale = width, scale
        self._parts: list[tuple[Image.Image | str, tuple[int, int], Image.Image | None]] = []

    def paste(self, x: float, y: float, picture: Image.Image) -> None:
        self._parts.append((picture, (round(self.scale * x), round(self.scale * y)), None))

    def write(
        self, x: float, y: float, text: str, size: int = 14, colour: str = _INK, anchor: str = "la"
    ) -> None:
        stamp, left, top = _lettering(text, round(self.scale * size), anchor)
        place = (round(self.scale * x) + left, round(self.scale * y) + top)
        self._parts.append((colour, place, stamp))

    def flow(
        self,
        x: float,
        y: float,
        texts: list[str],
        size: int = 14,
        colour: str = _INK,
        width: int = 0,
    ) -> float:
        """Write paragraphs in a column, by default up to the margin. Give the place below them."""
        for text in texts:
            for line in _wrapped(text, size, width or self.width - _GAP - x):
                self.write(x, y, line, size, colour)
                y += size + 5
        return y

    def key(self, x: float, y: float, heat: Heat) -> float:
        """Draw the colour scale and name the lines, if they are shown. Give the place below."""
        if heat.top_label:
            self.paste(x, y, colour_bar(round(self.scale * _PANE), round(self.scale * 10)))
            self.write(x, y + 13, "0", colour=_FAINT)
            self.write(x + _PANE, y + 13, heat.top_label, colour=_FAINT, anchor="ra")
            y += 13 + _LINE
        return self.flow(x, y, [line_key(heat)], colour=_FAINT)

    def image(self, height: float) -> Image.Image:
        image = Image.new(
            "RGB", (round(self.scale * self.width), round(self.scale * height)), "white"
        )
        for part in self._parts:
            image.paste(*part)
        return image


def draw_photograph(result: Result, side: int, *, whole: bool = False) -> Image.Image:
    """Draw the crop with nothing over it: in colour, or red-free if that is chosen."""
    pixels = photograph_in(result.explanation.eye, side, whole=whole)
    if "Red-free" in result.display.layers:
        pixels = cv2.convertScaleAbs(pixels[..., [1, 1, 1]], alpha=RED_FREE_GAIN)
    picture = Image.fromarray(pixels)
    return stamped(picture) if result.explanation.eye.is_simulated else picture


def draw_beside(result: Result, side: int) -> Image.Image:
    """Draw what stands beside the map on the disc: the clean crop, or a map of the whole photograph."""
    if result.explanation.placement.is_whole:
        return draw_overlay(result, side, whole=True)[0]
    return draw_photograph(result, side)


def draw_overlay(
    result: Result, side: int, *, whole: bool = False, lettered: bool = True
) -> tuple[Image.Image, Heat]:
    """Draw the chosen layers over the crop. Give the picture, and what it shows of the map."""
    size = heat_size(result)
    anatomy = anatomy_layer(result.explanation.eye, size, result.display, whole=whole)
    heat, picture = heat_layer(result, whole=whole), draw_photograph(result, side, whole=whole)
    anatomy = anatomy if lettered else replace(anatomy, labels={})
    return _overlaid(picture, size, anatomy, heat, result.display.opacity), heat


def draw_outlines(eye: Eye, side: int) -> Image.Image:
    """Draw the crop with its disc, cup and sectors."""
    picture = Image.fromarray(eye.crop(side))
    picture = stamped(picture) if eye.is_simulated else picture
    return _overlaid(picture, side, anatomy_layer(eye, side, Display()), Heat(), 0)


def _overlaid(
    picture: Image.Image, size: int, anatomy: Anatomy, heat: Heat, opacity: float
) -> Image.Image:
    """`size` is that of the square in which the layers are given."""
    pixels, side, scale = np.array(picture), picture.width, picture.width / _PANE

    def stroke(lines: Iterable[np.ndarray], colour: str, width: float, *, closed: bool) -> None:
        points = [np.rint(16 * ((x + 0.5) * side / size - 0.5)).astype(np.int32) for x in lines]
        rgb = ImageColor.getrgb(colour)
        cv2.polylines(pixels, points, closed, rgb, max(round(width * scale), 1), cv2.LINE_AA, 4)

    if heat.picture is not None:
        blocks = cv2.resize(heat.picture, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        alpha = blocks[..., 3] * np.float32(opacity / 255)
        pixels = cv2.blendLinear(blocks[..., :3].copy(), pixels, alpha, 1 - alpha)
    stroke(anatomy.spokes, colours.DISC, 1, closed=False)
    for line, colour in ((anatomy.disc, colours.DISC), (anatomy.cup, colours.CUP)):
        if line is not None:
            parts = _dashes(line, size) if anatomy.is_dashed else [line]
            stroke(parts, colour, 1, closed=not anatomy.is_dashed)
    for each in heat.lines:
        stroke(each.lines, each.colour, _WIDTHS[each.kind], closed=True)
    page = Page(_PANE, scale)
    page.paste(0, 0, Image.fromarray(pixels))
    for name, place in anatomy.labels.items():
        x, y = (place + 0.5) * _PANE / size
        page.write(x + 1, y + 1, name, 17, "black", "mm")
        page.write(x, y, name, 17, "white", "mm")
    return page.image(_PANE)


def draw_figure(result: Result, scale: int = 1) -> Image.Image:
    """Draw the photograph beside the overlay, with the sentence, the scores and the doubts."""
    explanation, page = result.explanation, Page(2 * _PANE + 3 * _GAP, scale)
    numbers = (
        [f"Cup-to-disc {explanation.eye.vcdr:.2f}"] if explanation.eye.vcdr is not None else []
    )
    if explanation.model.kind != "elsewhere":
        numbers.append(f"Model score for glaucoma: {score_text(explanation.p_glaucoma)}")
    page.write(page.width - _GAP, 16, " · ".join(numbers), 16, anchor="ra")
    title = words.map_title(explanation.method, explanation.model)
    y = page.flow(_GAP, 12, [title], 21, width=_PANE + 20)
    y = page.flow(_GAP, y + 4, [words.summary(result)], 15) + 6
    overlay, heat = draw_overlay(result, scale * _PANE)
    page.paste(_GAP, y, draw_beside(result, scale * _PANE))
    page.paste(right := _PANE + 2 * _GAP, y, overlay)
    y = page.key(right, y + _PANE + 8, heat) + 6
    for name, *cells in words.score_table(result):
        page.write(_GAP, y, name)
        for column, cell in enumerate(cells):
            page.write(360 + 94 * column, y, cell, anchor="ra")
        y += _LINE
    notes = [*words.small_print([result]), words.accuracy_note(explanation), FOOTNOTE]
    return page.image(page.flow(_GAP, y + 10, notes, colour=_FAINT) + 10)


def draw_grid(title: str, finding: str, panels: list[Panel]) -> Image.Image:
    """Draw the photograph and each map, five to a row, at print resolution."""
    across, side, first = _TILE + 8, PRINT_SCALE * _TILE, panels[0].result
    page = Page(_COLUMNS * across + 2 * _GAP - 8, PRINT_SCALE)
    bottom = page.flow(_GAP, page.flow(_GAP, 12, [title], 21) + 4, [finding], 15)
    whole = all(x.result.explanation.placement.is_whole for x in panels)
    overlays, heats = zip(*(draw_overlay(x.result, side, whole=whole) for x in panels), strict=True)
    tiles = [(x.title, overlay, x.note) for x, overlay in zip(panels, overlays, strict=True)]
    # Past two rows it comes last, so that each architecture's five models keep a row.
    place = len(tiles) if len(tiles) >= 2 * _COLUMNS else 0
    tiles.insert(place, ("Photograph", draw_photograph(first, side, whole=whole), ""))
    for start in range(0, len(tiles), _COLUMNS):
        row = [(_GAP + across * n, *tile) for n, tile in enumerate(tiles[start:][:_COLUMNS])]
        top = max(page.flow(x, bottom + 8, [name], width=_TILE) for x, name, _, _ in row)
        for x, _, picture, note in row:
            page.paste(x, top, picture)
            below = page.flow(x, top + _TILE + 3, note.splitlines(), 11, _FAINT, _TILE)
            bottom = max(bottom, below)
    top_label = "each map's own top" if any(heat.top_label for heat in heats) else None
    y = page.key(_GAP, bottom + 10, Heat(None, top_label, [x for h in heats for x in h.lines]))
    notes = [*words.small_print([panel.result for panel in panels]), FOOTNOTE]
    return page.image(page.flow(_GAP, y + 6, notes, colour=_FAINT) + 10)


def line_key(heat: Heat) -> str:
    """Say in words what each kind of line over a map means."""
    said = (f"{x.label} ({_LOOKS[x.kind, x.colour]})" for x in heat.lines)
    return " · ".join(dict.fromkeys(said))


def colour_bar(width: int, height: int) -> Image.Image:
    return Image.fromarray(cv2.resize(colours.heat_table()[None, :, :3], (width, height)))


def _dashes(outline: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut a closed line into dashes of about equal length, whatever the spacing of its points."""
    closed = np.vstack([outline, outline[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    count = max(round(_DASHES * along[-1] / size), 4)
    places = (np.arange(count)[:, None] + [0, 0.3, 0.55]) * along[-1] / count
    return list(np.stack([np.interp(places, along, axis) for axis in closed.T], axis=-1))


@functools.lru_cache(maxsize=128)
def _wrapped(text: str, size: int, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and _font(size).getlength(f"{lines[-1]} {word}") <= 0.97 * width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, int, int]:
    """Give text as a mask, with its offset. Most of it recurs from figure to figure."""
    font = _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    stamp = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stamp).text((-left, -top), text, 255, font, anchor)
    return stamp, left, top


_font = functools.cache(ImageFont.load_default)
