"""Many maps of one eye, side by side."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from fundus_core.dashboard.shared import downloads, live, viewer
from fundus_core.dashboard.shared.components import mount
from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.figures.saving import Caption
from fundus_core.figures.still import Panel
from fundus_core.metrics.ranks import Ranks
from fundus_core.metrics.sector_scores import Scores
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Display, Result
from fundus_core.text.eyes import side_note
from fundus_core.text.predictions import NOT_A_DIAGNOSIS
from fundus_core.text.results import scoring_note, small_print, tile_note

_SIZE, _SHARPEST = 224, 560


@dataclass(frozen=True, eq=False)
class Subject:
    """What a comparison is of, and how its maps are drawn and scored."""

    item: Item
    eye: Eye
    choice: Choice
    display: Display
    whole: bool = False  # whether tiles show the whole photograph


@dataclass(frozen=True, eq=False)
class Tile:
    """A place in the grid. Only a finished map has a `result` and ranks."""

    title: str
    state: str
    layers: dict[str, Any]
    result: Result | None = None
    ranks: Ranks | None = None
    remark: str = ""

    @property
    def name(self) -> str:
        """The title for a chart, which has no note under it."""
        return f"{self.title} (estimate)" if self.state == "estimate" else self.title

    @property
    def note(self) -> str:
        said = tile_note(self.result) if self.result else self.state.capitalize()
        return f"{said}\n{self.remark}".strip()


def live_tiles(subject: Subject, choices: list[tuple[str, Choice]], doing: str) -> list[Tile]:
    """Make a tile for each titled choice. What has not changed since the last redraw is reused."""
    eye, display = subject.eye, subject.display
    explanations = live.live_maps(eye, [x for _, x in choices], doing)
    scoring = (
        eye.outlines.disc.tobytes(),
        eye.side,
        subject.whole,
        repr(replace(display, opacity=0)),
    )
    earlier, st.session_state["tiles"] = st.session_state.get("tiles", {}), {}
    tiles = []
    for (title, _), each in zip(choices, explanations, strict=True):
        if each is None:
            tiles.append(Tile(title, "waiting", {}))
            continue
        key = (title, zlib.crc32(np.ascontiguousarray(each.map).data), each.is_final, scoring)
        # No explanation is kept: it would keep a forgotten upload in memory.
        st.session_state["tiles"][key] = worked_out = earlier.get(key) or _work_out(each, subject)
        layers, scores, ranks = worked_out
        result = Result(each, display, scores)
        state = viewer.state_of(result)
        tiles.append(Tile(title, state, layers, result if each.is_final else None, ranks))
    return tiles


def results_of(tiles: list[Tile]) -> list[Result]:
    return [tile.result for tile in tiles if tile.result]


def show_grid(
    subject: Subject, groups: dict[str, list[Tile | None]], chosen: str = "", columns: int = 5
) -> None:
    """Show rows of tiles under their headings. None is the photograph, and `chosen` a title to mark."""
    scene = viewer.scene_of(
        subject.item, subject.eye, _SIZE, subject.display, _SHARPEST, whole=subject.whole
    )
    clean = {"title": scene["title"], "note": side_note(subject.eye.laterality)}
    drawn = [
        {"heading": heading, "tiles": [_drawn(tile) if tile else clean for tile in tiles]}
        for heading, tiles in groups.items()
    ]
    scoring = scoring_note(subject.display)
    data = {"scene": scene, "groups": drawn, "chosen": chosen, "scoring": scoring}
    mount("grid", data | {"columns": columns})
    viewer.show_doubts(results_of([tile for tiles in groups.values() for tile in tiles if tile]))


def save_grid(subject: Subject, tiles: list[Tile], what: str, title: str, finding: str) -> None:
    panels = [Panel(tile.title, tile.result, tile.note) for tile in tiles if tile.result]
    downloads.save_grid(downloads.file_name(subject.eye, what), title, finding, panels)


def caption_of(results: list[Result], what: str, title: str, *notes: str) -> Caption:
    """Caption a saved chart of these results with what they are, and their doubts."""
    name = downloads.file_name(results[0].explanation.eye, what)
    return Caption(name, title, [*notes, *small_print(results), NOT_A_DIAGNOSIS])


def _work_out(
    explanation: Explanation, subject: Subject
) -> tuple[dict[str, Any], Scores | None, Ranks | None]:
    is_final, display = explanation.is_final, subject.display
    result = Result.of(explanation, display) if is_final else Result(explanation, display, None)
    layers = viewer.map_layers(result, _SIZE, whole=subject.whole)
    return layers, result.scores, result.ranks() if is_final else None


def _drawn(tile: Tile) -> dict[str, Any]:
    return {"title": tile.title, "state": tile.state, "note": tile.note, "map": tile.layers}
