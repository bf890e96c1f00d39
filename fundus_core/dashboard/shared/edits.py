"""A visitor's edits to a photograph: which of its eyes, which side, how it is turned, its outlines.

The selection holds the first three for the photograph on screen, and the visitor for all others.
"""

from collections.abc import Callable

import streamlit as st

from fundus_core.anatomy.outlines import Outlines
from fundus_core.dashboard.shared import rim_edits, selection
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.photos.orientation import TURNS, Orientation
from fundus_core.photos.photograph import SIDE_NAMES, Side
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.folder import Edits

_MOST_PARTS = 16
_SIDES = {"OD": "right eye", "OS": "left eye"}
_TURN_NAMES = {
    Orientation(turn, mirror): f"{turn}{'-mirrored' * mirror}"
    for turn in TURNS
    for mirror in (False, True)
}


def remember(visitor: Visitor, item: Item) -> None:
    """Note the selected part, side and turn as the visitor's for this photograph."""
    part = selection.number_in("part", 1, _MOST_PARTS, 1)
    if part > 1 or item.id in visitor.parts:
        visitor.parts[item.id] = part
    if side := selection.one_of("side", SIDE_NAMES, None):
        visitor.sides[side_key(item.id, part)] = side
    else:
        visitor.sides.pop(side_key(item.id, part), None)
    if turns := [turn for turn, name in _TURN_NAMES.items() if name == selection.text("turn")]:
        visitor.orientations[item.id] = turns[0]
    else:
        visitor.orientations.pop(item.id, None)


def remembered(visitor: Visitor, item_id: str, part: int | None = None) -> dict[str, object]:
    """Give the part, side and turn that the visitor last chose for a photograph, to select them.

    An edit of the rim is not kept: a photograph always opens as it is.
    """
    part, turn = part or visitor.parts.get(item_id, 1), visitor.orientations.get(item_id)
    return {
        "part": part if part > 1 else None,
        "side": visitor.sides.get(side_key(item_id, part)),
        "turn": turn and _TURN_NAMES[turn],
        **rim_edits.address_of({}),
    }


def orientation_of(visitor: Visitor, item: Item) -> Orientation | None:
    """Give the turn that the visitor chose, or None if they have not said."""
    return visitor.orientations.get(item.id)


def side_key(item_id: str, part: int | None) -> str:
    """Name one eye of a photograph."""
    return item_id if part in (None, 1) else f"{item_id}/{part}"


def outlines_key(visitor: Visitor, item: Item, part: int | None) -> str:
    """Name one eye in its present turn, since outlines fit only the turn that they were drawn in."""
    return f"{side_key(item.id, part)}/{orientation_of(visitor, item) or Orientation()}"


def edits_of(visitor: Visitor, item: Item, part: int) -> tuple[Side | None, Outlines | None]:
    """Give the side and the outlines that the visitor chose for one eye."""
    outlines = visitor.corrections.get(outlines_key(visitor, item, part))
    return visitor.sides.get(side_key(item.id, part)), outlines


def all_edits(visitor: Visitor, item: Item) -> Edits:
    """Give the visitor's side and outlines for each eye of a photograph that has any."""
    parts = range(1, _MOST_PARTS + 1 if item.id in visitor.parts else 2)
    return {part: edits for part in parts if any(edits := edits_of(visitor, item, part))}


def choose_part(visitor: Visitor, item: Item, count: int) -> int:
    """Ask which eye to show, if the picture has several, and give its number."""
    if count == 1:
        return 1
    part = min(visitor.parts.get(item.id, 1), count)

    def select(new: int) -> None:
        selection.change(**remembered(visitor, item.id, new))

    # This widget and the side's vanish while a disc is being found, and can then report their first
    # value as if it were a click. So each is made anew, with its present value as the first.
    initial, bound = selection.watch("part", part, select, (item.id, part))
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
        _choose_side(item, eye)
    if item and not item.problem:
        _choose_turn(visitor, item, eye)


def _choose_side(item: Item, eye: Eye) -> None:
    """Ask whether it is a right or a left eye. Neither is marked while the side is in doubt."""
    side = None if eye.laterality.question else eye.side
    identity = (item.id, eye.part, side)
    initial, bound = selection.watch("side", side, _of_this(item, "side"), identity)
    st.segmented_control(
        "This photograph is of the",
        _SIDES,
        default=initial,
        format_func=_SIDES.__getitem__,
        required=True,
        **bound,
    )


def _choose_turn(visitor: Visitor, item: Item, eye: Eye | None) -> None:
    """Offer to turn or mirror the picture."""
    now = orientation_of(visitor, item) or Orientation()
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
                on_click=_of_this(item, "turn"),
                args=(_TURN_NAMES[orientation],),
            )


def _of_this(item: Item, name: str) -> Callable[[object], None]:
    """Make a callback that changes a value, unless another photograph was selected meanwhile."""

    def change(value: object) -> None:
        if selection.text("eye") in (None, item.id):
            selection.change(**{name: value}, eye=item.id)

    return change
