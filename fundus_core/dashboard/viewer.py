"""The clean photograph beside the overlay."""

from typing import Any

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.dashboard.components import data_uri, mount, points
from fundus_core.dashboard.controls import Choice, Display
from fundus_core.dashboard.visitor import Item
from fundus_core.figures import colours, words
from fundus_core.figures.scene import anatomy_layer, heat_layer
from fundus_core.pipeline.explanation import Explanation
from fundus_core.pipeline.eye import Eye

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
    size = choice.model.size
    anatomy = anatomy_layer(eye, size, SCHEMES[display.scheme])
    heat = explanation and heat_layer(explanation, display.threshold)
    shown = set(display.layers)
    sectors = anatomy.sectors if "Sectors" in shown else {}
    state = _state(explanation)
    title = words.map_title(choice.method, choice.model)
    data: dict[str, Any] = {
        "eye": item.id,
        "size": size,
        "state": state,
        "colours": COLOURS,
        "photograph": data_uri(eye.crop(min(eye.frame(size).side, _SHARPEST))),
        "photographTitle": _photograph_title(item),
        "overlayTitle": title if state == "final" else f"{state.capitalize()}: {title}",
        "provenance": f"{words.side_note(eye.laterality)}\n{words.OUTLINE_SOURCES[eye.outlines.source]}",
        "redFree": "Red-free" in shown,
        "opacity": display.opacity,
        "byModel": anatomy.by_model,
        "disc": points(anatomy.disc) if "Disc" in shown else None,
        "cup": points(anatomy.cup) if "Cup" in shown else None,
        "sectors": [points(wedge) for wedge in sectors.values()],
        "labels": {name: points(anatomy.labels[name]) for name in sectors},
    }
    if heat and "Map" in shown:
        data |= {"heat": data_uri(heat.picture), "topLabel": heat.top_label}
    if heat and "Strongest" in shown:
        data |= {
            "strongest": [points(line) for line in heat.strongest],
            "strongestLabel": f"Strongest: over {display.threshold:.0%} of the maximum",
        }
    mount("viewer", data)


def _state(explanation: Explanation | None) -> str:
    if explanation is None:
        return "no map"
    if explanation.progress.step.done < 1:
        return "sharpening"
    if explanation.is_empty:
        return "empty"
    return "estimate" if words.is_estimate(explanation) else "final"


def _photograph_title(item: Item) -> str:
    name = f"Photograph {item.label}" if item.label.isdigit() else item.label
    labels = [item.entry.diagnosis and f"labelled {item.entry.diagnosis}"]
    labels.append(
        item.entry.split and {"train": "training set", "test": "test set"}[item.entry.split]
    )
    return " · ".join([name, *filter(None, labels)])
