"""What a visitor brings and changes. It is kept in memory, under a secret that their browser holds."""

import gc
import secrets
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from fundus_core.anatomy.outlines import _filled
from fundus_core.anatomy.rim_edit import Shares
from fundus_core.dashboard.shared.privacy import cookie_name, set_cookie
from fundus_core.dashboard.shared.sessions import close_sessions, this_run
from fundus_core.datasets.entry import Entry
from fundus_core.records.store import Record, Store
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.reading import Case
from fundus_core.tasks.task import Task
from fundus_core.worker.cache import LIFETIME_SECONDS
from fundus_core.worker.engine import shared_engine

_MOST_VISITORS = 1000
_SWEEP_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph in the gallery. `id` is all that the URL shows of it.

    A simulated sample is its entry's photograph with the rim edited by `thin`. An upload or a
    sample has the `key` of its records, which stay in memory. `alias` numbers a DICOM file's patient.
    """

    id: str
    label: str
    entry: Entry
    upload: bytes | None = None
    thumbnail: str | None = None
    problem: str | None = None
    thin: Shares | None = None
    key: str | None = None
    alias: str | None = None

    @property
    def is_upload(self) -> bool:
        return self.upload is not None


@dataclass(eq=False)
class Visitor:
    """All that is kept for one browser. `uploads` and the last chosen `parts` are by item's id."""

    uploads: dict[str, Item] = field(default_factory=dict)
    parts: dict[str, int] = field(default_factory=dict)
    records: Store = field(default_factory=Store)
    last_opened: tuple[Item, Case] | None = None
    last_edited: dict[bool, tuple[object, Eye]] = field(default_factory=dict)  # True is the sham
    last_seen: float = 0
    sessions: set[str] = field(default_factory=set)
    job_keys: set[str] = field(default_factory=set)

    def note_jobs(self, jobs: Iterable[Task[Any]]) -> None:
        """Remember the tasks that may hold an upload, to forget them with it."""
        if self.uploads or self.job_keys:
            self.job_keys.update([job.key for job in jobs if not job.may_be_stored])

    def records_about(self, uploads: Iterable[Item]) -> list[Record]:
        keys = {item.key for item in uploads}
        return [record for record in self.records.all() if record.key.photograph in keys]

    def forget_uploads(self) -> None:
        """Free the uploads, and all that the pages and the engine have made of them."""
        if not self.uploads:
            return
        forgotten, sessions, self.uploads, self.sessions = self.uploads, self.sessions, {}, set()
        close_sessions(sessions)  # first, so that no page asks the engine again
        job_keys, self.job_keys, self.last_opened = self.job_keys, set(), None
        self.last_edited = {}
        shared_engine().forget(job_keys)
        self.records.delete(record.key for record in self.records_about(forgotten.values()))
        self.parts = {name: part for name, part in self.parts.items() if name not in forgotten}


def with_aliases(items: Iterable[Item]) -> dict[str, Item]:
    """Give the items by id, with the DICOM files' patients numbered in the order that they come."""
    numbers: dict[str, int] = {}

    def named(item: Item) -> Item:
        if not (person := item.entry.dicom_patient):
            return item
        alias = f"#{numbers.setdefault(person, len(numbers) + 1)}"
        return item if item.alias else replace(item, alias=alias)

    return {item.id: named(item) for item in items}


_visitors: dict[str, Visitor] = {}  # the longest idle comes first
_lock = threading.Lock()


def greet() -> Visitor:
    """Give this browser's visitor. Their uploads expire an hour after their last action."""
    _start_sweeping()
    cookie = cookie_name("visitor")
    secret = st.session_state.get("secret") or st.context.cookies.get(cookie)
    with _lock:
        if secret is None or secret not in _visitors:
            secret = secrets.token_urlsafe(24)
        _visitors[secret] = visitor = _visitors.pop(secret, None) or Visitor()
        visitor.last_seen = time.monotonic()
        visitor.sessions.add(this_run().session_id)
    st.session_state["secret"] = secret
    set_cookie("visitor", secret)
    return visitor


def this_visitor() -> Visitor:
    """Give the visitor whom this page has greeted."""
    return _visitors.get(st.session_state["secret"]) or Visitor()


def uploaded_bytes() -> int:
    """Add up the sizes of all visitors' uploads."""
    with _lock:
        items = [item for visitor in _visitors.values() for item in list(visitor.uploads.values())]
    return sum(len(item.upload or b"") for item in items)


def sweep(idle_seconds: float = LIFETIME_SECONDS) -> None:
    """Forget visitors who have been idle for that long, and the longest idle if there are too many."""
    with _lock:
        for secret, visitor in list(_visitors.items()):
            is_idle = time.monotonic() - visitor.last_seen >= idle_seconds
            if is_idle or len(_visitors) > _MOST_VISITORS:
                _visitors.pop(secret).forget_uploads()
    _filled.cache_clear()  # the masks of the last few outlines
    gc.collect()  # a closed session is a cycle of references


@st.cache_resource(show_spinner=False)
def _start_sweeping() -> None:
    def keep_sweeping() -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            sweep()

    threading.Thread(target=keep_sweeping, name="expiry", daemon=True).start()
