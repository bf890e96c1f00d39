"""A table whose order is part of the selection, and whose rows can open something when clicked."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.components import mount
from fundus_core.datasets.survey import natural
from fundus_core.datasets.words import read_number

_LONG = 40
_PAGE = 100


def show_sortable_table(
    name: str,
    rows: Mapping[str, Mapping[str, Any]],
    formats: Mapping[str, Callable[[Any], str]],
    *,
    marked: str | None = None,
    on_open: Callable[[str], None] | None = None,
    bars: str | None = None,
    hints: Mapping[str, str] | None = None,
    totals: Collection[str] = (),
    tall: bool = False,
) -> list[str]:
    """Show rows of values by heading, and give the rows' keys in the order of the screen.

    The selection holds the order under `name`. Empty cells sort last, and an empty column is left
    out. With `on_open`, which is given a clicked row's key, the table scrolls, and has pages.
    The column `bars` draws its shares as bars too, `hints` explain headings, and `totals` are bold.
    A `tall` table may fill the window.
    """
    first = next(iter(rows.values()))
    headings = [x for x in first if any(row[x] is not None for row in rows.values())]
    order = selection.text(name) or ""
    by, is_descending = order.removeprefix("-"), order.startswith("-")
    known = [key for key, row in rows.items() if row.get(by) is not None]
    keys = sorted(known, key=lambda key: _sortable(rows[key][by]), reverse=is_descending)
    keys += [key for key, row in rows.items() if row.get(by) is None]

    def cell(key: str, heading: str) -> dict[str, Any]:
        value = rows[key][heading]
        text = "" if value is None else formats.get(heading, str)(value)
        kind = "total" if key in totals else "long" if len(text) > _LONG else None
        return {"text": text, "kind": kind} | ({"bar": value} if heading == bars else {})

    def act(action: dict[str, str]) -> None:
        if on_open and "open" in action:
            on_open(action["open"])
        else:
            is_second_click = selection.text(name) == action["sort"]
            selection.change(**{name: "-" * is_second_click + action["sort"], f"{name}-page": None})

    place, shown = st.container(), keys
    if (pages := -(-len(keys) // _PAGE)) > 1:
        number = selection.number_in(f"{name}-page", 1, pages, 1)
        initial, bound = selection.watch(
            f"{name}-page", number, lambda new: selection.change(**{f"{name}-page": new}), pages
        )
        st.pagination(pages, default=initial, **bound)
        shown = keys[(number - 1) * _PAGE : number * _PAGE]
    direction = {by: "descending" if is_descending else "ascending"}
    data = {
        "kind": "list" + " tall" * tall if on_open else "list whole",
        "columns": [
            {"text": x, "key": x, "sorted": direction.get(x), "hint": (hints or {}).get(x)}
            for x in headings
        ],
        "rows": [
            {"key": on_open and key, "cells": [cell(key, x) for x in headings]} for key in shown
        ],
        "marked": marked,
    }
    with place:
        mount("table", data, act, f"table-{name}")
    return keys


def _sortable(value: Any) -> tuple[bool, Any]:
    """Text that is a number sorts as one, before all other text."""
    if isinstance(value, str) and (number := read_number(value)) is None:
        return True, natural(value)
    return False, number if isinstance(value, str) else value
