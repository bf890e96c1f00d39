"""What if: sliders and a draggable cup that edit the rim, beside the eye before and the sham."""

from typing import Any

import numpy as np
import streamlit as st

from fundus_core.anatomy.rim_edit import ALL, Rays, ray_shares
from fundus_core.anatomy.sectors import REGION_NAMES, SCHEMES, sector_polygons
from fundus_core.dashboard.explore.rim_analysis import show_analysis
from fundus_core.dashboard.shared import rim_edits, selection, waiting
from fundus_core.dashboard.shared.components import data_uri, mount, points
from fundus_core.dashboard.shared.downloads import download_button, file_name
from fundus_core.dashboard.shared.live import doing_with
from fundus_core.dashboard.shared.page import errors_as_messages
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.export import whatif_files
from fundus_core.figures import colours
from fundus_core.models.catalogue import Model, select_models
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import Prediction, predicted_class, prediction_task
from fundus_core.tasks.rim_analysis import STEP
from fundus_core.tasks.simulation import why_not_editable
from fundus_core.tasks.whatif import WhatIf
from fundus_core.text import whatif as words
from fundus_core.text.predictions import score_text

_SIZE = 448
_SLIDER_ROWS = (("TS", "NS"), ("T", "N"), ("TI", "NI"))
_PATIENCE_SECONDS = 5.0
_EVERY = 3  # degrees between the points of the outline that is dragged
_HINT = (
    "Move a slider, or drag a dot on the cup's edge. The picture, the scores and the map below "
    "follow."
)


def whatif_switch() -> None:
    selection.switch(
        "**What if?** Edit the rim",
        rim_edits.SWITCH,
        disabled=selection.is_on("edit"),
        help="Thin or restore the rim in the picture, and see how the models answer.",
    )


def show_whatif(visitor: Visitor, item: Item, eye: Eye, model: Model) -> Eye:
    """Draw the panel if it is switched on. Give the eye that the rest of the page is about."""
    edited = rim_edits.edited(visitor, eye)
    if rim_edits.is_active():
        with st.container(border=True, key="whatif-panel"), errors_as_messages():
            if reason := why_not_editable(eye):
                st.markdown(reason)
            else:
                _panel(visitor, item, eye, edited, select_models(model))
    return edited


def _panel(visitor: Visitor, item: Item, eye: Eye, edited: Eye, models: list[Model]) -> None:
    """The pictures are sent first, then the edit's score, since a visitor waits for those."""
    thin, scheme = rim_edits.selected_shares(eye), rim_edits.selected_scheme()
    sliders, pictures = st.columns([1, 2.2], gap="medium")
    with sliders.container(key="whatif-sliders"):
        _sliders(eye)
    before_here, edited_here, sham_here = pictures.container(key="whatif-pictures").columns(3)
    with edited_here:
        cup = _draggable_cup(item, eye, thin, scheme)
        mount("rim", _picture("Edited", edited) | cup, lambda x: _dragged(item, x), "rim-edited")
    with before_here:
        mount("rim", _picture("Before", eye), key="rim-before")
    sham = rim_edits.edited(visitor, eye, sham=True)
    with sham_here:
        mount("rim", _picture("Sham: the control", sham), key="rim-sham")

    tasks = [prediction_task(each, models) for each in (edited, eye, sham)]
    waiting.hurry(tasks[0], "whatif", _PATIENCE_SECONDS)
    with (foot := pictures.container(key="whatif-outcome")):
        doing = doing_with(models, "Scoring the edit and the sham")
        states = waiting.ask_all(tasks, doing, "whatif", early="finished")
    after, before, control = (state.result if state.finished else None for state in states)
    before_here.markdown(_numbers(eye, before))
    edited_here.container(key="edited-score").markdown(_numbers(edited, after))
    sham_here.markdown(_numbers(sham, control))

    result = None
    if before and after and control:
        result = WhatIf(thin, scheme, eye, edited, sham, before, after, control)
    with foot:
        if not thin:
            st.markdown(_HINT)
        elif result:
            st.markdown(words.outcome(result), help=words.SHAM)
    with sliders.container(horizontal=True):
        _buttons(edited, result if thin else None, models, can_undo=bool(thin))
    show_analysis(eye, models, result if thin else None)


def _sliders(eye: Eye) -> None:
    def slider(label: str, place: str, **style: Any) -> None:
        name = rim_edits.NAMES[place]
        selection.number(st.slider, label, -100, 100, name, 0, step=STEP, format="%d%%", **style)

    slider("**All round.** Left restores the rim, right thins it", ALL, help=words.SHARES)
    reason = why_not_editable(eye, by_sector=True)
    for row in _SLIDER_ROWS:
        as_pictured = row[::-1] if eye.side == "OS" else row
        for column, sector in zip(st.columns(2), as_pictured, strict=True):
            with column:
                slider(REGION_NAMES[sector].capitalize(), sector, disabled=bool(reason))
    if reason:
        st.caption(reason)


def _picture(title: str, eye: Eye) -> dict[str, Any]:
    return {
        "title": title,
        "size": _SIZE,
        "picture": data_uri(eye.crop(_SIZE)),
        "isSimulated": eye.is_simulated,
    }


def _draggable_cup(item: Item, eye: Eye, thin: dict[str, float], scheme: str) -> dict[str, Any]:
    """Describe the cup along rays, with a handle for each sector or, without a side, for all round."""
    outlines = eye.frame(_SIZE).place(eye.outlines)
    rays = Rays.of(outlines)
    now = rays.edited_cup(ray_shares(outlines, eye.side, SCHEMES[scheme], thin))
    handles = [(ALL, "Rim all round", degrees) for degrees in range(0, 360, 90)]
    if eye.side:
        handles = []
        for sector, wedge in sector_polygons(outlines.disc, eye.side, SCHEMES[scheme]).items():
            x, y = wedge[(len(wedge) + 1) // 2] - rays.origin
            title = f"{REGION_NAMES[sector].capitalize()} rim"
            handles.append((sector, title, round(np.degrees(np.arctan2(y, x))) % 360))
    lengths = {"unedited": rays.cup, "disc": rays.disc, "now": now}
    return {
        "eye": item.id,
        "colour": colours.CUP,
        "origin": points(rays.origin),
        "rays": {name: points(each[::_EVERY]) for name, each in lengths.items()},
        "handles": [
            {"place": place, "title": title, "ray": degrees // _EVERY, "share": thin.get(place, 0)}
            for place, title, degrees in handles
        ],
    }


def _dragged(item: Item, action: dict[str, Any]) -> None:
    if action["eye"] == item.id and selection.text("eye") in (None, item.id):
        name = rim_edits.NAMES[action["place"]]
        percent = 100 * action["share"]
        selection.change(**{name: min(max(STEP * round(percent / STEP), -100), 100) or None})


def _numbers(eye: Eye, prediction: Prediction | None) -> str:
    ratio = f":small[Cup-to-disc {eye.vcdr:.2f}]"
    if prediction is None:
        return f"Scoring…  \n{ratio}"
    leaning, count = predicted_class(prediction.p_glaucoma), len(prediction.models)
    votes = f"  \n:small[{prediction.votes[leaning]} of {count} lean to {leaning}]" * (count > 1)
    return f"**{score_text(prediction.p_glaucoma)}** {prediction.call}  \n{ratio}{votes}"


def _buttons(edited: Eye, result: WhatIf | None, models: list[Model], *, can_undo: bool) -> None:
    st.button(
        "Undo",
        icon=":material/undo:",
        disabled=not can_undo,
        on_click=rim_edits.select_shares,
        args=({},),
    )
    download_button(
        "Pictures (PNG)",
        lambda: whatif_files.figure_file(result, models) if result else b"",
        f"{file_name(edited, 'whatif')}.png",
        disabled=result is None,
    )
