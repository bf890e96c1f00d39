"""Many maps of one eye, side by side."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from fundus_core.dashboard.shared import live, viewer
from fundus_core.dashboard.shared.components import mount
from fundus_core.dashboard.shared.controls import Choice, Display
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.metrics.ranks import Ranks
from fundus_core.metrics.sector_scores import Scores
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.text import sentences

_SIZE, _SHARPEST = 224, 560


@dataclass(frozen=True, eq=False)
class Subject:
    """What a comparison is of, and how its maps are drawn and scored."""

    item: Item
    eye: Eye
    choice: Choice
    display: Display
    measure: str


@dataclass(frozen=True, eq=False)
class Tile:
    """Only a finished map has scores and ranks."""

    title: str
    explanation: Explanation | None
    layers: dict[str, Any]
    scores: Scores | None
    ranks: Ranks | None
    remark: str = ""

    @property
    def name(self) -> str:
        """For a chart, which has no note under it."""
        is_estimate = self.explanation and sentences.is_estimate(self.explanation)
        return f"{self.title} (estimate)" if is_estimate else self.title

    @property
    def is_final(self) -> bool:
        return bool(self.explanation and self.explanation.is_final)


def live_tiles(subject: Subject, choices: list[tuple[str, Choice]], doing: str) -> list[Tile]:
    """A tile for each titled choice. One that has not changed since the last redraw is reused."""
    explanations = live.live_maps(subject.item, subject.eye, [x for _, x in choices], doing)
    eye, display = subject.eye, subject.display
    scoring = (eye.outlines.disc.tobytes(), eye.side, display.scheme, display.threshold)
    earlier, st.session_state["tiles"] = st.session_state.get("tiles", {}), {}
    tiles = []
    for (title, _), each in zip(choices, explanations, strict=True):
        state = each and (zlib.crc32(np.ascontiguousarray(each.map).data), each.is_final)
        key = (title, state, scoring, subject.measure)
        st.session_state["tiles"][key] = tile = earlier.get(key) or _tile(title, each, subject)
        tiles.append(replace(tile, explanation=each))
    return tiles


def show_sheet(subject: Subject, groups: dict[str, list[Tile | None]], chosen: str = "") -> None:
    """Rows of tiles under their headings. None is the clean photograph. `chosen` is a title to mark."""
    scene = viewer.scene_of(subject.item, subject.eye, _SIZE, subject.display, _SHARPEST)
    clean = {"title": scene["title"], "note": sentences.side_note(subject.eye.laterality)}
    drawn = [
        {"heading": heading, "tiles": [_drawn(x, subject.display) if x else clean for x in tiles]}
        for heading, tiles in groups.items()
    ]
    mount("sheet", {"scene": scene, "groups": drawn, "chosen": chosen})


def _tile(title: str, explanation: Explanation | None, subject: Subject) -> Tile:
    scheme, threshold = subject.display.scheme, subject.display.threshold
    scores = ranks = None
    if explanation and explanation.is_final:
        scores = explanation.scores(scheme, threshold)
        if (regions := subject.eye.regions(len(explanation.crop), scheme)) is not None:
            ranks = Ranks.of_map(explanation.map, regions, subject.measure, threshold)
    return Tile(title, None, viewer.map_layers(explanation, _SIZE, threshold), scores, ranks)


def _drawn(tile: Tile, display: Display) -> dict[str, Any]:
    state = viewer.state_of(tile.explanation) if tile.explanation else "waiting"
    note = state.capitalize()
    if tile.explanation and tile.is_final:
        note = f"{sentences.tile_note(tile.explanation, tile.scores)}\n{tile.remark}".strip()
    layers = viewer.shown_of(tile.layers, display)
    return {"title": tile.title, "state": state, "note": note, "map": layers}
