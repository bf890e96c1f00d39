"""Rows as JSON lines, CSV files and text tables."""

import csv
import io
import itertools
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import typer

from fundus_core.errors import FundusError
from fundus_core.export.csv_tables import as_cells, csv_header
from fundus_core.text.terminal import printable

Row = dict[str, Any]


def print_json(row: Row) -> None:
    typer.echo(json.dumps(row, allow_nan=False))


def print_line(text: str, *, err: bool = False) -> None:
    typer.echo(printable(text), err=err)


def print_failure(row: Row, *, as_json: bool) -> None:
    if as_json:
        print_json({key: row[key] for key in ("file", "error")})
    else:
        print_line(f"{row['file']}: {row['error']}", err=True)


def print_rows(rows: list[Row], *, as_json: bool) -> None:
    if as_json:
        for row in rows:
            print_json(row)
    elif rows:
        print_table(rows)


def print_table(rows: list[Row]) -> None:
    """In Markdown, which reads well in a terminal too."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[_shown(row.get(column, "")) for column in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print_line(f"| {' | '.join(map(str.ljust, line, widths, strict=False))} |")


@contextmanager
def results_csv(
    path: Path, columns: list[str], *, append: bool = False
) -> Iterator[Callable[[Row], None]]:
    """Gives a function that writes one row, which is on disk at once.

    An earlier table of results is replaced only when a run that has results comes to its end.
    No other file is ever replaced.
    """
    if not path.is_file() or path.stat().st_size == 0:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _opened(path, "w") as file:
            yield _row_writer(file, columns)
        return
    with path.open("r+b") as earlier:  # a file that cannot be written fails before any work
        if b"p_glaucoma" not in earlier.readline():
            raise FundusError(f"{path} exists and is not a table of results. Choose another name.")
    with (_appending if append else _replacing)(path, columns) as write:
        yield write


@contextmanager
def _replacing(path: Path, columns: list[str]) -> Iterator[Callable[[Row], None]]:
    path = path.resolve()
    names = (path.with_stem(f"{path.stem}.unfinished-{n}") for n in itertools.count(1))
    unfinished, has_results = next(name for name in names if not name.exists()), False

    def write(row: Row) -> None:
        nonlocal has_results
        has_results |= not row.get("error")
        write_row(row)

    try:
        with _opened(unfinished, "x") as file:
            shutil.copymode(path, unfinished)
            write_row = _row_writer(file, columns)
            yield write
        if has_results:
            unfinished.replace(path)
    finally:
        if not has_results:
            unfinished.unlink(missing_ok=True)
            print_line(f"There are no results, so {path} is left as it was.", err=True)
        elif unfinished.exists():
            print_line(f"{path} is left as it was. This run's rows are in {unfinished}.", err=True)


@contextmanager
def _appending(path: Path, columns: list[str]) -> Iterator[Callable[[Row], None]]:
    """The earlier table may have other columns, or a last line that a kill cut off."""
    from fundus_core.storage import write_whole

    earlier = path.read_bytes()
    header = next(csv.reader(earlier.decode("utf-8-sig", "replace").splitlines()))
    names_of = {written: name for name, written in csv_header(columns).items()}
    header = [names_of.get(written, written) for written in header]
    if added := [column for column in columns if column not in header]:
        first = earlier.splitlines()[0]
        csv.writer(names := io.StringIO(), lineterminator="").writerow(csv_header(added).values())
        write_whole(path, b",".join([first, names.getvalue().encode()]) + earlier[len(first) :])
    with _opened(path, "a") as file:
        if not earlier.endswith(b"\n"):
            file.write("\r\n")
        yield _row_writer(file, header + added, with_header=False)


def _opened(path: Path, mode: str) -> IO[str]:
    # With the byte-order mark, Excel reads names in any script.
    return path.open(mode, encoding="utf-8-sig", errors="backslashreplace", newline="", buffering=1)


def _row_writer(
    file: IO[str], columns: list[str], *, with_header: bool = True
) -> Callable[[Row], None]:
    writer = csv.DictWriter(file, columns, extrasaction="ignore")
    if with_header:
        writer.writerow(csv_header(columns))
    return lambda row: writer.writerow(as_cells(row))


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)
