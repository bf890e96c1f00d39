"""The work that pages ask of the worker."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from fundus_core.anatomy import segmentation
from fundus_core.anatomy.finder import network_files
from fundus_core.anatomy.outlines import Outlines
from fundus_core.anatomy.segmentation import Segmentation
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused, UnreadableFile
from fundus_core.models.catalogue import Model, file_hash
from fundus_core.photos.orientation import Orientation
from fundus_core.photos.photograph import Side, pixel_digest
from fundus_core.saliency.registry import Family, Settings
from fundus_core.tasks.causal import Curves, compute_curves, compute_shapley
from fundus_core.tasks.evaluation import score_entries
from fundus_core.tasks.explanation import Progress, compute_maps
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.facts import Row, eye_facts, prediction_facts, rim_facts
from fundus_core.tasks.prediction import Crops, Prediction, crops_for, score_crop
from fundus_core.tasks.reading import Case, eyes_of, open_case

Result = TypeVar("Result")
Found = list[Segmentation | Refused]
Edits = dict[int, tuple[Side | None, Outlines | None]]  # by part, from 1
_EYES_A_JOB = 8


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    """`run(*arguments)` yields (share done, result so far). Jobs with one key give one result.

    Only a job that `may_be_stored` ever reaches the disk. Neighbours in a queue that have the same
    `shares` take each batch in turn, which lets them share work.
    """

    key: str
    run: Callable[..., Iterator[tuple[float, Result]]]
    arguments: tuple[Any, ...]
    may_be_stored: bool = False
    shares: str | None = None


def anatomy_job(case: Case, *, may_be_stored: bool) -> Job[Found]:
    drawn, lines = case.drawn, _lines(case.drawn)
    weights = [file_hash(path) for path in network_files()]
    key = _key(case.photograph.digest, lines, weights, segmentation.VERSION, may_be_stored)
    return Job(key, _examine, (case.photograph, drawn), may_be_stored)


def maps_job(
    crop: np.ndarray, model: Model, family: Family, settings: Settings, *, may_be_stored: bool
) -> Job[Progress]:
    method = (family.name, family.version, sorted(settings.items()))
    key = _key(pixel_digest(crop), model.digest, method, may_be_stored)
    shares = f"{model.family} {family.name}"
    return Job(key, _compute_maps, (crop, model, family, settings), may_be_stored, shares)


def shapley_job(
    crop: np.ndarray, model: Model, regions: np.ndarray, *, may_be_stored: bool
) -> Job[dict[str, float]]:
    key = _key("shapley", pixel_digest(crop), model.digest, pixel_digest(regions), may_be_stored)
    return Job(key, compute_shapley, (crop, model, regions), may_be_stored)


def curves_job(
    crop: np.ndarray, model: Model, orders: np.ndarray, *, may_be_stored: bool
) -> Job[Curves]:
    key = _key("curves", pixel_digest(crop), model.digest, pixel_digest(orders), may_be_stored)
    return Job(key, compute_curves, (crop, model, orders), may_be_stored)


def facts_job(
    name: str,
    entry: Entry,
    content: bytes | None,
    orientation: Orientation | None,
    edits: Edits,
    models: list[Model],
) -> Job[list[Row]]:
    """The rows of `fundus predict`, with a visitor's edits. `name` stands for an upload's content."""
    weights = [(model.name, model.digest) for model in models]
    source = (entry, _stamps(entry)) if content is None else name
    edited = [(part, side, _lines(outlines)) for part, (side, outlines) in edits.items()]
    key = _key("facts", source, orientation, edited, weights)
    return Job(key, _describe, (entry, content, orientation, edits, models))


def votes_job(eye: Eye, models: list[Model], *, may_be_stored: bool) -> Job[Prediction]:
    crops = crops_for(eye, models)
    pixels = [pixel_digest(crops[size]) for size in crops]
    key = _key("votes", pixels, [(model.name, model.digest) for model in models], may_be_stored)
    return Job(key, _vote, (crops, models), may_be_stored)


def folder_jobs(entries: list[Entry], models: list[Model]) -> list[Job[list[Prediction | None]]]:
    """Scores of a folder's photographs, a few to a job, so that none is computed twice."""
    weights = [(m.name, m.digest) for m in models], [file_hash(path) for path in network_files()]
    size = _EYES_A_JOB if len(models) == 1 else _EYES_A_JOB // 2
    parts = [entries[start : start + size] for start in range(0, len(entries), size)]
    keys = (_key(part, [*map(_stamps, part)], weights, segmentation.VERSION) for part in parts)
    return [Job(key, _score, (part, models), True) for key, part in zip(keys, parts, strict=True)]


def _lines(drawn: Outlines | None) -> object:
    return drawn and (drawn.disc.tolist(), drawn.cup is None or drawn.cup.tolist(), drawn.source)


def _stamps(entry: Entry) -> list[tuple[int, int]]:
    """What changes when the photograph or its masks do."""
    values = [entry.path, *(vars(entry.drawing).values() if entry.drawing else [])]
    stats = [value.stat() for value in values if isinstance(value, Path) and value.exists()]
    return [(stat.st_mtime_ns, stat.st_size) for stat in stats]


def _vote(crops: Crops, models: list[Model]) -> Iterator[tuple[float, Prediction]]:
    scores = {}
    for model in models:
        scores[model.name] = score_crop(crops[model.input], model)
        yield len(scores) / len(models), Prediction(dict(scores))


def _describe(
    entry: Entry,
    content: bytes | None,
    orientation: Orientation | None,
    edits: Edits,
    models: list[Model],
) -> Iterator[tuple[float, list[Row]]]:
    try:
        eyes = eyes_of(open_case(entry, content, orientation=orientation))
    except (UnreadableFile, Refused) as error:
        yield 1, [{"error": str(error)}]
        return
    rows: list[Row] = []
    for part, eye in enumerate(eyes, 1):
        if isinstance(eye, Refused):
            rows.append({"error": str(eye), "part": part if len(eyes) > 1 else None})
            continue
        eye = eye.edited(*edits.get(part, (None, None)))
        for done, prediction in _vote(crops_for(eye, models), models):
            if done == 1:
                rows.append(eye_facts(eye) | rim_facts(eye) | prediction_facts(prediction))
            else:
                yield (part - 1 + done) / len(eyes), rows
    yield 1, rows


def _score(*arguments: Any) -> Iterator[tuple[float, list[Prediction | None]]]:
    yield 1, list(score_entries(*arguments))


def _examine(*arguments: Any) -> Iterator[tuple[float, Found]]:
    yield 1, segmentation.segment(*arguments)


def _compute_maps(*arguments: Any) -> Iterator[tuple[float, Progress]]:
    return ((progress.step.done, progress) for progress in compute_maps(*arguments))


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
