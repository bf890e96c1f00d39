"""What a visitor brings and changes. It is kept in memory, under a secret that their browser holds."""

import gc
import secrets
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import cachetools
import streamlit as st

from fundus_core.anatomy.outlines import Outlines
from fundus_core.dashboard import components
from fundus_core.dashboard.privacy import cookie_name
from fundus_core.datasets.entry import Entry
from fundus_core.engine.results import LIFETIME_SECONDS
from fundus_core.photos.photograph import Side
from fundus_core.pipeline.eye import Case

_MOST_VISITORS = 1000


@dataclass(frozen=True, eq=False)
class Item:
    """A photograph in the gallery. `id` is all that the URL shows of it."""

    id: str
    label: str
    entry: Entry
    upload: bytes | None = None
    thumbnail: str | None = None
    problem: str | None = None

    @property
    def is_upload(self) -> bool:
        return self.upload is not None


@dataclass(eq=False)
class Visitor:
    """The dictionaries are by an item's id."""

    folder: Path | None = None
    uploads: dict[str, Item] = field(default_factory=dict)
    sides: dict[str, Side] = field(default_factory=dict)
    orientations: dict[str, tuple[int, bool]] = field(default_factory=dict)
    parts: dict[str, int] = field(default_factory=dict)
    corrections: dict[str, Outlines] = field(default_factory=dict)
    last_opened: tuple[Item, Case] | None = None


_visitors: cachetools.TTLCache[str, Visitor] = cachetools.TTLCache(_MOST_VISITORS, LIFETIME_SECONDS)
_lock = threading.Lock()


def greet() -> Visitor:
    """This browser's visitor. Their uploads expire an hour after their last action."""
    _start_sweeping()
    cookie = cookie_name("visitor")
    with _lock:
        secret = st.session_state.get("secret") or st.context.cookies.get(cookie)
        if secret is None or secret not in _visitors:
            secret = secrets.token_urlsafe(24)
        _visitors[secret] = visitor = _visitors.get(secret) or Visitor()
    st.session_state["secret"] = secret
    components.mount("cookie", {"name": cookie, "value": secret})
    return visitor


def uploaded_bytes() -> int:
    """Of all visitors together."""
    with _lock:
        items = [item for visitor in _visitors.values() for item in list(visitor.uploads.values())]
    return sum(len(item.upload or b"") for item in items)


@st.cache_resource(show_spinner=False)
def _start_sweeping() -> None:
    def sweep() -> None:
        while True:
            time.sleep(60)
            with _lock:
                _visitors.expire()
            gc.collect()

    threading.Thread(target=sweep, name="expiry", daemon=True).start()
