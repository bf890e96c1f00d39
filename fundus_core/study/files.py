"""A study's folder: its rows in Parquet files, and what they were computed with."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.storage import write_whole, writing_whole
from fundus_core.study.rows import KEY, SCHEMA

FORMAT = 1
_PARTS_A_FILE = 400


@dataclass(frozen=True)
class Study:
    """Names that start with _ are hidden from readers of Parquet, which see one table."""

    folder: Path

    @property
    def exists(self) -> bool:
        return self._about.is_file()

    @property
    def files(self) -> list[Path]:
        return [*self._joined, *self._parts]

    def about(self) -> dict[str, Any]:
        """The hashes of `models` and `anatomy`, the `methods`' settings, and the eyes `left_out`."""
        try:
            about: dict[str, Any] = json.loads(self._about.read_bytes())
            is_newer = about["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UnreadableFile("That folder holds no study that `fundus study` wrote.") from error
        if is_newer:
            raise UnreadableFile(
                "This study comes from a newer fundus-saliency. Upgrade to use it."
            )
        return about

    def batches(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        """After a kill a row can come twice, until the next run."""
        try:
            source = pyarrow.dataset.dataset(list(map(str, self.files)), SCHEMA)
            yield from source.to_batches(columns=columns, batch_size=2**14, fragment_readahead=1)
        except (pa.ArrowException, OSError) as error:
            raise UnreadableFile(
                "A file of this study is damaged, or is just being written."
            ) from error

    def keys(self) -> set[tuple[str, ...]]:
        return {key for batch in self.batches(KEY) for key in _keys(batch)}

    def check(self, additions: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """What the study is about after those additions. Raises if one contradicts it."""
        if not self.exists and self._joined:
            raise FundusError("That folder holds other Parquet files. Choose another --out.")
        about: dict[str, Any] = self.about() if self.exists else {"format": FORMAT}
        for kind, new in additions.items():
            known = about.setdefault(kind, {})
            for name, value in new.items():
                if known.setdefault(name, value) != value:
                    what = (
                        "other settings, or another version,"
                        if kind == "methods"
                        else "other weights"
                    )
                    raise FundusError(f"This study has {what} for {name}. Choose another --out.")
        return about

    def describe(self, about: dict[str, Any]) -> None:
        write_whole(self._about, json.dumps(about, indent=1, sort_keys=True).encode())

    def add(self, rows: pa.Table) -> None:
        _write(self.folder / "_parts", rows)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One run at a time. What it has added is then joined into a few files."""
        try:
            with filelock.FileLock(self.folder / "_lock", timeout=0):
                try:
                    yield
                finally:
                    self._join_parts()
        except filelock.Timeout:
            raise FundusError("Another `fundus study` is writing to that folder.") from None

    def _join_parts(self) -> None:
        parts = self._parts
        tables = (pyarrow.parquet.read_table(file, columns=KEY) for file in self._joined if parts)
        known = {key for table in tables for key in _keys(table)}
        for start in range(0, len(parts), _PARTS_A_FILE):
            some = parts[start : start + _PARTS_A_FILE]
            rows = pa.concat_tables(map(pyarrow.parquet.read_table, some))
            rows = rows.filter([key not in known for key in _keys(rows)])
            if len(rows):
                _write(
                    self.folder,
                    rows.sort_by(
                        [(name, "ascending") for name in ("photograph", "method", "model")]
                    ),
                )
            for part in some:
                part.unlink()

    @property
    def _about(self) -> Path:
        return self.folder / "_study.json"

    @property
    def _joined(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.parquet"))

    @property
    def _parts(self) -> list[Path]:
        return sorted(self.folder.glob("_parts/[!.]*.parquet"))


def _keys(rows: pa.Table | pa.RecordBatch) -> Iterator[tuple[str, ...]]:
    return zip(*(rows[name].to_pylist() for name in KEY), strict=True)


def _write(folder: Path, rows: pa.Table) -> None:
    name = hashlib.sha256(repr(list(_keys(rows))).encode()).hexdigest()[:16]
    with writing_whole(folder / f"rows-{name}.parquet") as partial:
        pyarrow.parquet.write_table(
            rows, partial, compression="zstd", compression_level=12, write_statistics=False
        )
