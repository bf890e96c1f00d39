"""Dates as tables hold them."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress

from fundus_core.errors import UnreadableFile

_YEAR_FIRST = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_TIME = re.compile(r"[T ]\d\d?:\d\d.*")


def read_dates(header: str, cells: Mapping[int, str]) -> dict[int, datetime.date]:
    """Read the cells that are dates. A whole column has the day first or the month first."""
    by_day, by_month = (
        {n: date for n, cell in cells.items() if (date := _date(cell, _YEAR_FIRST + order))}
        for order in (_DAY_FIRST, _MONTH_FIRST)
    )
    if stated := re.search(r"\b(d+\W?m+|m+\W?d+)\W?y+\b", header.lower()):
        return by_day if stated[0].startswith("d") else by_month
    if by_day.keys() < by_month.keys():
        return by_month
    if by_day == by_month or by_month.keys() < by_day.keys():
        return by_day
    raise UnreadableFile(
        f'In "{header}", it is unclear whether the day or the month comes first. Write dates as '
        '2026-03-31, or add "(DD/MM/YYYY)" or "(MM/DD/YYYY)" to the header.'
    )


def _date(cell: str, forms: tuple[str, ...]) -> datetime.date | None:
    spaced = " ".join(re.split(r"[\s,./-]+", _TIME.sub("", cell))).strip()
    for form in forms:
        with suppress(ValueError):
            if len(spaced) >= 6 and (date := datetime.date.strptime(spaced, form)).year >= 1900:
                return date
    return None
