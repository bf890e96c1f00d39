"""One eye's sanity checks: does its map change when the model's training is taken away?"""

from dataclasses import replace

import numpy as np
import streamlit as st

from fundus_core.dashboard.compare import grid
from fundus_core.dashboard.compare.grid import Subject, Tile, live_tiles
from fundus_core.dashboard.shared.downloads import csv_button, file_name
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.export.rows import rho_row, score_row
from fundus_core.metrics.ranks import pixel_rho, rho
from fundus_core.models.catalogue import Model
from fundus_core.tasks.facts import Row
from fundus_core.tasks.prediction import Prediction, predicted_class, prediction_task
from fundus_core.text.comparisons import rho_note, sanity_sentence
from fundus_core.text.results import map_title

_TITLES = {"shuffled": "Shuffled labels", "untrained": "Untrained"}
_PHRASES = {
    "Shuffled labels": "the map of a model trained on shuffled labels",
    "Untrained": "an untrained network's",
}


def show_checks(subject: Subject) -> None:
    model, method = subject.choice.model, subject.choice.method
    if model.is_black_box:
        st.info(
            "These checks randomize a model's layers, and a plain function does not show its own."
        )
        return
    with (summary := st.container(key="summary")):
        if (sister := _agreeing_sister(subject)) is None:
            return
        controls = {_TITLES[control]: other for control, other in model.controls.items()}
        models = {model.title: model, **sister, **controls, **model.cascade}
        choices = [(title, replace(subject.choice, model=each)) for title, each in models.items()]
        trained, *others = live_tiles(subject, choices, "Running the controls")
    others = [replace(tile, remark=_remark(trained, tile)) for tile in others]
    beside, cascade = others[: len(sister | controls)], others[len(sister | controls) :]
    groups: dict[str, list[Tile | None]] = {
        f"{method.title} of the trained model and of its controls": [None, trained, *beside],
        "With more and more layers randomized, from the output backwards": [trained, *cascade],
    }
    grid.show_grid(subject, groups)
    finding = ""
    if all(tile.result for tile in (trained, *beside)):
        finding = _finding(trained, beside) if subject.eye.side else "Sectors need the eye's side."
        summary.markdown(finding)
    st.caption(
        "A map that depends on what the model learned should change once that is gone (Adebayo et al. "
        "2018). A sister is the same network, trained on another part of the data. Each map is "
        "compared with the trained model's by regions, with area only in brackets, and by pixels. "
        f"{rho_note(subject.display)} Each network explains its own answer. One eye says little, "
        "and passing proves nothing, since pure noise passes too."
        + " This model has no control trained on shuffled labels."
        * ("shuffled" not in model.controls)
    )
    if all(tile.result for tile in (trained, *others)):
        titled = [replace(tile, title=f"Randomized: {tile.title.lower()}") for tile in cascade]
        tiles = [trained, *beside, *titled]
        with st.container(horizontal=True):
            title = f"Sanity checks: {map_title(method, model)}"
            grid.save_grid(subject, tiles, "sanity", title, finding)
            csv_button(lambda: _rows(tiles), file_name(subject.eye, "sanity"), "csv-sanity")


def _agreeing_sister(subject: Subject) -> dict[str, Model] | None:
    """Find a sister that gives the model's answer, if any does. None until they have answered."""
    model = subject.choice.model
    if not (sisters := model.sisters):
        return {}
    votes: Prediction | None
    (votes,) = runner("Asking the sister models", "sisters")(
        [prediction_task(subject.eye, [model, *sisters])]
    )
    if votes is None:
        return None
    answers = {name: predicted_class(score) for name, score in votes.models.items()}
    agreeing = [each for each in sisters if answers[each.name] == answers[model.name]]
    return {f"Sister: {each.title}": each for each in agreeing[:1]}


def _finding(trained: Tile, beside: list[Tile]) -> str:
    rhos = {tile.title: rho(trained.ranks, tile.ranks) for tile in beside}
    controls = {phrase: rhos.pop(title)[0] for title, phrase in _PHRASES.items() if title in rhos}
    sentence = sanity_sentence(controls, next(iter(rhos.values()), None))
    answers = {x.explanation.explained_class for x in grid.results_of([trained, *beside])}
    differs = " A control leans to the other answer, which alone can change its map."
    return sentence + differs * (len(answers) > 1)


def _rhos(trained: Tile, other: Tile) -> tuple[float, float, float]:
    """Give rho by regions, by area only and by pixels. Each is NaN where it does not exist."""
    maps = [x.explanation.map for x in grid.results_of([trained, other]) if "empty" not in x.doubts]
    return *rho(trained.ranks, other.ranks), pixel_rho(*maps) if len(maps) == 2 else np.nan


def _remark(trained: Tile, other: Tile) -> str:
    by_regions, area_only, by_pixels = _rhos(trained, other)
    regions = f"{by_regions:z.2f} ({area_only:z.2f}) · " if np.isfinite(by_regions) else ""
    return f"Rho {regions}pixels {by_pixels:z.2f}" if np.isfinite(by_pixels) else ""


def _rows(tiles: list[Tile]) -> list[Row]:
    """Give a row for each map, with its rho with the first."""
    rows = []
    for tile, result in zip(tiles, grid.results_of(tiles), strict=True):
        by_regions, area_only, by_pixels = _rhos(tiles[0], tile)
        rhos = {"pixel_rho": by_pixels} | rho_row(by_regions, area_only, [result])
        rows.append({"map": tile.title} | rhos | score_row(result))
    return rows
