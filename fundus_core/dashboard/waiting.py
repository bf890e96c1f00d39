"""Ask the worker for something, and draw the page again as it arrives."""

import secrets
import time
from typing import Any

import streamlit as st

from fundus_core.engine.engine import State, shared_engine
from fundus_core.engine.jobs import Job, Result

# A quick job is worth a short wait: it saves drawing the page twice.
_PATIENCE_SECONDS = 0.3
_POLL_SECONDS = 0.3
_REDRAW_SECONDS = 1.0


def ask(job: Job[Result], doing: str) -> State[Result]:
    """The job's state now. While it is unfinished, a progress bar here keeps asking."""
    is_new = st.session_state.get("awaited") != job.key
    state = shared_engine().ask(job, _asker(), _PATIENCE_SECONDS if is_new else 0)
    if state.error:
        raise state.error.with_traceback(None)
    if not state.finished:
        st.session_state["awaited"] = job.key
        _follow(job, doing, state.done, time.monotonic())
    return state


@st.fragment(run_every=_POLL_SECONDS)
def _follow(job: Job[Any], doing: str, drawn: float, drawn_at: float) -> None:
    state = shared_engine().ask(job, _asker())
    st.progress(float(state.done), doing)
    waited = time.monotonic() - drawn_at
    # Never within the run that drew this, which would keep the rest of the page from appearing.
    is_due = state.finished or drawn == 0 or waited > _REDRAW_SECONDS
    if waited > _POLL_SECONDS / 2 and state.done != drawn and is_due:
        st.rerun()


def _asker() -> str:
    return str(st.session_state.setdefault("asker", secrets.token_hex(8)))
