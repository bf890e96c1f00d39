"""Keep a download long enough for the browser to fetch it.

Streamlit sweeps its files after every run of a page or a progress bar, and deletes a download at
the second sweep. While anything is being computed, that would leave a browser 0.3 seconds.
"""

import functools
import threading
from typing import Any

import cachetools

_PAUSE_SECONDS = 10


@functools.cache
def pause_between_sweeps(manager: Any) -> None:
    """Make Streamlit's media file manager skip a sweep that comes soon after another."""
    lately: cachetools.TTLCache[Any, None] = cachetools.TTLCache(1, _PAUSE_SECONDS)
    manager.remove_orphaned_files = cachetools.cached(lately, lock=threading.Lock())(
        manager.remove_orphaned_files
    )
