"""One task for each of very many photographs. Only the next few are given to the worker."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import streamlit as st

from fundus_core.dashboard.shared.waiting import ask_all
from fundus_core.tasks.task import Task
from fundus_core.worker.engine import shared_engine

_AT_ONCE, _LONG = 8, 500


def results_so_far[Job: Hashable](
    jobs: Sequence[Job], task_of: Callable[[Job], Task[Any]], doing: str, lane: str
) -> dict[Job, Any]:
    """Give the finished jobs' results. A job must hold all that its task depends on."""
    known: dict[Job, Any] = st.session_state.setdefault(f"batch {lane}", {})
    waiting: list[Task[Any]] = []
    for job in itertools.filterfalse(known.__contains__, jobs):
        if (result := shared_engine().finished(task := task_of(job))) is not None:
            known[job] = result
        elif len(waiting := [*waiting, task]) == _AT_ONCE:
            break
    found = {job: known[job] for job in jobs if job in known}
    progress = f"{doing}: {len(found):,} of {len(jobs):,} done"
    # Drawing a long list again for each result would take a core from the worker.
    states = ask_all(waiting, progress, lane, early="finished" if len(jobs) < _LONG else False)
    if waiting and all(state.finished for state in states):
        st.rerun()  # they finished just now, and nothing else would ask for the next ones
    return found
