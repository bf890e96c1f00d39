"""Several photographs on one page, each with the default map, as far as the worker has got."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from fundus_core.dashboard.shared import edits, live
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.dashboard.shared.waiting import runner
from fundus_core.errors import FundusError
from fundus_core.figures.scene import overview
from fundus_core.models.catalogue import ensemble
from fundus_core.saliency.registry import DEFAULT_METHOD, METHODS
from fundus_core.tasks.explanation import explanations
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.result import REASON_LAYERS, Display, Result
from fundus_core.tasks.visits import near_disc

_MOST_KEPT = 64
_WHOLE = 768
_PATIENCE_SECONDS = 1.0
DISPLAY = Display(REASON_LAYERS[:-1])


@dataclass(frozen=True, eq=False)
class Shown:
    """One eye of a photograph, cut down to the disc's surround, or why there is none.

    `whole` is a small copy of the whole photograph.
    """

    item: Item
    part: int = 1
    eye: Eye | None = None
    whole: np.ndarray | None = None
    problem: str | None = None


def eyes_in(visitor: Visitor, items: list[Item], lane: str = "main") -> dict[Item, list[Shown]]:
    """Give the first items' eyes, up to the one in which the disc is still being found."""
    kept = st.session_state.setdefault("many eyes", {})
    found = {}
    for number, item in enumerate(items, 1):
        key = (item, edits.corrections_of(visitor, item))
        doing = "Finding the optic disc" + f", {number} of {len(items)}" * (len(items) > 1)
        if not (eyes := kept.pop(key, None) or _opened(visitor, item, doing, lane)):
            break
        kept[key] = found[item] = eyes
    for oldest in list(kept)[: -max(_MOST_KEPT, len(items))]:
        del kept[oldest]
    return found


def results_of(eyes: list[Eye], lane: str = "main") -> list[Result | None]:
    """Give each eye's default result, or None until it is finished. They are computed in order."""
    kept = st.session_state.setdefault("many results", {})
    model, method = ensemble(), METHODS[DEFAULT_METHOD]
    for number, eye in enumerate(eyes, 1):
        doing = "Asking the models" + f", {number} of {len(eyes)}" * (len(eyes) > 1)
        run = runner(live.doing_with([model], doing), lane)
        if (result := kept.pop(eye, None)) is None:
            if not (explanation := explanations(eye, [(model, method, {})], run)[0]):
                break
            result = Result.of(explanation, DISPLAY)
        kept[eye] = result
    for oldest in list(kept)[: -max(_MOST_KEPT, len(eyes))]:
        del kept[oldest]
    return [kept.get(eye) for eye in eyes]


def _opened(visitor: Visitor, item: Item, doing: str, lane: str) -> list[Shown]:
    try:
        eyes = live.eyes_so_far(visitor, item, runner(doing, lane, _PATIENCE_SECONDS))
    except FundusError as error:
        return [Shown(item, problem=str(error))]
    return [
        Shown(item, part, near_disc(x), overview(x.photograph.pixels, _WHOLE))
        if isinstance(x, Eye)
        else Shown(item, part, problem=str(x))
        for part, x in enumerate(eyes, 1)
    ]
