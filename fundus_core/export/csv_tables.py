"""Tables for a spreadsheet, in which text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![0-9]+([.,][0-9]+)?\Z)")  # a number such as -3.2 is none


def as_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Leave NaN blank."""
    return {
        key: f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
        for key, value in row.items()
        if not (isinstance(value, float) and math.isnan(value))
    }


def csv_header(columns: Iterable[str]) -> dict[str, Any]:
    return as_cells({column: column for column in columns})


def csv_bytes(rows: list[dict[str, Any]]) -> bytes:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    csv.DictWriter(text, columns).writerows([csv_header(columns), *map(as_cells, rows)])
    # With the byte-order mark, Excel reads names in any script.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")
