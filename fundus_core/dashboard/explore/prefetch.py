"""While the worker is idle, it computes the quick maps that the visitor is likely to ask for next."""

import threading
from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.library import Folder, shelf_of
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.models.catalogue import Model, catalogue
from fundus_core.saliency.registry import METHODS, QUICK_METHODS, Family
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import only_eye, open_case
from fundus_core.worker.engine import shared_engine
from fundus_core.worker.jobs import Job, Result, anatomy_job, maps_job

_QUICK = [METHODS[name].family for name in QUICK_METHODS]


class _Superseded(Exception):
    """The visitor has moved on."""


def prefetch(visitor: Visitor, folder: Folder, item: Item, eye: Eye, choice: Choice) -> None:
    """The next photograph, then this one's sister folds."""
    situation = (item.id, eye.frame(choice.model.size), choice.model, choice.method)
    earlier, superseded = st.session_state.get("foresight", (None, threading.Event()))
    if earlier == situation:
        return
    superseded.set()
    st.session_state["foresight"] = (situation, superseded := threading.Event())
    items = shelf_of(visitor, folder, item)
    following = items[items.index(item) + 1 :][:1] if item in items else []
    sisters = [model for model in catalogue().values() if model.family == choice.model.family]

    def is_superseded() -> bool:
        return superseded.is_set() or (item.is_upload and item.id not in visitor.uploads)

    work = (visitor, following, item, eye, choice, sisters, is_superseded)
    threading.Thread(target=_prepare, args=work, name="foresight", daemon=True).start()


def _prepare(
    visitor: Visitor,
    following: list[Item],
    item: Item,
    eye: Eye,
    choice: Choice,
    sisters: list[Model],
    is_superseded: Callable[[], bool],
) -> None:
    def computed(job: Job[Result]) -> Result:
        visitor.note_jobs([job])
        result = shared_engine().in_spare_time(job, is_superseded)
        if result is None:
            raise _Superseded
        return result

    def compute_map(item: Item, eye: Eye, model: Model, family: Family) -> None:
        computed(
            maps_job(eye.crop(*model.input), model, family, {}, may_be_stored=not item.is_upload)
        )

    family = choice.method.family
    with suppress(_Superseded):
        for other in following:
            with suppress(FundusError):
                case = open_case(other.entry, other.upload)
                job = anatomy_job(case, may_be_stored=not other.is_upload)
                found = case.stated_eye() or only_eye(case.eyes(computed(job)))
                if family in _QUICK:
                    compute_map(other, found, choice.model, family)
        with suppress(FundusError):
            for sister in sisters if family in _QUICK else []:
                compute_map(item, eye, sister, family)
