"""The clean photograph beside the overlay, and the parts of it that a grid of maps shares."""

from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import identity, selection
from fundus_core.dashboard.shared.components import data_uri, mount, points
from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.figures import colours
from fundus_core.figures.scene import (
    RED_FREE_GAIN,
    anatomy_layer,
    frame_on,
    heat_layer,
    heat_size,
    overview,
    photograph_in,
)
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Display, Result
from fundus_core.text.doubts import QUESTIONS, doubt_sentences
from fundus_core.text.eyes import OUTLINE_SOURCES, side_note
from fundus_core.text.results import map_title

WHOLE = "whole"
_SHARPEST = 896
_SPLITS = {"train": "training set", "test": "test set"}
COLOURS = {
    "heat": colours.HEAT,
    "disc": colours.DISC,
    "cup": colours.CUP,
}


def show_viewer(
    item: Item, eye: Eye, choice: Choice, result: Result | None, display: Display
) -> None:
    """Show both pictures. Titles travel with them, so that no picture gets another's title."""
    size, state, title = choice.model.size, state_of(result), map_title(choice.method, choice.model)
    # The switch leads away from what the model sees, to the other view.
    sees_whole, is_switched = bool(choice.model.input.fit), selection.is_on(WHOLE)
    whole, has_overview = sees_whole and not is_switched, is_switched and not sees_whole
    way_back = "Zoom to the disc" if whole else "Disc"
    data = {
        "scene": scene_of(item, eye, size, display, _SHARPEST, whole=whole),
        "map": map_layers(result, size, whole=whole) if result else {},
        "whole": has_overview and data_uri(overview(eye.photograph.pixels, _SHARPEST)),
        "toggle": way_back if whole or has_overview else "Whole photograph",
        "state": state,
        "overlayTitle": title if state == "final" else f"{state.capitalize()}: {title}",
    }
    mount("viewer", data, lambda _: selection.change(**{WHOLE: not is_switched}))


def show_doubts(results: list[Result], key: str = "doubts") -> None:
    """List the doubts under the pictures. A question, or that they are simulated, is above."""
    if doubts := doubt_sentences(results, without=[*QUESTIONS, "simulated"]):
        st.container(key=key).text(" ".join(doubts))


def scene_of(
    item: Item, eye: Eye, size: int, display: Display, sharpest: int, *, whole: bool = False
) -> dict[str, Any]:
    """Describe all but the map, in the coordinates of a crop of `size`."""
    anatomy = anatomy_layer(eye, size, display, whole=whole)
    return {
        "eye": item.id + " whole" * whole,
        "size": size,
        "colours": COLOURS,
        "photograph": data_uri(
            photograph_in(eye, min(frame_on(eye, size, whole=whole).side, sharpest), whole=whole)
        ),
        "title": photograph_title(item, eye),
        "isSimulated": eye.is_simulated,
        "provenance": f"{side_note(eye.laterality)}\n{OUTLINE_SOURCES[eye.outlines.source]}",
        "redFree": RED_FREE_GAIN if "Red-free" in display.layers else None,
        "opacity": display.opacity,
        "byModel": anatomy.is_dashed,
        "disc": points(anatomy.disc),
        "cup": points(anatomy.cup),
        "spokes": list(map(points, anatomy.spokes)),
        "labels": {name: points(place) for name, place in anatomy.labels.items()},
    }


def map_layers(result: Result, size: int, *, whole: bool = False) -> dict[str, Any]:
    heat, scale = heat_layer(result, whole=whole), size / heat_size(result)
    return {
        "heat": None if heat.picture is None else data_uri(heat.picture),
        "topLabel": heat.top_label,
        "lines": [
            vars(each) | {"lines": [points((x + 0.5) * scale - 0.5) for x in each.lines]}
            for each in heat.lines
        ],
    }


def state_of(result: Result | None) -> str:
    if result is None:
        return "no map"
    if not result.explanation.is_final:
        return "sharpening"
    return next((doubt for doubt in result.doubts if doubt in ("empty", "estimate")), "final")


def photograph_name(item: Item) -> str:
    return f"Photograph {item.label}" if item.label.isdigit() else item.label


def photograph_title(item: Item, eye: Eye) -> str:
    diagnosis, split = identity.diagnosis_of(item), item.entry.split
    labels = [diagnosis and f"labelled {diagnosis}", split and _SPLITS[split]]
    if eye.is_simulated:  # a diagnosis was made of the real eye
        labels = ["simulated"]
    whose, name = identity.whose(item, eye.side), photograph_name(item)
    return " · ".join(filter(None, [whose, *labels, name] if whose else [name, *labels]))
