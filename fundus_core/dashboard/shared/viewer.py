"""The clean photograph beside the overlay, and the parts of it that a sheet of maps shares."""

from typing import Any

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.dashboard.shared.components import data_uri, mount, points
from fundus_core.dashboard.shared.controls import Choice, Display
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.figures import colours
from fundus_core.figures.scene import anatomy_layer, heat_layer
from fundus_core.tasks.explanation import Explanation
from fundus_core.tasks.eye import Eye
from fundus_core.text import sentences

_SHARPEST = 896
COLOURS = {
    "heat": colours.HEAT,
    "strongest": colours.STRONGEST,
    "disc": colours.DISC,
    "cup": colours.CUP,
}


def show_viewer(
    item: Item, eye: Eye, choice: Choice, explanation: Explanation | None, display: Display
) -> None:
    """Titles travel with the pictures, so neither can be shown with the other's predecessor."""
    size, state = choice.model.size, state_of(explanation)
    title = sentences.map_title(choice.method, choice.model)
    data = {
        "scene": scene_of(item, eye, size, display, _SHARPEST),
        "map": shown_of(map_layers(explanation, size, display.threshold), display),
        "state": state,
        "overlayTitle": title if state == "final" else f"{state.capitalize()}: {title}",
    }
    mount("viewer", data)


def scene_of(item: Item, eye: Eye, size: int, display: Display, sharpest: int) -> dict[str, Any]:
    """All but the map, in the coordinates of a crop of `size`."""
    anatomy, shown = anatomy_layer(eye, size, SCHEMES[display.scheme]), display.layers
    sectors = anatomy.sectors if "Sectors" in shown else {}
    return {
        "eye": item.id,
        "size": size,
        "colours": COLOURS,
        "photograph": data_uri(eye.crop(min(eye.frame(size).side, sharpest))),
        "title": photograph_title(item),
        "provenance": f"{sentences.side_note(eye.laterality)}\n"
        f"{sentences.OUTLINE_SOURCES[eye.outlines.source]}",
        "redFree": "Red-free" in shown,
        "opacity": display.opacity,
        "byModel": anatomy.by_model,
        "disc": points(anatomy.disc) if "Disc" in shown else None,
        "cup": points(anatomy.cup) if "Cup" in shown else None,
        "sectors": [points(wedge) for wedge in sectors.values()],
        "labels": {name: points(anatomy.labels[name]) for name in sectors},
        "strongestLabel": f"Strongest: over {display.threshold:.0%} of the maximum",
    }


def map_layers(explanation: Explanation | None, size: int, threshold: float) -> dict[str, Any]:
    if not (explanation and (heat := heat_layer(explanation, threshold))):
        return {}
    lines = [points((x + 0.5) * size / len(explanation.crop) - 0.5) for x in heat.strongest]
    return {"heat": data_uri(heat.picture), "topLabel": heat.top_label, "strongest": lines}


def shown_of(layers: dict[str, Any], display: Display) -> dict[str, Any]:
    switches = {"heat": "Map", "topLabel": "Map", "strongest": "Strongest"}
    return {key: layer for key, layer in layers.items() if switches[key] in display.layers}


def state_of(explanation: Explanation | None) -> str:
    if explanation is None:
        return "no map"
    if not explanation.is_final:
        return "sharpening"
    if explanation.is_empty:
        return "empty"
    return "estimate" if sentences.is_estimate(explanation) else "final"


def photograph_title(item: Item) -> str:
    name = f"Photograph {item.label}" if item.label.isdigit() else item.label
    labels = [item.entry.diagnosis and f"labelled {item.entry.diagnosis}"]
    labels.append(
        item.entry.split and {"train": "training set", "test": "test set"}[item.entry.split]
    )
    return " · ".join([name, *filter(None, labels)])
