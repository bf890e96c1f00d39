"""The sample photograph, and simulated versions of it that the rim edit makes when they are shown."""

import functools
from dataclasses import replace

from fundus_core.dashboard.shared.components import data_uri
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused
from fundus_core.locations import sample_photograph
from fundus_core.photos.orientation import Orientation
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import Case, eyes_of, only_eye, open_case
from fundus_core.tasks.simulation import simulate
from fundus_core.tasks.task import Runner
from fundus_core.worker.engine import shared_engine

_ENTRY = Entry(sample_photograph())
SAMPLES = {
    item.id: replace(item, key=item.id)
    for item in (
        Item("sample-inferior", "Inferior notch", _ENTRY, thin={"all": 0.35, "TI": 0.6}),
        Item("sample-superior", "Superior notch", _ENTRY, thin={"all": 0.3, "TS": 0.6}),
        Item("sample-advanced", "Advanced cupping", _ENTRY, thin={"all": 0.65}),
        Item("sample", "Sample", _ENTRY),
    )
}
CREDIT = (
    "The sample is a healthy left eye, by Mikael Häggström (CC0). "
    "The other three are simulated: the same photograph with its rim edited."
)

_made: dict[str, Eye] = {}


def sample_eyes(item: Item, orientation: Orientation | None, run: Runner) -> list[Eye | Refused]:
    """Give a sample's eye, as `eyes_of` does. It is edited upright, so a notch turns with it."""
    if item.id not in _made:
        if not (found := eyes_of(_healthy(), run)):
            return []
        _made[item.id] = simulate(only_eye(found), item.thin or {})
    eye = _made[item.id]
    if orientation is None:
        return [eye]
    outlines = eye.outlines.moved(lambda line: orientation.of_points(line, eye.photograph.pixels))
    return eyes_of(
        Case(eye.photograph.oriented(orientation), outlines, None, None, None, None), run
    )


def thumbnail(item: Item, size: int) -> str | None:
    """Give the disc as a data URI, or None until it has been found."""
    engine = shared_engine()
    for eye in sample_eyes(item, None, lambda tasks: [engine.ask(tasks[0], "samples").result]):
        if isinstance(eye, Eye):
            return data_uri(eye.crop(size))
    return None


@functools.cache
def _healthy() -> Case:
    return open_case(_ENTRY)
