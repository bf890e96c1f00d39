"""The gallery's search and filters. What is typed or picked from a table never enters the address."""

import json
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared import identity, selection
from fundus_core.dashboard.shared.visitor import Item
from fundus_core.datasets.words import read_number

_FACTS = {"diagnosis": "label", "split": "split"}
_MOST_CHOICES = 30
_SIDE_WORDS = {"OD": "od right", "OS": "os left"}


def filtered(items: list[Item], *, blind: bool = False) -> list[Item]:
    """Keep the items that pass. For a `blind` reader, nothing that hints at a diagnosis filters."""
    for fact in _offered(items, blind):
        wanted = selection.one_of(_FACTS[fact], _values(items, fact), None)
        items = [x for x in items if wanted in (None, getattr(x.entry, fact) or "unlabelled")]
    if not (items and identity.may_name(items[0])):
        return items
    if words := selection.private("search").casefold().split():
        items = _found(items, words, blind)
    header, wanted = selection.private("column"), _cells_wanted()
    if header and wanted and not blind:
        items = [x for x in items if _passes(dict(x.entry.columns).get(header), wanted)]
    return items


def show_filters(items: list[Item], *, blind: bool = False) -> None:
    if identity.may_name(items[0]):
        initial, bound = selection.watch(
            "search", selection.private("search"), lambda x: selection.keep(search=x.strip())
        )
        st.text_input(
            "Search",
            initial,
            placeholder="Search by patient, file or note",
            icon=":material/search:",
            label_visibility="collapsed",
            **bound,
        )
    for fact in _offered(items, blind):
        selection.one(
            st.pills, fact.capitalize(), _values(items, fact), _FACTS[fact], None,
            format_func=str.capitalize, label_visibility="collapsed",
        )  # fmt: skip
    if identity.may_name(items[0]) and not blind:
        _column_filter(items)


def _offered(items: list[Item], blind: bool) -> list[str]:
    facts = ["split"] if blind or identity.is_hidden() else _FACTS
    return [fact for fact in facts if len(_values(items, fact)) > 1]


def _values(items: list[Item], fact: str) -> list[str]:
    return sorted({getattr(item.entry, fact) or "unlabelled" for item in items})


def _found(items: list[Item], words: list[str], blind: bool) -> list[Item]:
    """A patient's exact name finds only that patient, so 46 finds neither 146 nor an age of 46."""
    for word in words:
        exact = [x for x in items if word == (x.entry.patient or x.alias or "").casefold()]
        sided = [x for x in items if word in _SIDE_WORDS.get(x.entry.side or "", "").split()]
        items = exact or sided or [x for x in items if word in _text_of(x, blind)]
    return items


def _text_of(item: Item, blind: bool) -> str:
    entry = item.entry
    cells = [] if blind else [cell for _, cell in entry.columns]
    named = [entry.path.name, entry.patient or item.alias, entry.visit, entry.date, *cells]
    return "\n".join(map(str, filter(None, named))).casefold()


def _column_filter(items: list[Item]) -> None:
    headers = list(dict.fromkeys(header for item in items for header, _ in item.entry.columns))
    if not headers:
        return
    header = next((x for x in headers if x == selection.private("column")), None)
    initial, bound = selection.watch(
        "column", header, lambda x: selection.keep(column=x, **{"cells-wanted": None}), len(headers)
    )
    st.selectbox(
        "Filter by a column",
        headers,
        None if initial is None else headers.index(initial),
        placeholder="Filter by a column",
        label_visibility="collapsed",
        **bound,
    )
    if header:
        _choose_cells(
            header, sorted({x for item in items for h, x in item.entry.columns if h == header})
        )


def _choose_cells(header: str, cells: list[str]) -> None:
    """Offer a range for numbers, a list for a few values, and a search for all others."""
    wanted = _cells_wanted()
    numbers = [x for x in map(read_number, cells) if x is not None]

    def keep(value: object) -> None:
        selection.keep(**{"cells-wanted": json.dumps(value) if value else None})

    if len(set(numbers)) > 2 and len(numbers) >= len(cells) - 2:  # which allows for "/" and "n/a"
        whole = (min(numbers), max(numbers))
        shown = (wanted["low"], wanted["high"]) if isinstance(wanted, dict) else whole
        span, bound = selection.watch(
            "cells-range", shown, lambda x: keep(x != whole and {"low": x[0], "high": x[1]}), header
        )
        st.slider("From, to", *whole, span, label_visibility="collapsed", format="%g", **bound)
    elif len(cells) <= _MOST_CHOICES:
        picked = [x for x in cells if isinstance(wanted, list) and x in wanted]
        chosen, bound = selection.watch("cells-listed", picked, keep, header)
        st.multiselect("Values", cells, chosen, label_visibility="collapsed", **bound)
    else:
        typed, bound = selection.watch("cells-text", wanted or "", keep, header)
        st.text_input(
            "Contains", typed, placeholder="Contains", label_visibility="collapsed", **bound
        )


def _cells_wanted() -> Any:
    return json.loads(selection.private("cells-wanted") or "null")


def _passes(cell: str | None, wanted: dict[str, float] | list[str] | str) -> bool:
    if isinstance(wanted, dict):
        return (number := read_number(cell or "")) is not None and wanted[
            "low"
        ] <= number <= wanted["high"]
    if isinstance(wanted, list):
        return cell in wanted
    return wanted.casefold() in (cell or "").casefold()
