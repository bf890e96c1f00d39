"""Finished results: in memory for a while, and on disk if they may be stored."""

import pickle
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import cachetools
import diskcache

from fundus_core.tasks.task import Task

MEMORY_BYTES = 256 * 2**20
DISK_BYTES = 2**30
LIFETIME_SECONDS = 3600
_FORMAT = 1
_DISK_ERRORS = (OSError, sqlite3.Error, diskcache.Timeout)


class Results:
    def __init__(self, folder: Path) -> None:
        self._memory: cachetools.TTLCache[str, bytes] = cachetools.TTLCache(
            MEMORY_BYTES, LIFETIME_SECONDS, getsizeof=len
        )
        self._disk: Any = {}
        # A cache that cannot be written only costs time.
        with suppress(*_DISK_ERRORS):
            self._disk = _open_disk(folder / f"results-{_FORMAT}")

    def has(self, task: Task[Any]) -> bool:
        return task.key in self._memory or self.get(task) is not None

    def get(self, task: Task[Any]) -> Any | None:
        stored = self._memory.get(task.key)
        if stored is None and task.may_be_stored:
            with suppress(*_DISK_ERRORS):
                stored = self._disk.get(task.key)
        if stored is None:
            return None
        try:
            result = pickle.loads(stored)
        except Exception:  # a damaged file can raise anything; `put` will replace it
            return None
        self._memory[task.key] = stored
        return result

    def put(self, task: Task[Any], result: Any) -> None:
        self._memory[task.key] = stored = pickle.dumps(result)
        if task.may_be_stored and isinstance(self._disk, diskcache.Cache):
            with suppress(*_DISK_ERRORS):
                self._disk[task.key] = stored

    def forget(self, keys: Iterable[str]) -> None:
        """Drop those results from memory."""
        for key in keys:
            self._memory.pop(key, None)

    def forget_expired(self) -> None:
        self._memory.expire()


def _open_disk(folder: Path) -> diskcache.Cache:
    """Open the disk cache, and start it afresh if its index is damaged."""

    def opened() -> diskcache.Cache:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return diskcache.Cache(folder, size_limit=DISK_BYTES, eviction_policy="least-recently-used")

    try:
        return opened()
    except sqlite3.OperationalError:  # locked or read-only, but not damaged
        raise
    except sqlite3.DatabaseError:
        shutil.rmtree(folder)
        return opened()
