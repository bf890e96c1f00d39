"""The methods against references that take parts of the eye away."""

import streamlit as st

from fundus_core.dashboard.compare.comparisons import AREA_ONLY, method_tiles
from fundus_core.dashboard.compare.grid import Subject, Tile
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.figures import comparison_charts
from fundus_core.metrics.ranks import Ranks, rho
from fundus_core.saliency import removal
from fundus_core.worker.jobs import curves_job, shapley_job

_FADED = (
    "What is taken away becomes the crop's mean colour. The model never learned from such pictures, "
    "so this too is only a reference."
)


def show_causal_tests(subject: Subject) -> None:
    with st.container(key="summary"):
        tiles = [tile for tile in method_tiles(subject) if tile.is_final]
    _show_shapley(subject, tiles)
    _show_curves(subject, tiles)


def _show_shapley(subject: Subject, tiles: list[Tile]) -> None:
    st.subheader("What each region adds", anchor=False)
    model, eye = subject.choice.model, subject.eye
    if (regions := eye.regions(model.size, subject.display.scheme)) is None:
        st.caption("Sectors need the eye's side.")
        return
    stored = not subject.item.is_upload
    job = shapley_job(eye.crop(*model.input), model, regions, may_be_stored=stored)
    (state,) = ask_all([job], "Trying all 128 sets of regions", "shapley", early=False)
    if not (state.finished and (values := state.result) and tiles and tiles[0].explanation):
        return
    rhos = {tile.name: rho(tile.ranks, Ranks.of_values(values)) for tile in tiles}
    st.markdown(comparison_charts.shapley_sentence(values, tiles[0].explanation.explained_class))
    left, right = st.columns(2, gap="medium")
    with left:
        show_chart(comparison_charts.shapley_bars(values), "shapley", saved_as="shapley")
        st.caption(f"Exact Shapley values, which sum to that change. {_FADED}")
    with right:
        show_chart(
            comparison_charts.shapley_agreement(rhos), "causal-rhos", saved_as="shapley-agreement"
        )
        st.caption(
            f"Each method's rho with those values, over the seven regions. {AREA_ONLY} Sensitivity "
            "methods have no direction, so they need not agree."
        )
    rows = [{"reference": "Shapley value", **values}]
    csv_button(
        [*rows, *({"method": x, "rho": a, "area_only": b} for x, (a, b) in rhos.items())], "Shapley"
    )


def _show_curves(subject: Subject, tiles: list[Tile]) -> None:
    st.subheader("Deletion and insertion", anchor=False)
    model, stored = subject.choice.model, not subject.item.is_upload
    maps = {
        x.name: x.explanation.map for x in tiles if x.explanation and not x.explanation.is_empty
    }
    orders = {"Random": removal.random_orders()} | {x: removal.order_of(maps[x]) for x in maps}
    crop = subject.eye.crop(*model.input)
    jobs = [curves_job(crop, model, each, may_be_stored=stored) for each in orders.values()]
    states = ask_all(jobs, "Deleting and inserting", "curves", early="finished")
    curves = {x: s.result for x, s in zip(orders, states, strict=True) if s.finished and s.result}
    if not (at_random := curves.pop("Random", None)):
        return
    if len(curves) == len(maps):
        st.text(comparison_charts.curves_sentence(curves, at_random))
    hints = {"deletion": "A faithful map's curve falls early.", "insertion": "Here it rises early."}
    for place, (kind, hint) in zip(st.columns(2, gap="medium"), hints.items(), strict=True):
        with place:
            show_chart(comparison_charts.curve_lines(curves, at_random, kind), kind, saved_as=kind)
            st.caption(hint)
    st.caption(
        f"The crop is cut into {removal.CELLS} by {removal.CELLS} cells, taken in the order of a map's "
        f"mean in them. Above 0, the model keeps its answer. {_FADED}"
    )
    rows = [
        {
            "order": title,
            "test": kind,
            "deleted_or_inserted": step / removal.CELLS,
            "score": float(x),
        }
        for title, each in {**curves, "Random": at_random}.items()
        for kind in hints
        for line in getattr(each, kind)
        for step, x in enumerate(line)
    ]
    csv_button(rows, "Curves")
