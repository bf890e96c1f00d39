"""A visitor's corrections to a photograph: which of its eyes, which side, how it is turned.

The records hold them. The selection repeats those of the photograph on screen, so that Back undoes one.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from fundus_core.dashboard.shared import records, rim_edits, selection
from fundus_core.dashboard.shared.page import errors_as_messages
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.datasets.entry import Entry
from fundus_core.errors import UnreadableFile
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import SIDE_NAMES
from fundus_core.records.corrections import KINDS, TURN_NAMES, Corrections
from fundus_core.records.store import Key, Kind
from fundus_core.tasks.eye import Eye
from fundus_core.text.eyes import SIDE_WORDS

_MOST_PARTS = 16
_SELECTABLE: dict[Kind, list[str]] = {"side": [*SIDE_NAMES], "turn": [*TURN_NAMES.values()]}


class _Choice(NamedTuple):
    before: str | None
    now: str | None


def remember(visitor: Visitor, item: Item) -> None:
    """Bring the records in line with the address, where that cannot lose a correction.

    Back and Forward undo and redo only what was chosen since this eye was opened. Otherwise an
    address can fill a gap, but never replaces a record: another tab may have changed it since.
    """
    visitor.parts[item.id] = selection.number_in("part", 1, _MOST_PARTS, 1)
    chosen = _chosen_here(visitor, item)
    for kind, options in _SELECTABLE.items():
        stated = selection.one_of(kind, options, None)
        if kind not in chosen:
            if stated and _recorded(visitor, item, kind) is None:
                _record(visitor, item, kind, stated)
        elif stated != chosen[kind].now:
            _record(visitor, item, kind, stated or chosen[kind].before)
            chosen[kind] = chosen[kind]._replace(now=stated)


def start_afresh() -> None:
    """After the records were deleted, keep the address from bringing any back."""
    st.session_state.pop("chosen here", None)
    selection.change(**dict.fromkeys(_SELECTABLE))


def remembered(visitor: Visitor, item_id: str, part: int | None = None) -> dict[str, object]:
    """Give the changes that select the part that the visitor last had of a photograph.

    An edit of the rim is not kept: a photograph always opens as it is.
    """
    part = part or visitor.parts.get(item_id, 1)
    changes: dict[str, object] = {"part": part if part > 1 else None, **rim_edits.address_of({})}
    opened = selection.text("eye"), selection.number_in("part", 1, _MOST_PARTS, 1)
    return changes if opened == (item_id, part) else changes | {"side": None, "turn": None}


def corrections_of(visitor: Visitor, item: Item) -> Corrections:
    with suppress(UnreadableFile):  # which opening the photograph will report
        return Corrections.of(records.store_of(visitor, item).about(records.photograph_of(item)))
    return Corrections()


def corrected_entries(visitor: Visitor, items: list[Item]) -> list[Entry]:
    found = records.records_of(visitor, items, *KINDS)
    return [
        replace(x.entry, corrections=Corrections.of(found[x])) if x in found else x.entry
        for x in items
    ]


def select(visitor: Visitor, item: Item, kind: Kind, value: str) -> None:
    """Record a side or a turn, and select it."""
    with errors_as_messages():
        chosen = _chosen_here(visitor, item)
        before = chosen[kind].before if kind in chosen else _recorded(visitor, item, kind)
        _record(visitor, item, kind, value)
        selection.change(**{kind: value}, eye=item.id)
        chosen[kind] = _Choice(before, value)


def _chosen_here(visitor: Visitor, item: Item) -> dict[Kind, _Choice]:
    """Give what this tab has chosen since it opened that eye."""
    eye = (item.id, visitor.parts.get(item.id, 1))
    if st.session_state.get("chosen here", [None])[0] != eye:
        st.session_state["chosen here"] = (eye, {})
    chosen: dict[Kind, _Choice] = st.session_state["chosen here"][1]
    return chosen


def _recorded(visitor: Visitor, item: Item, kind: Kind) -> str | None:
    corrections = corrections_of(visitor, item)
    if kind == "side":
        return corrections.side(visitor.parts.get(item.id))
    return corrections.orientation and TURN_NAMES[corrections.orientation]


def _record(visitor: Visitor, item: Item, kind: Kind, value: str | None) -> None:
    part = visitor.parts.get(item.id, 1) if kind == "side" else 1
    records.store_of(visitor, item).put(Key(kind, records.photograph_of(item), part), value)


def choose_part(visitor: Visitor, item: Item, count: int) -> int:
    """Ask which eye to show, if the picture has several, and give its number."""
    if count == 1:
        return 1
    part = min(visitor.parts.get(item.id, 1), count)

    def select_part(new: int) -> None:
        selection.change(**remembered(visitor, item.id, new))

    # This widget and the side's vanish while a disc is being found, and can then report their first
    # value as if it were a click. So each is made anew, with its present value as the first.
    initial, bound = selection.watch("part", part, select_part, (item.id, part))
    st.segmented_control(
        f"**This picture shows {count} eyes**, counted from the left. Show:",
        range(1, count + 1),
        default=initial,
        format_func="Eye {}".format,
        required=True,
        **bound,
    )
    return part


def choose_side_and_turn(visitor: Visitor, item: Item | None, eye: Eye | None) -> None:
    """Draw the pickers of side and turn. A picture in which no eye was found can still be turned."""
    if item and eye:
        _choose_side(visitor, item, eye)
    if item and not item.problem:
        _choose_turn(visitor, item, eye)


def _choose_side(visitor: Visitor, item: Item, eye: Eye) -> None:
    """Ask whether it is a right or a left eye. Neither is marked while the side is in doubt."""
    side = None if eye.laterality.question else eye.side
    identity = (item.id, eye.part, side)
    initial, bound = selection.watch("side", side, _of_this(visitor, item, "side"), identity)
    st.segmented_control(
        "This photograph is of the",
        SIDE_WORDS,
        default=initial,
        format_func=SIDE_WORDS.__getitem__,
        required=True,
        **bound,
    )


def _choose_turn(visitor: Visitor, item: Item, eye: Eye | None) -> None:
    """Offer to turn or mirror the picture."""
    now = corrections_of(visitor, item).orientation or Orientation()
    choices = {
        "Turn right": ("rotate_right", now.turned_by(90)),
        "Turn left": ("rotate_left", now.turned_by(-90)),
        "Turn upside down": ("sync", now.turned_by(180)),
        "Mirror": ("flip", now._replace(mirror=not now.mirror)),
    }
    if eye and eye.orientation_question:
        choices["It is upright"] = ("check", now)
    if now != Orientation():
        choices["As in the file"] = ("undo", Orientation())
    with st.popover("Turn", icon=":material/rotate_right:"):
        for label, (icon, orientation) in choices.items():
            st.button(
                label,
                icon=f":material/{icon}:",
                type="tertiary",
                on_click=_of_this(visitor, item, "turn"),
                args=(TURN_NAMES[orientation],),
            )


def _of_this(visitor: Visitor, item: Item, kind: Kind) -> Callable[[str | None], None]:
    """Make a callback that changes a value, unless another photograph was selected meanwhile."""

    def change(value: str | None) -> None:
        if value and selection.text("eye") in (None, item.id):
            select(visitor, item, kind, value)

    return change
