"""What a result depends on. Cache keys, studies and their verdicts all use these descriptions."""

import secrets
from pathlib import Path
from typing import Any

import numpy as np

from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.outlines import Outlines
from fundus_core.datasets.entry import Entry
from fundus_core.models.model import Model, file_hash
from fundus_core.photos.photograph import Photograph, pixel_digest
from fundus_core.saliency.registry import Family, Settings

_THIS_RUN = secrets.token_hex(8)


def anatomy_provenance() -> dict[str, str]:
    return {path.stem: file_hash(path) for path in network_files()}


def method_provenance(family: Family, settings: Settings) -> dict[str, Any]:
    return {"version": family.version, **settings}


def fingerprint(value: object) -> object:
    """Describe a task's argument by plain values that change whenever its result could."""
    match value:
        case Model():
            # A function's digest is only a sign of its weights, so no later run may rely on it.
            return value.name, value.digest, value.target, value.is_black_box and _THIS_RUN
        case np.ndarray():
            return pixel_digest(value)
        case Photograph():
            return value.digest
        case Outlines():
            return fingerprint((value.disc, value.cup, value.cropped_on, value.source))
        case Family():
            return value.name, value.version
        case Entry():
            files = [value.path, *(value.drawing.files if value.drawing else ())]
            return value, [_stamp(file) for file in files if file]
        case bytes():  # an upload, whose results stay in memory; Python hashes it only once
            return len(value), hash(value)
        case dict():
            return [(key, fingerprint(value[key])) for key in sorted(value, key=repr)]
        case list() | tuple():
            return [fingerprint(each) for each in value]
    return getattr(value, "__qualname__", value)


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
