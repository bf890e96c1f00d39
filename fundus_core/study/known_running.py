"""Plan the tests with a known answer, and compute their missing rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from fundus_core.datasets import grape
from fundus_core.datasets.entry import Entry
from fundus_core.models.model import Model
from fundus_core.study.cluster import on_cluster
from fundus_core.study.corrections import statement_of
from fundus_core.study.design import Design, by_digest
from fundus_core.study.files import KnownAnswers
from fundus_core.study.known_cases import (
    CASES,
    NOTCH,
    KnownCase,
    Photographs,
    choose_cases,
    missing_rows,
    pieces_of,
    tested_models,
)
from fundus_core.study.known_rows import KnownPiece, compute_known_rows
from fundus_core.tasks.evaluation import unseen

# Raise it when a test's picture changes: the notch, the mark, or a reference for removal.
VERSION = 1


@dataclass(frozen=True, eq=False)
class KnownPlan:
    """What is still to be computed, and the `stale` photographs, which were corrected since."""

    about: dict[str, Any]
    stale: set[str]
    missing: dict[KnownCase, dict[Model, tuple[str, ...]]]
    photographs: Photographs
    design: Design

    @property
    def rows(self) -> int:
        return sum(len(methods) for models in self.missing.values() for methods in models.values())

    def pieces(self) -> Iterator[KnownPiece]:
        return pieces_of(self.missing, self.photographs, self.design.settings)


def plan_known_answers(entries: list[Entry], design: Design, results: KnownAnswers) -> KnownPlan:
    """Choose the cases, `design.eyes` or 60 for each test, from photographs that no model saw."""
    models = tested_models(design)
    models += filter(None, [model.marker_control for model in models])
    provenance: dict[str, Any] = design.provenance() | {
        "models": {model.name: model.digest for model in models},
        "edits": {method.id: method.edit for method in design.methods},
        "tests": {"the tests with a known answer": {"version": VERSION, "notch": NOTCH}},
    }
    about = results.check(provenance)
    fresh = by_digest(unseen(entries, [model.card for model in models]), {})
    photographs, halves = (
        Photographs(fresh, design.seed, models),
        grape.worse_halves(fresh.values()),
    )

    def statement(digest: str) -> dict[str, Any]:
        entry = fresh[digest]
        return statement_of(entry) | {"label": entry.diagnosis, "worse": [*halves.get(entry, ())]}

    stated = about["stated"]
    stale = {x for x in stated.keys() & fresh.keys() if stated[x] != statement(x)}
    cases = choose_cases(photographs, design.eyes or CASES)
    stated |= {x: statement(x) for x in stale | {case.photograph for case in cases}}
    done = {key for key in results.keys() if key[0] not in stale}  # noqa: SIM118
    return KnownPlan(about, stale, missing_rows(cases, design, done), photographs, design)


def run_known_answers(
    entries: list[Entry],
    design: Design,
    results: KnownAnswers,
    say: Callable[[str], None],
    *,
    scheduler: str | None = None,
    only_estimate: bool = False,
) -> None:
    """Compute and store the missing rows, here or on a Dask cluster."""
    with results.writing():
        plan = plan_known_answers(entries, design, results)
        say(f"Tests with a known answer: up to {plan.rows:,} maps to compute.")
        if only_estimate:
            return
        results.correct({}, plan.stale)
        results.describe(plan.about)
        computed = on_cluster(compute_known_rows, plan.pieces(), scheduler, say)
        with tqdm(total=plan.rows, desc="Known answers", unit=" maps", smoothing=0) as progress:
            for rows in computed:
                results.add(rows)
                progress.update(len(rows))
