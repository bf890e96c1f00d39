"""Small phrases that many sentences share."""

from collections.abc import Iterable

from fundus_core.anatomy.sectors import REGION_NAMES


def region_label(region: str) -> str:
    return "Outside" if region == "B" else region


def region_phrase(region: str) -> str:
    return "the area outside the disc" if region == "B" else f"the {REGION_NAMES[region]} sector"


def listed(names: Iterable[str]) -> str:
    *first, last = [*names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last
