"""One eye's maps by every method, or by every model, and how far they agree."""

from collections import defaultdict
from dataclasses import replace

import streamlit as st

from fundus_core.anatomy.sectors import SCHEMES
from fundus_core.dashboard.compare.grid import Subject, Tile, live_tiles, show_sheet
from fundus_core.dashboard.shared.components import show_chart
from fundus_core.dashboard.shared.controls import Choice, settings_in_use
from fundus_core.dashboard.shared.downloads import save_sheet
from fundus_core.figures import comparison_charts, study_charts
from fundus_core.figures.wheel import wheel
from fundus_core.saliency.registry import KINDS, METHODS
from fundus_core.tasks.evidence import voters

AREA_ONLY = "Area only is what the same maps give when they are moved and turned at random."


def method_tiles(subject: Subject) -> list[Tile]:
    """The paper's nine, and the user's own."""
    choices = [
        (method.title, Choice(subject.choice.model, method, settings_in_use(method.family)))
        for method in METHODS.values()
        if method.in_paper or method.is_own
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
    show_sheet(subject, groups, subject.choice.method.title)
    if sentence := _show_agreement(subject, tiles, "methods"):
        summary.markdown(sentence)


def show_models(subject: Subject) -> None:
    models = dict.fromkeys([*voters(), subject.choice.model])
    choices = [(model.title, replace(subject.choice, model=model)) for model in models]
    with (summary := st.container(key="summary")):
        tiles = live_tiles(subject, choices, f"Computing {subject.choice.method.title}")
    show_sheet(subject, {"": [*tiles]}, subject.choice.model.title)
    caveat = " Sister folds share a trunk, so they agree more than separate networks would."
    if sentence := _show_agreement(subject, tiles, "models", caveat):
        summary.markdown(sentence)


def _show_agreement(
    subject: Subject, tiles: list[Tile], plural: str, caveat: str = ""
) -> str | None:
    """The finding, once every map is finished."""
    if not all(tile.is_final for tile in tiles):
        return None
    save_sheet([(x.title, x.explanation) for x in tiles if x.explanation], subject.display)
    classes = defaultdict(list)
    for tile in tiles:
        if tile.explanation and tile.scores:
            classes[tile.explanation.explained_class].append(tile.scores)
    if not (subject.eye.side and classes):
        return "Every map is empty." if subject.eye.side else "Sectors need the eye's side."

    table = comparison_charts.agreement_table({tile.name: tile.ranks for tile in tiles})
    is_large = not study_charts.has_small_print(table)
    left, right = (st.container(), st.container()) if is_large else st.columns([1, 2], gap="medium")
    left.subheader("Consensus", anchor=False)
    sentences = []
    for place, (answer, scores) in zip(left.columns(len(classes)), classes.items(), strict=True):
        which = f"{plural} that lean to {answer}" if len(classes) > 1 else plural
        sentences.append(
            comparison_charts.consensus_sentence(scores, which) if len(scores) > 1 else ""
        )
        with place:
            show_chart(
                wheel(scores, subject.eye.side, SCHEMES[subject.display.scheme]), f"wheel-{answer}"
            )
            st.caption(
                f"Smoothed scores of the {len(scores)} {'maps' if len(scores) > 1 else 'map'} for "
                f"{answer}{': mean ± standard deviation' * (len(scores) > 1)}",
                text_alignment="center",
            )
    with right:
        st.subheader("Agreement on this eye", anchor=False)
        show_chart(study_charts.heatmap(table), "rhos", saved_as="agreement")
        empty = sum(tile.scores is None for tile in tiles)
        st.caption(
            f"Spearman's rho over the seven regions' scores, with area only "
            f"{'on hovering' if is_large else 'in small print'}. {AREA_ONLY}{caveat} "
            f"{f'Empty maps, left out: {empty}. ' * bool(empty)}Analysis has the same over many eyes."
        )
    split = "**The models disagree on the answer.** " * (len(classes) > 1)
    return split + " ".join(filter(None, [*sentences, comparison_charts.agreement_sentence(table)]))
