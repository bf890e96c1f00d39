"""Ask the worker for something, and draw the page again as it arrives."""

import secrets
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import streamlit as st

from fundus_core.engine.engine import State, shared_engine
from fundus_core.engine.jobs import Job, Result

# A quick job is worth a short wait: it saves drawing the page twice.
_PATIENCE_SECONDS = 0.3
_POLL_SECONDS = 0.3
_REDRAW_SECONDS = 1.0


def ask(job: Job[Result], doing: str) -> State[Result]:
    """The job that the page is about. While it is unfinished, a progress bar here keeps asking."""
    is_new = st.session_state.get("awaited") != job.key
    st.session_state["awaited"] = job.key
    return ask_all([job], doing, "main", wait=_PATIENCE_SECONDS if is_new else 0)[0]


def ask_all(
    jobs: Sequence[Job[Result]], doing: str, lane: str, *, wait: float = 0, early: bool = True
) -> list[State[Result]]:
    """A page's lanes take turns. Only with `early` is it drawn again before the jobs are finished."""
    states = shared_engine().ask_all(jobs, _asker(lane), wait)
    if error := next((state.error for state in states if state.error), None):
        raise error.with_traceback(None)
    if (done := _share_done(states)) < 1:
        _follow(jobs, doing, lane, early, done, time.monotonic())
    return states


@st.fragment(run_every=_POLL_SECONDS)
def _follow(
    jobs: Sequence[Job[Any]], doing: str, lane: str, early: bool, drawn: float, drawn_at: float
) -> None:
    states = shared_engine().ask_all(jobs, _asker(lane))
    st.progress(done := _share_done(states), doing)
    waited = time.monotonic() - drawn_at
    has_ended = done == 1 or any(state.error for state in states)
    is_due = has_ended or (early and (drawn == 0 or waited > _REDRAW_SECONDS))
    # Never within the run that drew this, which would keep the rest of the page from appearing.
    if waited > _POLL_SECONDS / 2 and done != drawn and is_due:
        st.rerun()


def _share_done(states: Sequence[State[Any]]) -> float:
    return fmean([state.done for state in states] or [1])


def _asker(lane: str) -> str:
    return f"{st.session_state.setdefault('asker', secrets.token_hex(8))} {lane}"
