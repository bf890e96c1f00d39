"""One eye's sanity checks: does its map change when the model's training is taken away?"""

from dataclasses import replace

import numpy as np
import streamlit as st

from fundus_core.dashboard.compare.comparisons import AREA_ONLY
from fundus_core.dashboard.compare.grid import Subject, Tile, live_tiles, show_sheet
from fundus_core.figures.comparison_charts import sanity_sentence
from fundus_core.metrics.ranks import pixel_rho, rho
from fundus_core.models.catalogue import cascade_of, catalogue, controls_of

_SISTER = "A sister fold"
_TITLES = {"shuffled": "Shuffled labels", "untrained": "Untrained"}
_PHRASES = {"Shuffled labels": "its shuffled twin's", "Untrained": "an untrained network's"}


def show_checks(subject: Subject) -> None:
    model = subject.choice.model
    sisters = [x for x in catalogue().values() if x.family == model.family and x != model]
    controls = {_SISTER: sisters[0]} if sisters else {}
    controls |= {_TITLES[control]: other for control, other in controls_of(model).items()}
    models = {model.title: model, **controls, **cascade_of(model)}
    choices = [(title, replace(subject.choice, model=each)) for title, each in models.items()]
    with (summary := st.container(key="summary")):
        trained, *others = live_tiles(subject, choices, "Running the controls")
    others = [replace(tile, remark=_remark(trained, tile)) for tile in others]
    beside, cascade = others[: len(controls)], others[len(controls) :]
    method = subject.choice.method.title
    groups: dict[str, list[Tile | None]] = {
        f"{method} of the trained model and of its controls": [None, trained, *beside],
        "The cascade: randomized stage by stage, from the top": [trained, *cascade],
    }
    show_sheet(subject, groups)
    if all(tile.is_final for tile in (trained, *beside)):
        rhos = {tile.title: rho(trained.ranks, tile.ranks)[0] for tile in beside}
        with_sister = rhos.pop(_SISTER, np.nan)
        finding = sanity_sentence({_PHRASES[title]: x for title, x in rhos.items()}, with_sister)
        summary.markdown(finding if subject.eye.side else "Sectors need the eye's side.")
    st.caption(
        "A map that depends on what the model learned should change once that is gone (Adebayo et al. "
        "2018). Rho is with the trained map: over the seven regions' scores, with area only in "
        f"brackets, and over all pixels. {AREA_ONLY} Each network explains its own answer. One eye "
        "says little, and passing rules nothing in, since pure noise passes too. "
        + (
            "Sister folds and twins of the shipped recipe share their trunk."
            if "Shuffled labels" in controls
            else "This model has no twin trained on shuffled labels."
        )
    )


def _remark(trained: Tile, other: Tile) -> str:
    pair = [x.explanation for x in (trained, other) if x.explanation and x.is_final]
    if len(pair) < 2 or any(each.is_empty for each in pair):
        return ""
    by_regions, area_only = rho(trained.ranks, other.ranks)
    regions = f"{by_regions:z.2f} ({area_only:z.2f}) · " if np.isfinite(by_regions) else ""
    return f"Rho {regions}pixels {pixel_rho(pair[0].map, pair[1].map):z.2f}"
