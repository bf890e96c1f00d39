"""Edit an eye's outlines, and save and load them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fundus_core.anatomy.drawn import corrected, load_outlines, save_outlines
from fundus_core.anatomy.finder import CLOSE_SPAN
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines
from fundus_core.dashboard.shared import edits, records
from fundus_core.dashboard.shared.components import data_uri, mount
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem
from fundus_core.dashboard.shared.viewer import COLOURS
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.figures.scene import overview
from fundus_core.records.corrections import outlines_key, outlines_value
from fundus_core.tasks.eye import Eye
from fundus_core.text.eyes import OUTLINE_SOURCES

_SIZE = 640


def show_editor(visitor: Visitor, item: Item, eye: Eye) -> None:
    """Draw the editor. An edit that cannot be a disc and cup is refused, with the reason."""
    outlines, photograph = eye.outlines, eye.photograph
    corrections, store = edits.corrections_of(visitor, item), records.store_of(visitor, item)
    key = outlines_key(records.photograph_of(item), eye.part, photograph.orientation)

    def apply(make: Callable[[], Outlines]) -> None:
        # The count makes the editor draw again even when a refused drag changes nothing.
        st.session_state["edits"] = st.session_state.get("edits", 0) + 1
        try:
            store.put(key, outlines_value(eye.with_outlines(make()).outlines))
        except FundusError as error:
            st.session_state["edit_problem"] = str(error)

    def dragged(action: dict[str, Any]) -> None:
        if action["eye"] == item.id:
            disc, cup, keep = action["disc"], action["cup"], action["keepCrop"]
            apply(lambda: corrected(outlines, disc, cup, photograph, keep_crop=keep))

    def undo() -> None:
        with errors_as_messages():
            store.delete([key])

    def with_cup() -> Outlines:
        cup = (outlines.disc + outlines.center) / 2
        return corrected(outlines, outlines.disc, cup, photograph, keep_crop=True)

    def loaded() -> Outlines:
        saved, side = load_outlines(st.session_state[load_key].getvalue(), photograph)
        if side:
            edits.select(visitor, item, "side", side)
        return saved

    height, width = photograph.pixels.shape[:2]
    close = Frame.on_disc(outlines.crop_disc, _SIZE, CLOSE_SPAN)
    data = {
        "eye": item.id,
        "edits": st.session_state.get("edits", 0),
        "title": OUTLINE_SOURCES[outlines.source],
        "byModel": outlines.source == "model",
        "colours": COLOURS,
        "disc": outlines.disc.tolist(),
        "cup": None if outlines.cup is None else outlines.cup.tolist(),
        "whole": {
            "box": [-0.5, -0.5, width, height],
            "picture": data_uri(overview(photograph.pixels, _SIZE)),
        },
        "close": {
            "box": [close.left - 0.5, close.top - 0.5, close.side, close.side],
            "picture": data_uri(close.cut_from(photograph)),
        },
    }
    mount("editor", data, dragged)

    load_key = f"load-{item.id}-{data['edits']}"
    with st.container(horizontal=True):
        # Only a side that the user chose is saved: a guess must not come back as their word.
        saved = save_outlines(outlines, corrections.side(eye.part), photograph)
        name = f"outlines-{photograph.digest[:8]}.json"
        st.download_button(
            "Save", saved, name, "application/json", icon=":material/save:", on_click="ignore"
        )
        with st.popover("Load", icon=":material/folder_open:"):
            st.file_uploader(
                "Outlines saved for this photograph",
                "json",
                key=load_key,
                on_change=lambda: apply(loaded) if st.session_state[load_key] else None,
                max_upload_size=1,
            )
        st.button(
            "Undo edits",
            icon=":material/undo:",
            disabled=store.get(key) is None,
            on_click=undo,
        )
        if outlines.cup is None:
            st.button("Add a cup", icon=":material/add:", on_click=apply, args=(with_cup,))
    if problem := st.session_state.pop("edit_problem", None):
        show_problem(f"{problem} The outlines are unchanged.")
