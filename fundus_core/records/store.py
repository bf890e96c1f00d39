"""The store of records, in SQLite. Each change is one transaction, so a kill or a second tab loses none."""

import functools
import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.locations import records_folder
from fundus_core.photos.read import read_file

FORMAT = 1
Kind = Literal["turn", "side", "outlines", "reading", "slide", "reader"]
_TABLE = """CREATE TABLE IF NOT EXISTS records
(kind TEXT, photograph TEXT, part INTEGER, name TEXT, value TEXT, saved REAL,
PRIMARY KEY (photograph, kind, part, name))"""
_KEY = "kind = ? AND photograph = ? AND part = ? AND name = ?"


class Key(NamedTuple):
    """`photograph` is from `key_of`. `name` is a reader's, a list's, or the turn that outlines fit."""

    kind: Kind
    photograph: str = ""
    part: int = 1
    name: str = ""


class Record(NamedTuple):
    """A value that JSON can hold, and when it was saved, in seconds since 1970."""

    key: Key
    value: Any
    saved: float


class Store:
    """Records in a file, which is made at the first change, or without one in memory."""

    def __init__(self, file: Path | None = None) -> None:
        self.file, self._lock = file, threading.Lock()

    def get(self, key: Key) -> Any:
        return next((record.value for record in self._select(_KEY, *key)), None)

    def about(self, photograph: str) -> list[Record]:
        return self._select("photograph = ?", photograph)

    def all(self, *kinds: Kind) -> list[Record]:
        """Give the records of those kinds, or of every kind, the oldest first."""
        wanted = kinds or get_args(Kind)
        return self._select(f"kind IN ({', '.join('?' * len(wanted))})", *wanted)

    def put(self, key: Key, value: Any) -> None:
        """Save a value. None deletes the record."""
        if value is None:
            self.delete([key])
        else:
            self.add([Record(key, value, time.time())])

    def add(self, records: Iterable[Record]) -> None:
        rows = [(*key, json.dumps(value), saved) for key, value, saved in records]
        with self._connected() as connection:
            connection.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?)", rows)

    def delete(self, keys: Iterable[Key]) -> None:
        with self._connected() as connection:
            connection.executemany(f"DELETE FROM records WHERE {_KEY}", keys)

    def _select(self, condition: str, *values: object) -> list[Record]:
        if self.file and not self.file.exists():
            return []
        with self._connected() as connection:
            query = f"SELECT * FROM records WHERE {condition} ORDER BY saved"
            rows = connection.execute(query, values).fetchall()
        return [Record(Key(*key), json.loads(value), saved) for *key, value, saved in rows]

    @functools.cached_property
    def _memory(self) -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA secure_delete = 1; {_TABLE}")
        return connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        if self.file is None:
            with self._lock, self._memory:
                yield self._memory
            return
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file, timeout=30)) as connection, connection:
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise FundusError("Your records come from a newer fundus-saliency. Upgrade it.")
                if version == 0:
                    connection.executescript(f"{_TABLE}; PRAGMA user_version = {FORMAT}")
                connection.execute("PRAGMA secure_delete = 1")
                yield connection
        except (sqlite3.Error, OSError) as error:
            raise FundusError(
                f"Your records cannot be read or saved ({getattr(error, 'strerror', error)}). "
                "`fundus records` names their file."
            ) from error


def saved_store() -> Store:
    return Store(records_folder() / "records.sqlite3")


def key_of(source: Path | bytes) -> str:
    """Name a photograph by its file's size and hash, which renaming or moving it does not change."""
    if isinstance(source, bytes):
        return f"{len(source)}-{hashlib.sha256(source).hexdigest()[:32]}"
    try:
        stat = source.stat()
    except OSError as error:
        raise UnreadableFile(f"The file cannot be opened: {error.strerror}.") from error
    return _key_as_of(source, stat.st_size, stat.st_mtime_ns, stat.st_ino)


def by_file(records: Iterable[Record], files: Iterable[Path]) -> dict[Path, list[Record]]:
    """Find the files that the records are about. Only a file of a fitting size is read."""
    about: dict[str, list[Record]] = {}
    for record in records:
        about.setdefault(record.key.photograph, []).append(record)
    sizes, found = {key.partition("-")[0] for key in about}, {}
    for file in files if about else ():
        with suppress(OSError, UnreadableFile):
            if str(file.stat().st_size) in sizes and (key := key_of(file)) in about:
                found[file] = about[key]
    return found


def each_once(groups: Iterable[list[Record]]) -> list[Record]:
    """Join several files' records. Copies of one file have the same ones."""
    return list({record.key: record for group in groups for record in group}.values())


@functools.lru_cache(maxsize=100_000)
def _key_as_of(file: Path, *stamp: int) -> str:
    return key_of(read_file(file))
