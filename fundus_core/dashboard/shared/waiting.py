"""Ask the worker for something, and draw the page again as it arrives."""

import copy
import secrets
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal

import streamlit as st

from fundus_core.dashboard.shared.visitor import this_visitor
from fundus_core.worker.engine import State, shared_engine
from fundus_core.worker.jobs import Job, Result

# A quick job is worth a short wait: it saves drawing the page twice.
_PATIENCE_SECONDS = 0.3
_POLL_SECONDS = 0.3
_REDRAW_SECONDS = 1.0
Early = bool | Literal["finished"]


def ask(jobs: Sequence[Job[Result]], doing: str) -> list[State[Result]]:
    """The jobs that the page is about. While they are unfinished, a progress bar here keeps asking."""
    is_new = st.session_state.get("awaited") != jobs[0].key
    st.session_state["awaited"] = jobs[0].key
    return ask_all(jobs, doing, "main", wait=_PATIENCE_SECONDS if is_new else 0)


def ask_all(
    jobs: Sequence[Job[Result]], doing: str, lane: str, *, wait: float = 0, early: Early = True
) -> list[State[Result]]:
    """A page's lanes take turns. With `early` it is redrawn as the jobs advance, or as each ends."""
    this_visitor().note_jobs(jobs)
    states = shared_engine().ask_all(jobs, _asker(lane), wait)
    if error := next((state.error for state in states if state.error), None):
        raise copy.copy(
            error
        )  # the engine's own would keep this page's variables, in its traceback
    if _share_done(states) < 1:
        _follow(jobs, doing, lane, early, _share_done(states, early), time.monotonic())
    return states


@st.fragment(run_every=_POLL_SECONDS)
def _follow(
    jobs: Sequence[Job[Any]], doing: str, lane: str, early: Early, drawn: float, drawn_at: float
) -> None:
    states = shared_engine().ask_all(jobs, _asker(lane))
    st.progress(_share_done(states), doing)
    done, waited = _share_done(states, early), time.monotonic() - drawn_at
    has_ended = done == 1 or any(state.error for state in states)
    is_due = has_ended or (early and (drawn == 0 or waited > _REDRAW_SECONDS))
    # Never within the run that drew this, which would keep the rest of the page from appearing.
    if waited > _POLL_SECONDS / 2 and done != drawn and is_due:
        st.rerun()


def _share_done(states: Sequence[State[Any]], early: Early = True) -> float:
    return fmean([x.finished if early == "finished" else x.done for x in states] or [1])


def _asker(lane: str) -> str:
    return f"{st.session_state.setdefault('asker', secrets.token_hex(8))} {lane}"
