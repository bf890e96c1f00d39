"""Records as a JSON file, for a backup or for another reader. It names no photograph or patient."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.records.corrections import TURN_NAMES, outlines_from
from fundus_core.records.readings import Reading
from fundus_core.records.slides import Slide
from fundus_core.records.store import Key, Record, Store

FORMAT = 1
MOST_MEGABYTES = 100
# Each raises if a value is not of its kind.
_CHECKS: dict[str, Callable[[Any], object]] = {
    "turn": list(TURN_NAMES.values()).index,
    "side": list(SIDE_NAMES).index,
    "outlines": outlines_from,
    "reading": lambda value: Reading(**value),
    "slide": lambda value: Slide(**value),
}


class Merged(NamedTuple):
    """How many records were new, replaced an older reading, or lost to one of the store's."""

    added: int = 0
    updated: int = 0
    kept: int = 0

    @property
    def sentence(self) -> str:
        return (
            f"Records added: {self.added:,}."
            + f" Readings replaced by the same reader's later ones: {self.updated:,}."
            * bool(self.updated)
            + f" Left out, because yours differ: {self.kept:,}." * bool(self.kept)
        )


def records_file(records: Iterable[Record]) -> bytes:
    rows = [
        key._asdict() | {"value": value, "saved": saved}
        for key, value, saved in records
        if key.kind in _CHECKS
    ]
    return json.dumps({"format": FORMAT, "records": rows}).encode()


def read_records(content: bytes) -> list[Record]:
    """Read a whole file, or raise."""
    if len(content) > MOST_MEGABYTES * 10**6:
        raise UnreadableFile(f"The file is larger than the limit of {MOST_MEGABYTES} MB.")
    try:
        stored = json.loads(content)
        if is_newer := stored["format"] > FORMAT:
            stored["records"] = []
        records = [_checked(**row) for row in stored["records"]]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError, FundusError) as error:
        raise UnreadableFile("The file does not hold records that were exported here.") from error
    if is_newer:
        raise UnreadableFile("These records come from a newer fundus-saliency. Upgrade it.")
    return records


def merge(store: Store, records: Iterable[Record]) -> Merged:
    """Add records. The store's own stay, except a reading that the same reader changed later."""
    own, records = {record.key: record for record in store.all()}, list(records)
    added = [x for x in records if x.key not in own]
    differing = [x for x in records if x.key in own and x.value != own[x.key].value]
    later = [x for x in differing if x.key.kind == "reading" and x.saved > own[x.key].saved]
    store.add(added + later)
    return Merged(len(added), len(later), len(differing) - len(later))


def _checked(kind: Any, photograph: str, part: int, name: str, value: Any, saved: float) -> Record:
    _CHECKS[kind](value)
    json.dumps([value, saved], allow_nan=False)
    "".join([photograph, name]).encode()  # which only text passes
    if type(part) is not int or not 1 <= part < 100:
        raise ValueError(part)
    return Record(Key(kind, photograph, part, name), value, float(saved))
