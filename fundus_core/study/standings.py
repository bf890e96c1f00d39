"""Each method's standing in a study's ranking, in a small file. Reading it loads no table library."""

import functools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from fundus_core.locations import SHIPPED_STUDY, own_study
from fundus_core.saliency.registry import Method
from fundus_core.storage import write_whole

FORMAT = 1
Verdict = Literal["best", "above chance", "chance", "fails check"]


@dataclass(frozen=True)
class Standing:
    """A method's `place` among `of` ranked ones, from 1, and the `version` that was tested."""

    verdict: Verdict
    place: int
    of: int
    version: int


def standing_of(method: Method) -> Standing | None:
    """Look the method up in the user's study, and then in the shipped one.

    The result is None if neither has ranked this version of the method.
    """
    for folder in filter(None, [own_study(), SHIPPED_STUDY]):
        standing = read_standings(folder).get(method.id)
        if standing and standing.version == method.family.version:
            return standing
    return None


def read_standings(study: Path) -> dict[str, Standing]:
    """Read a study's standings, by method. A missing, damaged or newer file gives none."""
    try:
        return _read(file := _file(study), file.stat().st_mtime_ns)
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return {}


def write_standings(study: Path, standings: dict[str, Standing]) -> None:
    methods = {method: asdict(standing) for method, standing in standings.items()}
    write_whole(_file(study), json.dumps({"format": FORMAT, "methods": methods}, indent=1).encode())


@functools.lru_cache(maxsize=8)
def _read(file: Path, modified: int) -> dict[str, Standing]:
    stored = json.loads(file.read_bytes())
    methods = stored["methods"] if stored["format"] == FORMAT else {}
    return {method: Standing(**standing) for method, standing in methods.items()}


def _file(study: Path) -> Path:
    return study / "_standings.json"
