"""The queue in front of the worker. Askers take turns, one batch at a time."""

import functools
import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

import fundus_core
from fundus_core.engine.jobs import Job, Result
from fundus_core.engine.results import Results
from fundus_core.errors import FundusError
from fundus_core.locations import cache_folder

PAUSE_AFTER_SECONDS = 3.0
DROP_AFTER_SECONDS = 120.0
_QUIET_SECONDS = 0.5
_MOST_PAUSED = 12
_MOST_ABREAST = 5
_MOST_DEATHS = 3


@dataclass(frozen=True, eq=False)
class State(Generic[Result]):
    """How far a job is, from 0 to 1, and its result so far or its error."""

    done: float = 0
    result: Result | None = None
    error: FundusError | None = None

    @property
    def finished(self) -> bool:
        return self.done == 1


@dataclass(eq=False)
class _Task:
    job: Job[Any]
    state: State[Any] = field(default_factory=State)
    wanted: float = 0
    in_worker: bool = False
    deaths: int = 0


@dataclass(eq=False)
class _Wish:
    """An asker's unfinished jobs, in order, and when the last of its batches ran."""

    jobs: deque[Job[Any]]
    expires: float
    turn: float = 0

    @property
    def abreast(self) -> list[Job[Any]]:
        """The first job, and those after it that share its work."""
        first, *others = itertools.islice(self.jobs, _MOST_ABREAST)
        return [first, *(job for job in others if first.shares and job.shares == first.shares)]


class Engine:
    """A job runs while someone keeps asking for it. Left alone it pauses, and later is dropped."""

    def __init__(self, cache: Path) -> None:
        self._results = Results(cache)
        self._tasks: dict[str, _Task] = {}
        self._wishes: dict[str, _Wish] = {}
        self._changed = threading.Condition()
        self._last_asked = 0.0
        self._closed = False
        self._worker = _start_worker()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)
        self._thread.start()

    @property
    def worker_pid(self) -> int:
        return self._worker.pid

    def ask(self, job: Job[Result], asker: str, wait: float = 0) -> State[Result]:
        return self.ask_all([job], asker, wait)[0]

    def ask_all(
        self, jobs: Sequence[Job[Result]], asker: str, wait: float = 0
    ) -> list[State[Result]]:
        """The jobs' states, after at most `wait` seconds for them to finish, one after another.

        Whatever the asker waited for before is paused.
        """
        with self._changed:
            earlier, self._last_asked = self._wishes.pop(asker, None), time.monotonic()
            if unfinished := deque(job for job in jobs if not self._is_finished(job)):
                goes_on = earlier and earlier.jobs and earlier.jobs[0].key == unfinished[0].key
                turn = earlier.turn if earlier and goes_on else 0
                self._wishes[asker] = _Wish(
                    unfinished, time.monotonic() + PAUSE_AFTER_SECONDS, turn
                )
                self._changed.notify_all()
                self._changed.wait_for(lambda: all(map(self._is_finished, jobs)), wait)
            return [self._state(job) for job in jobs]

    def at_hand(self, job: Job[Result]) -> Result | None:
        """Its result if it is finished. Nothing is started."""
        with self._changed:
            return self._results.get(job)

    def in_spare_time(self, job: Job[Result], give_up: Callable[[], bool]) -> Result | None:
        """The result of a job of one batch, started only once nobody has asked for a while."""
        with self._changed:
            while not (self._closed or give_up() or self._is_finished(job)):
                if not self._wishes and time.monotonic() - self._last_asked > _QUIET_SECONDS:
                    self._wishes[job.key] = _Wish(
                        deque([job]), time.monotonic() + PAUSE_AFTER_SECONDS
                    )
                    self._changed.notify_all()
                self._changed.wait(_QUIET_SECONDS / 2)
            state = self._state(job)
        if state.error:
            raise state.error
        return state.result

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._worker.kill()
        self._thread.join()
        _stop(self._worker)

    def _state(self, job: Job[Result]) -> State[Result]:
        if (result := self._results.get(job)) is not None:
            return State(1, result)
        return self._tasks[job.key].state if job.key in self._tasks else State()

    def _is_finished(self, job: Job[Any]) -> bool:
        task = self._tasks.get(job.key)
        return task.state.finished if task else self._results.has(job)

    def _run(self) -> None:
        while task := self._next_task():
            try:
                state = self._advance(task)
            except (OSError, EOFError, pickle.UnpicklingError):
                state = self._after_death(task)
            with self._changed:
                task.state, task.wanted = state, time.monotonic()
                if state.finished and not state.error:
                    self._results.put(task.job, state.result)
                    self._tasks.pop(task.job.key, None)
                self._changed.notify_all()
            del task, state  # an idle engine must not hold on to someone's photograph

    def _next_task(self) -> _Task | None:
        with self._changed:
            while not self._closed:
                self._forget(now := time.monotonic())
                if self._wishes:
                    wish = min(self._wishes.values(), key=lambda wish: wish.turn)
                    wish.turn = now
                    jobs = [job for job in wish.abreast if not self._is_finished(job)]
                    tasks = [self._tasks.setdefault(job.key, _Task(job)) for job in jobs]
                    return min(tasks, key=lambda task: task.state.done)
                self._changed.wait(timeout=10)
            return None

    def _forget(self, now: float) -> None:
        for asker, wish in list(self._wishes.items()):
            while wish.jobs and self._is_finished(wish.jobs[0]):
                wish.jobs.popleft()
            if not wish.jobs or now > wish.expires:
                del self._wishes[asker]
        running = {job.key for wish in self._wishes.values() for job in wish.abreast}
        idle = [task for key, task in self._tasks.items() if key not in running]
        paused = sorted((t for t in idle if not t.state.error), key=lambda task: -task.wanted)
        for task in idle:
            if task in paused[_MOST_PAUSED:] or now - task.wanted > DROP_AFTER_SECONDS:
                del self._tasks[task.job.key]
        self._results.forget_expired()

    def _advance(self, task: _Task) -> State[Any]:
        assert self._worker.stdin
        assert self._worker.stdout
        with self._changed:
            request = (task.job.key, None if task.in_worker else task.job, set(self._tasks))
        pickle.dump(request, self._worker.stdin)
        self._worker.stdin.flush()
        task.in_worker = True
        return State(*pickle.load(self._worker.stdout))

    def _after_death(self, task: _Task) -> State[Any]:
        _stop(self._worker)
        with self._changed:
            if not self._closed:
                self._worker = _start_worker()
            for other in self._tasks.values():
                other.in_worker = False
        task.deaths += 1
        if task.deaths < _MOST_DEATHS:
            return task.state
        return State(1, error=FundusError("The computation keeps stopping. Is memory short?"))


_starting = threading.Lock()
_engine_for = functools.cache(Engine)


def shared_engine() -> Engine:
    """The one engine of this process."""
    with _starting:
        return _engine_for(cache_folder())


def _start_worker() -> "subprocess.Popen[bytes]":
    # -P and PYTHONPATH: import this very package, whatever the current folder holds.
    paths = [str(Path(fundus_core.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "fundus_core.engine.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    )


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass
