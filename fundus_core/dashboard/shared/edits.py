"""How a visitor has turned a picture, which of its eyes they chose, and where their edits are kept."""

import streamlit as st

from fundus_core.anatomy.outlines import Outlines
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import Side
from fundus_core.tasks.eye import Eye
from fundus_core.worker.jobs import Edits

_MOST_PARTS = 16


def orientation_of(visitor: Visitor, item: Item) -> Orientation | None:
    stated = visitor.orientations.get(item.id)
    return Orientation(*stated) if stated else None


def side_key(item: Item, part: int | None) -> str:
    return item.id if part in (None, 1) else f"{item.id}/{part}"


def outlines_key(visitor: Visitor, item: Item, part: int | None) -> str:
    """Outlines fit only the orientation that they were drawn in."""
    return f"{side_key(item, part)}/{orientation_of(visitor, item) or Orientation()}"


def edits_of(visitor: Visitor, item: Item, part: int) -> tuple[Side | None, Outlines | None]:
    outlines = visitor.corrections.get(outlines_key(visitor, item, part))
    return visitor.sides.get(side_key(item, part)), outlines


def all_edits(visitor: Visitor, item: Item) -> Edits:
    parts = range(1, _MOST_PARTS + 1 if item.id in visitor.parts else 2)
    return {part: edits for part in parts if any(edits := edits_of(visitor, item, part))}


def choose_part(visitor: Visitor, item: Item, count: int) -> int:
    if count == 1:
        return 1
    key = f"part-{item.id}"
    st.session_state[key] = part = min(visitor.parts.get(item.id, 1), count)
    st.segmented_control(
        f"**This picture shows {count} eyes**, counted from the left. Show:",
        range(1, count + 1),
        format_func="Eye {}".format,
        key=key,
        required=True,
        on_change=lambda: visitor.parts.update({item.id: st.session_state[key]}),
    )
    return part


def choose_orientation(visitor: Visitor, item: Item, eye: Eye | None) -> None:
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
                on_click=visitor.orientations.update,
                args=({item.id: orientation},),
            )
