"""Read one eye after another. The models' answer reaches the browser only after the reader's grade."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, REGION_NAMES, SCHEMES, sector_polygons
from fundus_core.dashboard.shared import edits, identity, library, records, viewer
from fundus_core.dashboard.shared.components import data_uri, mount, points
from fundus_core.dashboard.shared.many_eyes import DISPLAY, Shown, eyes_in, results_of
from fundus_core.dashboard.shared.page import show_problem
from fundus_core.dashboard.shared.records_box import say_if_not_saved
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.records.readings import GRADES, MOST_LETTERS, Reading
from fundus_core.records.store import Key
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import Result
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.results import summary

_SIZE, _SHARPEST = 448, 768
_AHEAD = 2


def show_desk(
    visitor: Visitor, items: list[Item], item: Item, reader: str, head: DeltaGenerator
) -> None:
    """Show the chosen eye, and in `head` how far the reader is through `items`."""
    desk, foot = st.container(), st.container()
    graded = _graded(visitor, items, reader)
    with foot:
        eyes = eyes_in(visitor, [item]).get(item)
    if not eyes:
        return
    shown = eyes[min(visitor.parts.get(item.id, 1), len(eyes)) - 1]
    store, place = records.store_of(visitor, item), items.index(item) if item in items else -1
    key = shown.eye and Key("reading", records.photograph_of(item), shown.part, reader)
    reading = Reading(**(store.get(key) or {})) if key else Reading()
    name = f"{item.id}/{shown.part}"

    def act(action: dict[str, Any]) -> None:
        st.session_state["reading turn"] = action["turn"]
        if action["eye"] != name:
            return
        try:
            if key and shown.eye:
                before = Reading(**(store.get(key) or {}))
                if (after := _changed(before, action, shown.eye)) != before:
                    store.put(key, asdict(after))
        except FundusError as error:
            st.session_state["reading problem"] = str(error)
            return
        if (step := action.get("move")) and 1 <= shown.part + step <= len(eyes):
            library.choose(item.id, shown.part + step)
        elif step and 0 <= place + step < len(items):
            library.choose(items[place + step].id, 1)

    result = None
    if shown.eye:
        with foot:
            (result,) = results_of([shown.eye])
    data = {
        "eye": name,
        "turn": st.session_state.get("reading turn"),
        "reading": asdict(reading),
        "grades": GRADES,
        "mostLetters": MOST_LETTERS,
        "problem": shown.problem,
        "isLast": place == len(items) - 1 and shown.part == len(eyes),
    }
    data |= _pictures(shown, shown.eye) if shown.eye else {}
    data |= _answer(item, result) if result and reading.grade else {}
    with desk:
        mount("reading", data, act)
    with head, st.container(horizontal=True, vertical_alignment="center", key="progress"):
        where = f"Photograph {place + 1:,} of {len(items):,}. " * (place >= 0)
        st.markdown(f"{where}You have read **{len(graded):,}**.", width="content")
        if unread := next((x for x in items if x not in graded and x is not item), None):
            st.button(
                "Go to the first unread",
                type="tertiary",
                on_click=library.choose,
                args=(unread.id,),
            )
    with foot:
        if problem := st.session_state.pop("reading problem", None):
            show_problem(problem)
        say_if_not_saved(item)
        if reading.grade:
            identity.show_columns(item)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            edits.choose_side_and_turn(visitor, item, shown.eye)
        if result or not shown.eye:
            _prepare(visitor, items[place + 1 :][:_AHEAD])


def _changed(before: Reading, action: dict[str, Any], eye: Eye) -> Reading:
    """A grade and its sectors stay as they were given, until they are taken back."""
    if action.get("takeBack"):
        return Reading(is_blind=False, note=action["note"]) if before.grade else before
    if before.grade is None:
        if not action["grade"]:
            return before
        sectors = tuple(action["sectors"]) if eye.side else ()
        before = replace(before, grade=action["grade"], sectors=sectors, side=eye.side)
    return replace(before, verdict=action["verdict"], note=action["note"])


def _graded(visitor: Visitor, items: list[Item], reader: str) -> set[Item]:
    found = records.records_of(visitor, items, "reading").items()
    return {
        item for item, own in found if any(x.key.name == reader and x.value["grade"] for x in own)
    }


def _pictures(shown: Shown, eye: Eye) -> dict[str, Any]:
    """Nothing here hints at an answer: no label, no cup and no map."""
    scene = viewer.scene_of(shown.item, eye, _SIZE, replace(DISPLAY, layers=()), _SHARPEST)
    scene["title"] = identity.whose(shown.item, eye.side) or viewer.photograph_name(shown.item)
    disc = eye.frame(_SIZE).inward(eye.outlines.disc)
    wedges = sector_polygons(disc, eye.side, SCHEMES[DEFAULT_SCHEME]) if eye.side else {}
    return {
        "scene": scene,
        "whole": None if shown.whole is None else data_uri(shown.whole),
        "wedges": [
            {"name": x, "title": REGION_NAMES[x], "line": points(y)} for x, y in wedges.items()
        ],
        "question": eye.question,
    }


def _answer(item: Item, result: Result) -> dict[str, Any]:
    eye, label = result.explanation.eye, identity.diagnosis_of(item)
    scene = viewer.scene_of(item, eye, _SIZE, result.display, _SHARPEST)
    return {
        "answer": {
            "scene": scene,
            "map": viewer.map_layers(result, _SIZE),
            "sentence": summary(result) + f" It is labelled {label}." * bool(label),
            "doubts": " ".join(doubt_sentences([result])),
        }
    }


def _prepare(visitor: Visitor, following: list[Item]) -> None:
    """The next eyes are computed while this one is being read."""
    with st.container(key="out-of-sight"):
        found = eyes_in(visitor, following, "ahead")
        if len(found) == len(following):
            results_of([x.eye for eyes in found.values() for x in eyes if x.eye], "ahead")
