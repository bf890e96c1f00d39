"""Compare's figure for a paper: several eyes by several methods or models."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fundus_core.dashboard.compare.grid import Subject
from fundus_core.dashboard.shared import downloads, library, live, selection
from fundus_core.dashboard.shared.components import encoded_uri
from fundus_core.dashboard.shared.controls import Choice, settings_in_use
from fundus_core.dashboard.shared.viewer import photograph_name, show_doubts
from fundus_core.dashboard.shared.visitor import this_visitor
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.errors import FundusError
from fundus_core.export.files import figure_file
from fundus_core.models.catalogue import catalogue
from fundus_core.saliency.registry import METHODS, QUICK_METHODS
from fundus_core.tasks.explanation import explanations
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import only_eye
from fundus_core.tasks.result import Result, layers_for
from fundus_core.text.paragraph import paragraph_of

_MOST_EYES, _MOST_COLUMNS = 8, 12


def show_figure(subject: Subject) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        columns = _choose_columns(subject)
        eyes = _choose_eyes(subject)
    with st.container(horizontal=True, vertical_alignment="center"):
        style: dict[str, Any] = {
            "bare": selection.switch("No text", "bare"),
            "photographs": not selection.switch("Only the maps", "only-maps"),
        }
        if any(choice.model.input.fit for choice in columns):
            style["zoom"] = selection.switch("Zoom to the disc", "zoom")
        buttons = st.container(horizontal=True, width="content")
    if not (eyes and columns and (results := _results(subject, eyes, columns))):
        return
    from fundus_core.figures.paper import paper_figure
    from fundus_core.figures.plots import FORMATS

    def file(kind: str) -> bytes:
        return figure_file(paper_figure(results, **style), kind, results)

    with buttons:
        for kind in FORMATS:
            name = f"{downloads.file_name(subject.eye, 'figure')}.{kind}"
            downloads.download_button(kind.upper(), partial(file, kind), name)
    plot = paper_figure(results, **style)
    st.container(key="paper-figure").image(encoded_uri(plot.encoded("png", dpi=150), "png"))
    show_doubts(results)
    st.subheader("For your methods section", anchor=False)
    st.code(paragraph_of(results), None, wrap_lines=True)


def _choose_columns(subject: Subject) -> list[Choice]:
    choice, kinds = subject.choice, ("Methods", "Models")
    style = {"max_selections": _MOST_COLUMNS, "width": 420}
    if selection.one(st.segmented_control, "Columns", kinds, "across", kinds[0]) == "Models":
        models = catalogue()
        names = selection.several(
            st.multiselect,
            "Models",
            models,
            "figure-models",
            [choice.model.name],
            format_func=lambda name: models[name].title,
            **style,
        )
        return [replace(choice, model=models[name]) for name in names][:_MOST_COLUMNS]
    usual = [choice.method.id, *(() if choice.model.is_black_box else QUICK_METHODS[:2])]
    ids = selection.several(
        st.multiselect,
        "Methods",
        METHODS,
        "figure-methods",
        dict.fromkeys(usual),
        format_func=lambda id: METHODS[id].title,
        **style,
    )
    return [Choice(choice.model, METHODS[x], settings_in_use(METHODS[x].family)) for x in ids]


def _choose_eyes(subject: Subject) -> list[Eye]:
    """Give the open eye and the further ones, or none until all of their discs are found."""
    visitor = this_visitor()
    items = {
        x.id: x
        for x in library.all_items(visitor, library.open_folder())
        if x.id != subject.item.id
    }
    ids = selection.several(
        st.multiselect,
        "Further eyes",
        items,
        "figure-eyes",
        format_func=lambda id: photograph_name(items[id]),
        max_selections=_MOST_EYES - 1,
        placeholder="None",
        width=420,
    )
    eyes = [subject.eye]
    for item in map(items.__getitem__, ids[: _MOST_EYES - 1]):
        try:
            if not (found := live.eyes_so_far(visitor, item, runner("Finding the optic disc"))):
                return []
            eyes.append(only_eye(found[:1]))
        except FundusError as error:
            raise FundusError(f"{photograph_name(item)}: {error}") from error
    return eyes


def _results(subject: Subject, eyes: list[Eye], columns: list[Choice]) -> list[Result]:
    """Give every map, row by row, or none until all are finished."""
    results, display = [], subject.display
    for number, eye in enumerate(eyes, 1):
        wanted = [(x.model, x.method, x.settings) for x in columns]
        run = runner(f"Computing the maps of eye {number} of {len(eyes)}", f"figure {number}")
        for each in explanations(eye, wanted, run):
            if each is None:
                return []
            suited = [x for x in display.layers if x in layers_for(each.method, each.model)]
            results.append(Result.of(each, replace(display, layers=suited)))
    return results
