"""One eye's maps by every method, or by every model, and how far they agree."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from fundus_core.dashboard.compare import grid
from fundus_core.dashboard.compare.grid import Subject, Tile, live_tiles, results_of
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.controls import Choice, settings_in_use
from fundus_core.dashboard.shared.downloads import csv_button
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.export.rows import labels, rho_row
from fundus_core.figures import study_charts
from fundus_core.figures.wheel import wheel
from fundus_core.metrics.ranks import agreement_table
from fundus_core.models.catalogue import ensemble, select_models
from fundus_core.photos.photograph import Side
from fundus_core.saliency.registry import KINDS, METHODS
from fundus_core.tasks.facts import Row
from fundus_core.tasks.own_checks import inapplicable
from fundus_core.tasks.result import share_summary
from fundus_core.text.comparisons import consensus_sentence, inapplicable_note, rho_note
from fundus_core.text.results import scoring_note

_SISTERS = (
    "Models of one architecture share most layers, so they agree more than separate ones would."
)


def method_tiles(subject: Subject) -> list[Tile]:
    """Make the tiles of the paper's nine methods, the user's own, and the chosen one.

    A method that does not apply to the model gets a sentence instead.
    """
    model, chosen = subject.choice.model, subject.choice.method
    methods = [x for x in METHODS.values() if x.in_paper or x.is_own or x == chosen]
    if (left_out := inapplicable(model, methods, runner("Opening the model", "opening"))) is None:
        return [Tile(method.title, "waiting", {}) for method in methods]
    if left_out:
        st.text(inapplicable_note(left_out))
    choices = [
        (method.title, Choice(model, method, settings_in_use(method.family)))
        for method in methods
        if method.id not in left_out
    ]
    return live_tiles(subject, choices, "Computing every method")


def show_methods(subject: Subject) -> None:
    with (summary := st.container(key="summary")):
        tiles = method_tiles(subject)
    kind_of = {method.title: method.kind for method in METHODS.values()}
    groups: dict[str, list[Tile | None]] = {
        heading: [tile for tile in tiles if kind_of[tile.title] == kind]
        for kind, heading in KINDS.items()
    }
    groups[KINDS["contribution"]].insert(0, None)
    groups = {heading: group for heading, group in groups.items() if group}
    columns = min(max(4, *map(len, groups.values())), 6)
    grid.show_grid(subject, groups, subject.choice.method.title, columns)
    if all(tile.result for tile in tiles):
        title = f"Every method · {subject.choice.model.title}"
        summary.markdown(_show_comparison(subject, tiles, "methods", title))


def show_models(subject: Subject) -> None:
    subject = replace(subject, whole=False)  # the twenty see only the disc
    models, method = (
        dict.fromkeys([*select_models("all"), subject.choice.model]),
        subject.choice.method,
    )
    if method.signed:
        models[ensemble()] = None
    choices = [(model.title, replace(subject.choice, model=model)) for model in models]
    with (summary := st.container(key="summary")):
        shown = live_tiles(subject, choices, f"Computing {method.title}")
    grid.show_grid(
        subject, {f"{method.title} of every model": [*shown, None]}, subject.choice.model.title
    )
    tiles = shown[:-1] if method.signed else shown  # the mean of the others is no further opinion
    if all(tile.result for tile in tiles):
        summary.markdown(
            _show_comparison(subject, tiles, "models", f"{method.title} · every model")
        )


def _show_comparison(subject: Subject, tiles: list[Tile], plural: str, title: str) -> str:
    """Show the downloads, the wheels and the heatmap of finished maps. Give the finding."""
    by_answer: dict[str, list[Tile]] = {}
    for tile in tiles:
        if tile.result and tile.result.shares:
            by_answer.setdefault(tile.result.explanation.explained_class, []).append(tile)
    table, is_split = agreement_table({x.name: x.ranks for x in tiles}), len(by_answer) > 1
    sentences = ["The models disagree on the answer."] * is_split
    for answer, group in by_answer.items():
        shares = {x.name: x.result.shares for x in group if x.result and x.result.shares}
        which = f"{plural} that lean to {answer}" if is_split else plural
        sentences.append(consensus_sentence(shares, table, which))
    if not by_answer:
        sentences = ["Every map is empty." if subject.eye.side else "Sectors need the eye's side."]
    finding = " ".join(filter(None, sentences))
    with st.container(horizontal=True):
        grid.save_grid(subject, tiles, plural, title, finding)
    if by_answer and subject.eye.side:
        st.subheader("Consensus", anchor=False)
        wheels = st.grid(len(by_answer), min_column_width=300, gap="medium")
        for answer, group in by_answer.items():
            with wheels.container():
                _show_wheel(group, subject.eye.side, answer, title)
        _show_heatmap(subject, tiles, table, plural, title)
    return finding


def _show_wheel(tiles: list[Tile], side: Side, answer: str, title: str) -> None:
    results = results_of(tiles)
    shown = f"The one map for {answer}."
    if len(results) > 1:
        shown = f"Mean ± standard deviation of the {len(results)} maps for {answer}."
    caption = grid.caption_of(results, f"consensus-{answer}", f"Consensus: {title}", shown)
    show_chart(wheel(results, side), f"wheel-{answer}", saved_as=caption)
    st.caption(f"{shown} {scoring_note(results[0].display)}")
    about = {"maps": len(results)} | labels(results)
    rows = [{"region": region} | row | about for region, row in share_summary(results).items()]
    csv_button(rows, caption.name, f"csv-wheel-{answer}")


def _show_heatmap(
    subject: Subject, tiles: list[Tile], table: pd.DataFrame, plural: str, title: str
) -> None:
    def rows() -> list[Row]:
        named = {tile.name: tile.result for tile in tiles if tile.result}
        return [
            {"row": a, "column": b} | rho_row(rho, area_only, [named[a], named[b]])
            for a, b, rho, area_only in table.itertuples(index=False)
            if a != b
        ]

    st.subheader("Agreement on this eye", anchor=False)
    empty = sum(tile.state == "empty" for tile in tiles)
    note = rho_note(subject.display) + f" {_SISTERS}" * (plural == "models")
    note += " In small print: area only." * study_charts.has_small_print(table)
    note += f" Empty maps, left out: {empty}." * bool(empty)
    caption = grid.caption_of(results_of(tiles), f"{plural}-agreement", f"Agreement: {title}", note)
    show_chart(study_charts.heatmap(table), "rhos", saved_as=caption)
    st.caption(f"{note} {scoring_note(subject.display)} Analysis has the same over many eyes.")
    csv_button(rows, caption.name, "csv-agreement")
