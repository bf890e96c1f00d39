"""Compute a study's missing rows, here or on a Dask cluster."""

import functools
import itertools
from collections.abc import Callable, Iterator
from datetime import timedelta

from tqdm import tqdm

from fundus_core.datasets.entry import Entry
from fundus_core.models.catalogue import Model
from fundus_core.saliency.registry import METHODS, Family, settings_of
from fundus_core.study.cluster import on_cluster
from fundus_core.study.corrections import find_corrections, statement_of
from fundus_core.study.design import Design, Task, by_digest, dataset_of, plan_tasks, scorable_eye
from fundus_core.study.files import Study
from fundus_core.study.rows import Piece, compute_rows
from fundus_core.tasks.evaluation import unseen
from fundus_core.tasks.explanation import compute_maps
from fundus_core.tasks.placement import picture_for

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
        photographs = by_digest(fresh, left_out := about.setdefault("left_out", {}))
        stated, keys = about["stated"], study.keys()
        corrections = find_corrections(photographs, study, stated, design.models)
        if corrections.labels:
            say(f"Eyes with a new diagnosis, which keep their maps: {len(corrections.labels):,}.")
        if corrections.stale:
            say(
                f"Eyes with a new side or outlines, whose rows are replaced: {len(corrections.stale):,}. "
                "If other commands added to this study, run those again too."
            )
        done = {key for key in keys if key[0] not in corrections.stale}
        tasks = plan_tasks(photographs, design, done, left_out)
        for digest in photographs.keys() & {key[0] for key in done} | {t.photograph for t in tasks}:
            stated[digest] = statement_of(photographs[digest])
        maps = sum(len(models) * len(methods) for task in tasks for models, methods in task.missing)
        say(f"{maps:,} maps to compute, of {len(tasks):,} eyes. Left out: {len(left_out):,}.")
        if tasks:
            duration = timedelta(seconds=round(_estimate_seconds(tasks, design)))
            say(f"On this computer that takes about {duration}, or less where folds share work.")
        if only_estimate:
            return
        # Stale rows go before the record that shows them to be stale, so a kill keeps none of them.
        study.correct(corrections.labels, corrections.stale)
        study.describe(about)
        computed = on_cluster(compute_rows, _pieces(tasks, design), scheduler, say)
        with tqdm(total=maps, desc="Study", unit=" maps", smoothing=0) as progress:
            for rows in computed:
                study.add(rows)
                progress.update(len(rows))


def _pieces(tasks: list[Task], design: Design) -> Iterator[Piece]:
    """A few eyes go through one architecture before the next, since not all models fit in memory."""
    for start in range(0, len(tasks), _EYES_AT_ONCE):
        pieces = [p for task in tasks[start : start + _EYES_AT_ONCE] for p in _of_eye(task, design)]
        yield from sorted(pieces, key=lambda piece: piece.models[0].group)


def _of_eye(task: Task, design: Design) -> Iterator[Piece]:
    entry, eye = task.entry, scorable_eye(task.entry)
    facts = {
        "dataset": dataset_of(entry),
        "image": entry.file_name,
        "label": entry.diagnosis,
        "photograph": task.photograph,
    }
    for models, methods in task.missing:
        yield Piece(facts, eye, models, [m.digest for m in models], methods, design.settings)


def _estimate_seconds(tasks: list[Task], design: Design) -> float:
    """From the first batches of each method on one model of each architecture, once it is warm."""
    eye = scorable_eye(tasks[0].entry)
    first = {models[0].group: models[0] for task in tasks for models, _ in reversed(task.missing)}

    @functools.cache
    def seconds(model: Model, family: Family) -> float:
        picture = picture_for(eye, model.input)
        for crop in (picture[::-1], picture):
            steps = compute_maps(crop, model, family, settings_of(family, design.settings))
            *earlier, last = itertools.islice(steps, 2)
        start, done = (earlier[0].seconds, earlier[0].step.done) if earlier else (0, 0)
        return start + (last.seconds - start) * (1 - done) / (last.step.done - done)

    return sum(
        len(models) * seconds(first[models[0].group], family)
        for task in tasks
        for models, methods in task.missing
        for family in {METHODS[method].family for method in methods}
    )
