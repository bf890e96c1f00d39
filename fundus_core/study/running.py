"""Compute a study's missing rows, here or on a Dask cluster."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

import pyarrow as pa
from tqdm import tqdm

from fundus_core.datasets.entry import Entry
from fundus_core.errors import FundusError
from fundus_core.networks.catalogue import Model
from fundus_core.pipeline.evaluation import unseen
from fundus_core.pipeline.explanation import compute_maps
from fundus_core.saliency.table import METHODS, Family, settings_of
from fundus_core.study.design import Design, Task, dataset_of, plan_tasks, scorable_eye
from fundus_core.study.files import Study
from fundus_core.study.rows import Piece, compute_rows

_PIECES_A_WORKER = 2
_EYES_AT_ONCE = 4


def run_study(
    entries: list[Entry],
    design: Design,
    study: Study,
    say: Callable[[str], None],
    *,
    scheduler: str | None = None,
    only_estimate: bool = False,
) -> None:
    """Photographs that the models learned from are skipped."""
    with study.writing():
        about = study.check(design.provenance())
        fresh = unseen(entries, [model.card for model in design.models])
        tasks = plan_tasks(
            fresh, design, study.keys(), left_out := about.setdefault("left_out", {})
        )
        maps = sum(len(models) * len(methods) for task in tasks for models, methods in task.missing)
        say(f"{maps:,} maps to compute, of {len(tasks):,} eyes. Left out: {len(left_out):,}.")
        if tasks:
            duration = timedelta(seconds=round(_estimate_seconds(tasks, design)))
            say(f"On this computer that takes about {duration}, or less where folds share work.")
        if only_estimate:
            return
        study.describe(about)
        pieces = _pieces(tasks, design)
        with tqdm(total=maps, desc="Study", unit=" maps", smoothing=0) as progress:
            for rows in _on_cluster(pieces, scheduler) if scheduler else map(compute_rows, pieces):
                study.add(rows)
                progress.update(len(rows))


def _pieces(tasks: list[Task], design: Design) -> Iterator[Piece]:
    """A few eyes go through one architecture before the next, since not all models fit in memory."""
    for start in range(0, len(tasks), _EYES_AT_ONCE):
        pieces = [p for task in tasks[start : start + _EYES_AT_ONCE] for p in _of_eye(task, design)]
        yield from sorted(pieces, key=lambda piece: piece.models[0].family)


def _of_eye(task: Task, design: Design) -> Iterator[Piece]:
    entry, eye = task.entry, scorable_eye(task.entry)
    facts = {
        "dataset": dataset_of(entry),
        "image": entry.path.name.encode(errors="replace").decode(),
        "label": entry.diagnosis,
        "photograph": task.photograph,
    }
    for models, methods in task.missing:
        yield Piece(facts, eye, models, [m.digest for m in models], methods, design.settings)


def _estimate_seconds(tasks: list[Task], design: Design) -> float:
    """From the first batches of each method on one model of each architecture, once it is warm."""
    eye = scorable_eye(tasks[0].entry)
    first = {models[0].family: models[0] for task in tasks for models, _ in reversed(task.missing)}

    @functools.cache
    def seconds(model: Model, family: Family) -> float:
        for crop in (eye.crop(model.size)[::-1], eye.crop(model.size)):
            steps = compute_maps(crop, model, family, settings_of(family, design.settings))
            *earlier, last = itertools.islice(steps, 2)
        start, done = (earlier[0].seconds, earlier[0].step.done) if earlier else (0, 0)
        return start + (last.seconds - start) * (1 - done) / (last.step.done - done)

    return sum(
        len(models) * seconds(first[models[0].family], family)
        for task in tasks
        for models, methods in task.missing
        for family in {METHODS[method].family for method in methods}
    )


def _on_cluster(pieces: Iterable[Piece], scheduler: str) -> Iterator[pa.Table]:
    """Only a few pieces are out at once. Dask gives those of a dead worker to another."""
    try:
        import distributed
    except ImportError:
        raise FundusError('--scheduler needs Dask: pip install "fundus-saliency[dask]"') from None
    try:
        client = distributed.Client(scheduler, timeout=15)
    except (OSError, ValueError) as error:
        raise FundusError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        waiting, running = iter(pieces), distributed.as_completed()
        while True:
            room = _PIECES_A_WORKER * max(len(client.nthreads()), 1) - running.count()
            for piece in itertools.islice(waiting, max(room, 0)):
                running.add(client.submit(compute_rows, piece, pure=False))
            if running.is_empty():
                return
            try:
                yield next(running).result()
            except distributed.KilledWorker as error:
                raise FundusError(
                    "Dask's workers keep dying. Each needs 4 GB of memory."
                ) from error
