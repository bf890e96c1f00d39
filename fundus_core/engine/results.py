"""Finished results: in memory for a while, and on disk if they may be stored."""

import pickle
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import cachetools
import diskcache

from fundus_core.engine.jobs import Job

MEMORY_BYTES = 256 * 2**20
DISK_BYTES = 2**30
LIFETIME_SECONDS = 3600
_FORMAT = 1


class Results:
    def __init__(self, folder: Path) -> None:
        self._memory: cachetools.TTLCache[str, bytes] = cachetools.TTLCache(
            MEMORY_BYTES, LIFETIME_SECONDS, getsizeof=len
        )
        self._disk: Any = {}
        # A cache that cannot be written only costs time.
        with suppress(OSError, sqlite3.Error):
            own = folder / f"results-{_FORMAT}"
            own.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._disk = diskcache.Cache(
                own, size_limit=DISK_BYTES, eviction_policy="least-recently-used"
            )

    def has(self, job: Job[Any]) -> bool:
        return job.key in self._memory or self.get(job) is not None

    def get(self, job: Job[Any]) -> Any | None:
        stored = self._memory.get(job.key)
        if stored is None and job.may_be_stored:
            with suppress(OSError, sqlite3.Error):
                stored = self._disk.get(job.key)
        if stored is None:
            return None
        self._memory[job.key] = stored
        return pickle.loads(stored)

    def put(self, job: Job[Any], result: Any) -> None:
        self._memory[job.key] = stored = pickle.dumps(result)
        if job.may_be_stored and isinstance(self._disk, diskcache.Cache):
            with suppress(OSError, sqlite3.Error):
                self._disk[job.key] = stored

    def forget_expired(self) -> None:
        self._memory.expire()
