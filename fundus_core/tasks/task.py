"""A piece of work that is defined once, and runs either here or in the dashboard's worker."""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fundus_core.precision import may_round
from fundus_core.tasks.provenance import fingerprint


@dataclass(frozen=True, eq=False)
class Task[Result]:
    """`run(*arguments)` yields (share done, result so far) after each batch.

    `name` holds whatever else the result depends on, such as a version. Only a task that
    `may_be_stored` ever reaches the disk. Neighbours in a list that have the same `shares` take
    each batch in turn, which lets them share a pass through the network.
    """

    name: str
    run: Callable[..., Iterator[tuple[float, Result]]]
    arguments: tuple[Any, ...]
    may_be_stored: bool = False
    shares: str | None = None

    @cached_property
    def key(self) -> str:
        """The cache key. It is made from every argument, so none can be forgotten."""
        parts = (self.name, fingerprint(self.arguments), self.may_be_stored, may_round())
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def result(self) -> Result:
        """Run the task in this process."""
        result: Result = run_here([self])[0]
        return result


# A runner gives each task's result, or None for one that has none yet.
Runner = Callable[[Sequence[Task[Any]]], list[Any]]


def run_here(tasks: Sequence[Task[Any]]) -> list[Any]:
    """Run the tasks to their end in this process."""
    results: dict[Task[Any], Any] = {}
    for _, group in itertools.groupby(tasks, lambda task: task.shares or task):
        together = list(group)
        for steps in itertools.zip_longest(*(task.run(*task.arguments) for task in together)):
            results |= {task: step[1] for task, step in zip(together, steps, strict=True) if step}
    return [results[task] for task in tasks]


def remembering() -> Runner:
    """Make a runner that computes each distinct task only once."""
    known: dict[str, Any] = {}

    def run(tasks: Sequence[Task[Any]]) -> list[Any]:
        new = {task.key: task for task in tasks if task.key not in known}
        known.update(zip(new, run_here(list(new.values())), strict=True))
        return [known[task.key] for task in tasks]

    return run


def in_one_step[Result](
    function: Callable[..., Result], *arguments: Any
) -> Iterator[tuple[float, Result]]:
    """Serve as the `run` of a task that is one plain call."""
    yield 1, function(*arguments)
