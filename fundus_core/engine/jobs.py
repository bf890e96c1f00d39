"""The work that pages ask of the worker."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.outlines import Outlines
from fundus_core.networks.catalogue import Model, file_hash
from fundus_core.photos.photograph import pixel_digest
from fundus_core.pipeline.explanation import Progress, compute_maps
from fundus_core.pipeline.eye import Case, examine
from fundus_core.saliency.table import Family, Settings

Result = TypeVar("Result")
_ANATOMY_VERSION = 1


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    """`run(*arguments)` yields (share done, result so far). Jobs with one key give one result.

    Only a job that `may_be_stored` ever reaches the disk.
    """

    key: str
    run: Callable[..., Iterator[tuple[float, Result]]]
    arguments: tuple[Any, ...]
    may_be_stored: bool = False


def anatomy_job(case: Case, *, may_be_stored: bool) -> Job[tuple[Outlines, float]]:
    drawn = case.drawn
    lines = drawn and (drawn.disc.tolist(), drawn.cup is None or drawn.cup.tolist(), drawn.source)
    weights = [file_hash(path) for path in network_files()]
    key = _key(case.photograph.digest, lines, weights, _ANATOMY_VERSION, may_be_stored)
    return Job(key, _examine, (case.photograph.pixels, drawn), may_be_stored)


def maps_job(
    crop: np.ndarray, model: Model, family: Family, settings: Settings, *, may_be_stored: bool
) -> Job[Progress]:
    method = (family.name, family.version, sorted(settings.items()))
    key = _key(pixel_digest(crop), model.digest, method, may_be_stored)
    return Job(key, _compute_maps, (crop, model, family, settings), may_be_stored)


def _examine(*arguments: Any) -> Iterator[tuple[float, tuple[Outlines, float]]]:
    yield 1, examine(*arguments)


def _compute_maps(*arguments: Any) -> Iterator[tuple[float, Progress]]:
    return ((progress.step.done, progress) for progress in compute_maps(*arguments))


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
