"""A teaching list: its slides to present, its PDF, and its order and captions to edit."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from fundus_core.dashboard.shared import identity, library, selection
from fundus_core.dashboard.shared.components import data_uri, mount
from fundus_core.dashboard.shared.downloads import download_button
from fundus_core.dashboard.shared.many_eyes import eyes_in, results_of
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem
from fundus_core.dashboard.shared.records_box import say_if_not_saved
from fundus_core.dashboard.shared.viewer import photograph_name
from fundus_core.dashboard.shared.visitor import Visitor
from fundus_core.dashboard.teaching.lists import Bookmark
from fundus_core.export.teaching_pdf import TeachingCase, teaching_pdf
from fundus_core.figures.still import draw_overlay, draw_photograph, line_key
from fundus_core.records.readings import MOST_LETTERS
from fundus_core.text.doubts import doubt_sentences
from fundus_core.text.predictions import FOOTNOTE
from fundus_core.text.results import summary

_PIXELS = 900


def teaching_cases(visitor: Visitor, bookmarks: list[Bookmark]) -> list[TeachingCase] | None:
    """Give the list's cases, or None until all are computed. One that cannot be shown is named."""
    items = list(dict.fromkeys(bookmark.item for bookmark in bookmarks))
    if len(found := eyes_in(visitor, items)) < len(items):
        return None
    shown = {x: found[x.item][min(x.key.part, len(found[x.item])) - 1] for x in bookmarks}
    results = results_of([each.eye for each in shown.values() if each.eye])
    if not all(results):
        return None
    cases, finished = [], filter(None, results)
    for bookmark, each in shown.items():
        if each.whole is None:
            show_problem(f"{photograph_name(each.item)} is left out. {each.problem}")
            continue
        result, label = next(finished), identity.diagnosis_of(each.item)
        vcdr = result.explanation.eye.vcdr
        facts = [
            summary(result),
            vcdr and f"Cup-to-disc {vcdr:.2f}.",
            label and f"Labelled {label}.",
        ]
        answer = [bookmark.slide.caption, " ".join(map(str, filter(None, facts)))]
        cases.append(TeachingCase(result, each.whole, list(filter(None, answer))))
    return cases


def pdf_button(name: str, cases: list[TeachingCase]) -> None:
    download_button("Slides (PDF)", lambda: teaching_pdf(name, cases), "teaching-list.pdf")


def show_slides(name: str, cases: list[TeachingCase]) -> None:
    """Send every slide at once, so that a key is answered without the server."""
    earlier, drawn = st.session_state.get("drawn slides", {}), {}
    for result, whole, _ in cases:
        if (pictures := earlier.get(result)) is None:
            overlay, heat = draw_overlay(result, _PIXELS)
            images = {"whole": whole, "disc": draw_photograph(result, _PIXELS), "overlay": overlay}
            pictures = {key: data_uri(np.asarray(image)) for key, image in images.items()}
            pictures["note"] = " ".join(
                [f"{line_key(heat)}.", *doubt_sentences([result]), FOOTNOTE]
            )
        drawn[result] = pictures
    st.session_state["drawn slides"] = drawn
    slides = [drawn[case.result] | {"answer": case.answer} for case in cases]
    mount("slides", {"name": name, "slides": slides})


def show_editor(visitor: Visitor, bookmarks: list[Bookmark]) -> None:
    def save(bookmark: Bookmark, **changes: Any) -> None:
        with errors_as_messages():
            bookmark.save(visitor, replace(bookmark.slide, **changes) if changes else None)

    def swap(first: int) -> None:
        ordered = list(bookmarks)
        ordered[first : first + 2] = bookmarks[first + 1], bookmarks[first]
        for position, bookmark in enumerate(ordered, 1):
            save(bookmark, position=position)

    if unsaved := next((x.item for x in bookmarks if x.item.key), None):
        say_if_not_saved(unsaved)
    for n, bookmark in enumerate(bookmarks):
        item, name = bookmark.item, f"{bookmark.item.id}-{bookmark.key.part}"
        with st.container(
            horizontal=True, vertical_alignment="center", wrap=False, key=f"slide-{n + 1}"
        ):
            st.markdown(f"**{n + 1}**", width=20)
            if picture := library.thumbnail(item):
                st.html(f'<img src="{picture}" alt="" width="44">', width=44)
            st.text(identity.whose(item, item.entry.side) or photograph_name(item), width=110)
            initial, bound = selection.watch(
                f"caption-{name}",
                bookmark.slide.caption,
                functools.partial(lambda x, text: save(x, caption=text), bookmark),
                bookmark.key,
            )
            st.text_input(
                f"Caption {n + 1}",
                initial,
                MOST_LETTERS,
                placeholder="Caption",
                label_visibility="collapsed",
                **bound,
            )
            for label, icon, action, is_off in [
                ("Up", "arrow_upward", functools.partial(swap, n - 1), n == 0),
                ("Down", "arrow_downward", functools.partial(swap, n), n == len(bookmarks) - 1),
                ("Remove", "delete", functools.partial(save, bookmark), False),
            ]:
                look: dict[str, Any] = {"icon": f":material/{icon}:", "type": "tertiary"}
                st.button(label, f"{label}-{name}", on_click=action, disabled=is_off, **look)
