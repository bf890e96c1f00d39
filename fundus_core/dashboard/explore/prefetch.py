"""While the worker is idle, it computes the quick maps that the visitor is likely to ask for next."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared.controls import Choice
from fundus_core.dashboard.shared.library import Folder, shelf_of
from fundus_core.dashboard.shared.visitor import Item, Visitor
from fundus_core.errors import FundusError
from fundus_core.models.catalogue import Model
from fundus_core.saliency.registry import QUICK_METHODS
from fundus_core.tasks.explanation import explanations
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import eyes_of, only_eye, open_case
from fundus_core.tasks.task import Task
from fundus_core.worker.engine import shared_engine


def prefetch(visitor: Visitor, folder: Folder, item: Item, eye: Eye, choice: Choice) -> None:
    """The next photograph, then this one's sister folds."""
    situation = (item.id, eye.frame(choice.model.size), choice.model, choice.method)
    earlier, superseded = st.session_state.get("prefetch", (None, threading.Event()))
    if earlier == situation:
        return
    superseded.set()
    st.session_state["prefetch"] = (situation, superseded := threading.Event())
    items = shelf_of(visitor, folder, item)
    following = items[items.index(item) + 1 :][:1] if item in items else []

    def is_superseded() -> bool:
        return superseded.is_set() or (item.is_upload and item.id not in visitor.uploads)

    work = (visitor, following, eye, choice, choice.model.sisters, is_superseded)
    threading.Thread(target=_prepare, args=work, name="prefetch", daemon=True).start()


def _prepare(
    visitor: Visitor,
    following: list[Item],
    eye: Eye,
    choice: Choice,
    sisters: list[Model],
    is_superseded: Callable[[], bool],
) -> None:
    def in_spare_time(tasks: Sequence[Task[Any]]) -> list[Any]:
        visitor.note_jobs(tasks)
        return [shared_engine().in_spare_time(task, is_superseded) for task in tasks]

    def compute_maps(eye: Eye, models: list[Model]) -> None:
        if choice.method.signed or choice.method.id in QUICK_METHODS:
            explanations(eye, [(model, choice.method, {}) for model in models], in_spare_time)

    for item in following:
        with suppress(FundusError):
            if eyes := eyes_of(open_case(item.entry, item.upload), in_spare_time):
                compute_maps(only_eye(eyes[:1]), [choice.model])
    with suppress(FundusError):
        compute_maps(eye, sisters)
