"""A user's corrections to one photograph: its turn, and each eye's side and outlines."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from fundus_core.anatomy.outlines import POINTS, Outlines, OutlineSource
from fundus_core.photos.orientation import TURNS, Orientation
from fundus_core.photos.photograph import Side
from fundus_core.records.store import Key, Kind, Record

KINDS: tuple[Kind, ...] = ("turn", "side", "outlines")
TURN_NAMES = {
    Orientation(turn, mirror): f"{turn}{'-mirrored' * mirror}"
    for turn in TURNS
    for mirror in (False, True)
}
_LINES = ("disc", "cup", "cropped_on")


@dataclass(frozen=True)
class Corrections:
    """Each record's kind, part, name and JSON, in a form that can be hashed and compared."""

    values: tuple[tuple[str, int, str, str], ...] = ()

    @classmethod
    def of(cls, records: Iterable[Record]) -> Corrections:
        own = ((k.kind, k.part, k.name, json.dumps(x)) for k, x, _ in records if k.kind in KINDS)
        return cls(tuple(sorted(own)))

    def __bool__(self) -> bool:
        return bool(self.values)

    @property
    def orientation(self) -> Orientation | None:
        stated = self._value("turn", 1)
        return next((turn for turn, name in TURN_NAMES.items() if name == stated), None)

    def side(self, part: int | None) -> Side | None:
        side: Side | None = self._value("side", part or 1)
        return side

    def outlines(self, part: int | None, orientation: Orientation | None) -> Outlines | None:
        key = outlines_key("", part, orientation)
        stored = self._value(key.kind, key.part, key.name)
        return stored and outlines_from(stored)

    def without(self, kind: Kind) -> Corrections:
        return Corrections(tuple(each for each in self.values if each[0] != kind))

    def _value(self, kind: str, part: int, name: str = "") -> Any:
        return next((json.loads(x) for *key, x in self.values if key == [kind, part, name]), None)


def outlines_key(photograph: str, part: int | None, orientation: Orientation | None) -> Key:
    """Outlines fit only the turn that they were drawn in."""
    return Key("outlines", photograph, part or 1, TURN_NAMES[orientation or Orientation()])


def outlines_value(outlines: Outlines) -> dict[str, Any]:
    lines = {name: getattr(outlines, name) for name in _LINES}
    return {"source": outlines.source} | {n: x.tolist() for n, x in lines.items() if x is not None}


def outlines_from(stored: dict[str, Any]) -> Outlines:
    """Raises ValueError or KeyError for what `outlines_value` cannot have given."""
    lines = {n: np.array(stored[n], float).reshape(POINTS, 2) for n in _LINES if n in stored}
    if stored["source"] not in get_args(OutlineSource) or not np.isfinite([*lines.values()]).all():
        raise ValueError(stored["source"])
    return Outlines(lines["disc"], lines.get("cup"), stored["source"], lines.get("cropped_on"))
