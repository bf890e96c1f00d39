"""Records in words."""

from collections import Counter
from collections.abc import Iterable

from fundus_core.records.store import Record
from fundus_core.text.words import listed

_NOUNS = {
    "reading": "reading",
    "slide": "bookmark",
    **dict.fromkeys(("turn", "side", "outlines"), "correction"),
}


def counted(records: Iterable[Record]) -> str:
    counts = Counter(_NOUNS[x.key.kind] for x in records if x.key.kind in _NOUNS)
    parts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items()]
    return f"{listed(parts)}." if parts else "Nothing is recorded yet."
