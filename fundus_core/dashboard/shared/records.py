"""Where a visitor's records go: those of a data folder to disk, and all others to memory."""

from collections.abc import Iterable

from fundus_core.dashboard.shared.privacy import has_secret
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.records.store import Kind, Record, Store, by_file, key_of, saved_store


def folder_store(visitor: Visitor) -> Store:
    """A stranger at a public demo neither sees the owner's records nor adds to them."""
    return saved_store() if has_secret() else visitor.records


def store_of(visitor: Visitor, item: Item) -> Store:
    return visitor.records if item.key else folder_store(visitor)


def photograph_of(item: Item) -> str:
    """Give the name under which the records know a photograph."""
    return item.key or key_of(item.entry.path)


def records_of(visitor: Visitor, items: Iterable[Item], *kinds: Kind) -> dict[Item, list[Record]]:
    """Give the records of those kinds, or of every kind, for each of the items that has any."""
    items, in_memory = list(items), visitor.records.all(*kinds)
    files = by_file(folder_store(visitor).all(*kinds), (x.entry.path for x in items if not x.key))
    found = {
        item: [x for x in in_memory if x.key.photograph == item.key]
        if item.key
        else files.get(item.entry.path, [])
        for item in items
    }
    return {item: records for item, records in found.items() if records}
