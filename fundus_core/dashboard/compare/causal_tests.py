"""The methods against references that take parts of the eye away."""

import streamlit as st
from scipy.special import logit

from fundus_core.dashboard.compare.comparisons import method_tiles
from fundus_core.dashboard.compare.grid import Subject, Tile, caption_of, results_of
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button, file_name
from fundus_core.dashboard.shared.sortable_table import show_sortable_table
from fundus_core.dashboard.shared.viewer import show_doubts
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.export.rows import labels, rho_row
from fundus_core.figures import comparison_charts
from fundus_core.metrics.ranks import Ranks, rho
from fundus_core.saliency import removal
from fundus_core.tasks.causal import Curves, curves_task, shapley_task
from fundus_core.tasks.result import Result
from fundus_core.text.comparisons import (
    curves_sentence,
    reference_note,
    reference_warning,
    rho_note,
    shapley_sentence,
)
from fundus_core.text.results import scoring_note

_HINTS = {
    "deletion": "A faithful map's curve falls early.",
    "insertion": "A faithful map's curve rises early.",
}
_NARROWEST = 320
_OF_SCORES = ("score", "threshold")


def show_causal_tests(subject: Subject) -> None:
    with st.container(key="summary"):
        tiles = method_tiles(subject)
    if results := results_of(tiles):
        _show_shapley(subject, tiles)
        _show_curves(subject, tiles)
        show_doubts(results)


def _show_shapley(subject: Subject, tiles: list[Tile]) -> None:
    st.subheader("What each region adds", anchor=False)
    model, display, results = subject.choice.model, subject.display, results_of(tiles)
    if not subject.eye.side:
        st.caption("Sectors need the eye's side.")
        return
    task = shapley_task(subject.eye, model, display.scheme)
    (state,) = ask_all([task], "Trying all 128 sets of regions", "shapley", early=False)
    if not (state.finished and (values := state.result)):
        return
    is_complete = len(results) == len(tiles)
    rhos = {tile.name: rho(tile.ranks, Ranks.of_values(values)) for tile in tiles if tile.result}
    answer = results[0].explanation.explained_class
    doubt = reference_warning(_margin(results[0]) - sum(values.values()), answer)
    st.markdown(finding := f"{shapley_sentence(values, answer)} {doubt}".strip())
    charts = st.grid(2, min_column_width=_NARROWEST, gap="medium")
    with charts.container():
        note = f"Exact Shapley values, which sum to that change. {reference_note(answer)}"
        title = f"What each region adds · {model.title}"
        caption = caption_of(results, "shapley", title, finding, note)
        show_chart(
            comparison_charts.shapley_bars(values), "shapley", caption if is_complete else None
        )
        st.caption(note)
    with charts.container():
        note = (
            f"Each method's rho with the Shapley values. {rho_note(display)} Sensitivity methods "
            "have no direction, so they need not agree."
        )
        title = f"Every method against the Shapley values · {model.title}"
        caption = caption_of(results, "shapley-agreement", title, note)
        chart = comparison_charts.shapley_agreement(rhos)
        show_chart(chart, "causal-rhos", caption if is_complete else None)
        st.caption(f"{note} {scoring_note(display)}")
    about = labels(results) | dict.fromkeys(("method", "settings", "precision", *_OF_SCORES))
    rows = [{"reference": "Shapley value", **values, "rho": None, "area_only": None} | about]
    rows += [rho_row(*pair, [x]) for pair, x in zip(rhos.values(), results, strict=True)]
    csv_button(rows, file_name(subject.eye, "shapley"), "csv-shapley", disabled=not is_complete)


def _show_curves(subject: Subject, tiles: list[Tile]) -> None:
    st.subheader("Deletion and insertion", anchor=False)
    results, expected = results_of(tiles), sum(tile.state != "empty" for tile in tiles)
    named = {x.name: x.result for x in tiles if x.result and x.state != "empty"}
    tasks = [curves_task(results[0].explanation, at_random=True)]
    tasks += [curves_task(result.explanation) for result in named.values()]
    states = ask_all(tasks, "Deleting and inserting", "curves", early="finished")
    at_random, *finished = [state.result if state.finished else None for state in states]
    if at_random is None:
        return
    curves = {name: each for name, each in zip(named, finished, strict=True) if each}
    is_complete = len(curves) == expected
    answer = results[0].explanation.explained_class
    doubt = reference_warning(at_random.deletion[0, -1], answer)
    st.text(finding := f"{curves_sentence(curves, at_random, expected)} {doubt}".strip())
    note = (
        f"The crop is cut into {removal.CELLS} by {removal.CELLS} cells, taken in the order of a map's "
        f"mean in them. Above 0, the model keeps its answer. {reference_note(answer)}"
    )
    charts = st.grid(2, min_column_width=_NARROWEST, gap="medium")
    for kind, hint in _HINTS.items():
        title = f"{kind.capitalize()} · {subject.choice.model.title}"
        caption = caption_of(results, kind, title, finding, hint, note) if is_complete else None
        with charts.container():
            show_chart(comparison_charts.curve_lines(curves, at_random, kind), kind, caption)
            st.caption(hint)
    st.caption(note)
    _show_areas(curves | {"Random": at_random})
    about = {name: labels([result]) for name, result in named.items()}
    about["Random"] = labels(results) | {"method": None, "settings": None, "precision": None}
    rows = [
        {
            "order": name,
            "test": kind,
            "deleted_or_inserted": step / removal.CELLS,
            "logit": float(x),
            "area": float(each.areas[number].mean()),
        }
        | {key: value for key, value in about[name].items() if key not in _OF_SCORES}
        for name, each in {**curves, "Random": at_random}.items()
        for number, kind in enumerate(_HINTS)
        for line in getattr(each, kind)
        for step, x in enumerate(line)
    ]
    csv_button(rows, file_name(subject.eye, "curves"), "csv-curves", disabled=not is_complete)


def _show_areas(curves: dict[str, Curves]) -> None:
    areas = {name: each.areas.mean(axis=1) for name, each in curves.items()}
    rows = {
        name: {"Order": name, "Deletion": lost, "Insertion": gained, "Gap": gained - lost}
        for name, (lost, gained) in sorted(areas.items(), key=lambda x: x[1][0] - x[1][1])
    }
    formats = dict.fromkeys(("Deletion", "Insertion", "Gap"), "{:+z.2f}".format)
    with st.container(width=560):
        show_sortable_table("areas", rows, formats, totals=["Random"])
    st.caption(
        "The area under each curve, as its mean height in logits. A faithful map has a larger gap "
        "than the mean of the random orders. Occlusion and Score-CAM themselves work by covering "
        "parts of the picture, which may flatter them here."
    )


def _margin(result: Result) -> float:
    """The model's raw output for its answer."""
    return abs(float(logit(result.explanation.p_glaucoma)))
