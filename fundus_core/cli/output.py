"""Rows as JSON lines, CSV files and text tables."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from fundus_core.errors import FundusError
from fundus_core.figures.tables import as_cells, csv_header

Row = dict[str, Any]


def print_json(row: Row) -> None:
    typer.echo(json.dumps(row, allow_nan=False))


def print_line(text: str, *, err: bool = False) -> None:
    typer.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), err=err)


def print_failure(row: Row, *, as_json: bool) -> None:
    if as_json:
        print_json(row)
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
        print_line(f"| {' | '.join(map(str.ljust, line, widths))} |")


@contextmanager
def results_csv(path: Path, columns: list[str], *, append: bool = False) -> Iterator[Any]:
    """Gives a function that writes one row. Only an earlier table of results is ever replaced."""
    is_new = not path.is_file() or path.stat().st_size == 0
    if not is_new:
        with path.open("rb") as earlier:
            if b"p_glaucoma" not in earlier.readline():
                raise FundusError(
                    f"{path} exists and is not a table of results. Choose another name."
                )
    path.parent.mkdir(parents=True, exist_ok=True)
    # With the byte-order mark, Excel reads names in any script.
    mode, encoding = ("a", "utf-8") if append and not is_new else ("w", "utf-8-sig")
    with path.open(
        mode, encoding=encoding, errors="backslashreplace", newline="", buffering=1
    ) as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        if mode == "w":
            writer.writerow(csv_header(columns))
        yield lambda row: writer.writerow(as_cells(row))


def _shown(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)
