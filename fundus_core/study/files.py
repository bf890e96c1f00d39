"""A study's folder: its rows in Parquet files, and what they were computed with."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import filelock
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.precision import only_float32
from fundus_core.storage import write_whole
from fundus_core.study import known_rows
from fundus_core.study.rows import KEY, SCHEMA

FORMAT = 3
_PARTS_A_FILE = 400


@dataclass(frozen=True)
class Study:
    """Names that start with _ are hidden from readers of Parquet, which see one table."""

    folder: Path
    format: ClassVar[int] = FORMAT
    schema: ClassVar[pa.Schema] = SCHEMA
    key: ClassVar[list[str]] = KEY

    @property
    def known_answers(self) -> KnownAnswers:
        return KnownAnswers(self.folder / "_known-answers")

    @property
    def exists(self) -> bool:
        return self._about.is_file()

    @property
    def files(self) -> list[Path]:
        return [*self._joined, *self._parts]

    def about(self) -> dict[str, Any]:
        """What the rows were computed with, in the present format.

        That is the hashes of `models` and `anatomy`, the `methods`' settings, each eye's `stated`
        side and outlines (which format 1 lacks), the `specs` of a user's models, and the eyes `left_out`.
        """
        try:
            about: dict[str, Any] = json.loads(self._about.read_bytes())
            is_newer = about["format"] > self.format
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UnreadableFile("That folder holds no study that `fundus study` wrote.") from error
        if is_newer:
            raise UnreadableFile(
                "This study comes from a newer fundus-saliency. Upgrade to use it."
            )
        return {"stated": {}} | about | {"format": self.format}

    def batches(
        self, columns: list[str], *, repeating: Collection[str] = ()
    ) -> Iterator[pa.RecordBatch]:
        """Read those columns. After a kill a row can come twice, until the next run.

        The `repeating` ones come as dictionaries, which is many times quicker.
        """
        schema = pa.schema(
            x.with_type(pa.dictionary(pa.int32(), x.type)) if x.name in repeating else x
            for x in self.schema
        )
        parquet = pyarrow.dataset.ParquetFileFormat(dictionary_columns=repeating)
        try:
            source = pyarrow.dataset.dataset(list(map(str, self.files)), schema, parquet)
            yield from source.to_batches(columns=columns, batch_size=2**12, fragment_readahead=2)
        except (pa.ArrowException, OSError) as error:
            raise UnreadableFile(
                "A file of this study is damaged, or is just being written."
            ) from error

    def keys(self) -> set[tuple[str, ...]]:
        return {key for batch in self.batches(self.key) for key in self._keys(batch)}

    def distinct(
        self, columns: list[str], photographs: Collection[str], *, also: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Those photographs' rows, one for each combination of the columns' values."""
        names = [*columns, *also]
        frames = [self.schema.empty_table().select(names).to_pandas()]
        for batch in self.batches(names) if photographs else ():
            rows = batch.to_pandas()
            frames.append(rows[rows["photograph"].isin(photographs)].drop_duplicates(columns))
        return pd.concat(frames).drop_duplicates(columns)

    def check(self, additions: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """What the study is about after those additions. Raises if one contradicts it."""
        if not self.exists and self._joined:
            raise FundusError("That folder holds other Parquet files. Choose another --out.")
        if only_float32() and any(map(_is_rounded, self.batches(["precision"]))):
            raise FundusError(
                "This study has maps in less than float32, which is asked for. Choose another --out."
            )
        about: dict[str, Any] = (
            self.about() if self.exists else {"format": self.format, "stated": {}}
        )
        for kind, new in additions.items():
            known = about.setdefault(kind, {})
            for name, value in new.items():
                if known.setdefault(name, value) != value and kind != "specs":  # digests decide
                    what = (
                        "other settings, or another version,"
                        if kind in ("methods", "tests")
                        else "other weights"
                    )
                    raise FundusError(f"This study has {what} for {name}. Choose another --out.")
        return about

    def describe(self, about: dict[str, Any]) -> None:
        write_whole(self._about, json.dumps(about, indent=1, sort_keys=True).encode())

    def add(self, rows: pa.Table) -> None:
        if only_float32() and _is_rounded(rows):
            raise FundusError("A worker has used bfloat16. Set FUNDUS_PRECISION there too.")
        _write(self.folder / "_parts", rows)

    def correct(self, labels: Mapping[str, str | None], stale: set[str]) -> None:
        """Give those photographs' rows new labels, and remove the rows of the stale ones."""
        for file in self.files if labels or stale else ():
            eyes = pyarrow.parquet.read_table(file, columns=["photograph"])[0].to_pylist()
            if not any(eye in labels or eye in stale for eye in eyes):
                continue
            rows = pyarrow.parquet.read_table(file)
            new = list(map(labels.get, eyes, rows["label"].to_pylist(), strict=True))
            rows = rows.set_column(
                rows.column_names.index("label"), "label", pa.array(new, pa.string())
            )
            if len(rows := rows.filter([eye not in stale for eye in eyes])):
                _write(file.parent, rows, over=file)
            else:
                file.unlink()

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
        tables = (
            pyarrow.parquet.read_table(file, columns=self.key) for file in self._joined if parts
        )
        known = {key for table in tables for key in self._keys(table)}
        for start in range(0, len(parts), _PARTS_A_FILE):
            some = parts[start : start + _PARTS_A_FILE]
            rows = pyarrow.parquet.read_table(some, schema=self.schema, partitioning=None)
            rows = rows.filter([key not in known for key in self._keys(rows)])
            if len(rows):
                _write(
                    self.folder,
                    rows.sort_by(
                        [(name, "ascending") for name in ("photograph", "method", "model")]
                    ),
                )
            for part in some:
                part.unlink()

    def _keys(self, rows: pa.Table | pa.RecordBatch) -> Iterator[tuple[str, ...]]:
        return zip(*(rows[name].to_pylist() for name in self.key), strict=True)

    @property
    def _about(self) -> Path:
        return self.folder / "_study.json"

    @property
    def _joined(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.parquet"))

    @property
    def _parts(self) -> list[Path]:
        return sorted(self.folder.glob("_parts/[!.]*.parquet"))


class KnownAnswers(Study):
    """The rows of a study's tests with a known answer, in a folder inside the study's."""

    format = 2
    schema = known_rows.SCHEMA
    key = known_rows.KEY

    def rows(self) -> pd.DataFrame:
        """Read all the rows, of which there are none if the tests were not run."""
        if self.exists:
            self.about()
        rows = pa.Table.from_batches(self.batches(self.schema.names), self.schema).to_pandas()
        return rows.drop_duplicates(self.key, ignore_index=True)


def _is_rounded(rows: pa.Table | pa.RecordBatch) -> bool:
    """Rows of earlier formats have no precision, and are all in float32."""
    return not {*rows["precision"].unique().to_pylist()} <= {None, "float32"}


def _write(folder: Path, rows: pa.Table, *, over: Path | None = None) -> None:
    """A file is named by its content, which is how readers know that their copy is out of date."""
    buffer = pa.BufferOutputStream()
    pyarrow.parquet.write_table(
        rows, buffer, compression="zstd", compression_level=12, write_statistics=False
    )
    content = buffer.getvalue().to_pybytes()
    path = folder / f"rows-{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    write_whole(over or path, content)
    if over:  # at no moment are there both files, or neither
        over.replace(path)
