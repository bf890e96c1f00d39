"""A table whose order is part of the selection, and whose rows open something when clicked."""

from collections.abc import Callable, Mapping
from typing import Any

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import mount

_LONG = 40


def show_sortable_table(
    name: str,
    rows: Mapping[str, Mapping[str, Any]],
    marked: str | None,
    on_open: Callable[[str], None],
    formats: Mapping[str, Callable[[Any], str]],
    bars: str | None = None,
) -> list[str]:
    """Show rows of values by heading, and give the rows' keys in the order of the screen.

    The selection holds the order under `name`. A click gives `on_open` the row's key. Empty cells
    sort last, and an empty column is left out. The column `bars` draws its shares as bars too.
    """
    first = next(iter(rows.values()))
    headings = [x for x in first if any(row[x] is not None for row in rows.values())]
    order = selection.text(name) or ""
    by, is_descending = order.removeprefix("-"), order.startswith("-")
    known = [key for key, row in rows.items() if row.get(by) is not None]
    keys = sorted(known, key=lambda key: rows[key][by], reverse=is_descending)
    keys += [key for key, row in rows.items() if row.get(by) is None]

    def cell(heading: str, value: Any) -> dict[str, Any]:
        text = "" if value is None else formats.get(heading, str)(value)
        bar = {"bar": value} if heading == bars else {}
        return {"text": text} | bar | ({"kind": "long"} if len(text) > _LONG else {})

    def act(action: dict[str, str]) -> None:
        if "open" in action:
            on_open(action["open"])
        else:
            is_second_click = selection.text(name) == action["sort"]
            selection.change(**{name: "-" * is_second_click + action["sort"]})

    direction = {by: "descending" if is_descending else "ascending"}
    data = {
        "kind": "list",
        "columns": [{"text": x, "key": x, "sorted": direction.get(x)} for x in headings],
        "rows": [{"key": key, "cells": [cell(x, rows[key][x]) for x in headings]} for key in keys],
        "marked": marked,
    }
    mount("table", data, act, f"table-{name}")
    return keys
