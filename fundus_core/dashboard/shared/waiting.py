"""Ask the worker for something, and draw the page again as it arrives."""

import copy
import secrets
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal

import streamlit as st

from fundus_core.dashboard.shared.visitor import this_visitor
from fundus_core.tasks.task import Runner, Task
from fundus_core.worker.engine import State, shared_engine

# A quick task is worth a short wait: it saves drawing the page twice.
_PATIENCE_SECONDS = 0.3
_GLANCE_SECONDS = 0.05
_POLL_SECONDS = 0.3
_REDRAW_SECONDS = 1.0
Early = bool | Literal["finished"]


def runner(doing: str, lane: str = "main", patience: float = _PATIENCE_SECONDS) -> Runner:
    """Make a runner that asks the worker, and shows a progress bar here until it has finished.

    The main lane is what the page is about, and gives results while they are still rough.
    """

    def run(tasks: Sequence[Task[Any]]) -> list[Any]:
        if lane != "main":
            states = ask_all(tasks, doing, lane, early=False)
            return [state.result if state.finished else None for state in states]
        is_new = st.session_state.get("awaited") != tasks[0].key
        st.session_state["awaited"] = tasks[0].key
        return [x.result for x in ask_all(tasks, doing, lane, wait=patience * is_new)]

    return run


def hurry(task: Task[Any], lane: str, seconds: float) -> None:
    """Pause this page's other work for a task that is new to it, and wait for its result."""
    if st.session_state.get("hurried") != task.key:
        st.session_state["hurried"] = task.key
        for other in st.session_state.get("lanes", ()):
            shared_engine().ask_all([], _client(other))
        this_visitor().note_jobs([task])
        deadline = time.monotonic() + seconds
        # Each look at the session lets Streamlit end this run, if the visitor has acted again.
        while not shared_engine().ask(task, _client(lane), _GLANCE_SECONDS).finished:
            if time.monotonic() > deadline:
                break


def ask_all[Result](
    tasks: Sequence[Task[Result]], doing: str, lane: str, *, wait: float = 0, early: Early = True
) -> list[State[Result]]:
    """A page's lanes take turns. With `early` it is redrawn as the tasks advance, or as each ends."""
    this_visitor().note_jobs(tasks)
    st.session_state.setdefault("lanes", set()).add(lane)
    states = shared_engine().ask_all(tasks, _client(lane), wait)
    if error := next((state.error for state in states if state.error), None):
        # A copy, since the engine's own error would keep this page's variables in its traceback.
        raise copy.copy(error)
    if _share_done(states) < 1:
        _follow(tasks, doing, lane, early, _share_done(states, early), time.monotonic())
    return states


@st.fragment(run_every=_POLL_SECONDS)
def _follow(
    tasks: Sequence[Task[Any]], doing: str, lane: str, early: Early, drawn: float, drawn_at: float
) -> None:
    states = shared_engine().ask_all(tasks, _client(lane))
    st.progress(_share_done(states), doing)
    done, waited = _share_done(states, early), time.monotonic() - drawn_at
    has_ended = done == 1 or any(state.error for state in states)
    is_due = has_ended or (early and (drawn == 0 or waited > _REDRAW_SECONDS))
    # Never within the run that drew this, which would keep the rest of the page from appearing.
    if waited > _POLL_SECONDS / 2 and done != drawn and is_due:
        st.rerun()


def _share_done(states: Sequence[State[Any]], early: Early = True) -> float:
    return fmean([x.finished if early == "finished" else x.done for x in states] or [1])


def _client(lane: str) -> str:
    return f"{st.session_state.setdefault('client', secrets.token_hex(8))} {lane}"
