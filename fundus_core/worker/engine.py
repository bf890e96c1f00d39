"""The queue in front of the worker. Askers take turns, one batch at a time."""

import copy
import functools
import itertools
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

import fundus_core
from fundus_core.errors import FundusError
from fundus_core.locations import cache_folder
from fundus_core.worker.cache import Results
from fundus_core.worker.jobs import Job, Result
from fundus_core.worker.process import FAILED

PAUSE_AFTER_SECONDS = 3.0
DROP_AFTER_SECONDS = 120.0
_QUIET_SECONDS = 0.5
_MOST_PAUSED = 12
_MOST_ABREAST = 5
_MOST_DEATHS = 3
_KILLED = -9  # as the system ends a process when memory is short
_SHORT_MEMORY = "The computation keeps stopping. Is memory short?"
_NO_TENSORFLOW = (
    "TensorFlow cannot be loaded. To see why, run this where the dashboard is installed: "
    'python -c "import tensorflow, keras"'
)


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
class _Request:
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
        self._wishes: dict[str, _Request] = {}
        self._changed = threading.Condition()
        self._last_asked = 0.0
        self._closed = False
        self._has_seen_forgotten = False
        self._worker = _Worker()
        self._thread = threading.Thread(target=self._run, name="engine", daemon=True)
        self._thread.start()

    @property
    def worker_pid(self) -> int:
        return self._worker.process.pid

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
                self._wishes[asker] = _Request(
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
                    self._wishes[job.key] = _Request(
                        deque([job]), time.monotonic() + PAUSE_AFTER_SECONDS
                    )
                    self._changed.notify_all()
                self._changed.wait(_QUIET_SECONDS / 2)
            state = self._state(job)
        if state.error:
            raise copy.copy(state.error)
        return state.result

    def forget(self, keys: set[str]) -> None:
        """Drop those jobs, and their results from memory.

        The networks keep their last batches, so the worker is replaced as soon as it is idle.
        """
        with self._changed:
            for asker, wish in list(self._wishes.items()):
                if any(job.key in keys for job in wish.jobs):
                    del self._wishes[asker]
            for key in keys:
                self._tasks.pop(key, None)
            self._results.forget(keys)
            self._has_seen_forgotten = True
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._worker.process.kill()
        self._thread.join()
        self._worker.stop()

    def _state(self, job: Job[Result]) -> State[Result]:
        if self._results.has(job):
            return State(1, self._results.get(job))
        return self._tasks[job.key].state if job.key in self._tasks else State()

    def _is_finished(self, job: Job[Any]) -> bool:
        task = self._tasks.get(job.key)
        return task.state.finished if task else self._results.has(job)

    def _run(self) -> None:
        while task := self._next_task():
            try:
                self._record(task, self._advance(task))
            except Exception:  # this thread serves every visitor, so no job may end it
                traceback.print_exc()
                self._record(task, State(1, error=FundusError(FAILED)))
            del task  # an idle engine must not hold on to someone's photograph

    def _record(self, task: _Task, state: State[Any]) -> None:
        with self._changed:
            is_forgotten = self._tasks.get(task.job.key) is not task
            if state.finished and not state.error and not is_forgotten:
                self._results.put(task.job, state.result)
                del self._tasks[task.job.key]
            task.state, task.wanted = state, time.monotonic()
            self._changed.notify_all()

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
                if self._has_seen_forgotten and now - self._last_asked > PAUSE_AFTER_SECONDS:
                    self._replace_worker()
                self._changed.wait(timeout=1 if self._has_seen_forgotten else 10)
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
        job = None if task.in_worker else pickle.dumps(task.job)
        with self._changed:
            wanted = set(self._tasks)
        reply = self._worker.step(task.job.key, job, wanted)
        if reply is None:
            return self._after_death(task)
        task.in_worker = True
        return State(*pickle.loads(reply))

    def _after_death(self, task: _Task) -> State[Any]:
        dead = self._worker
        self._replace_worker()
        task.deaths += 1
        if task.deaths < _MOST_DEATHS:
            return task.state
        could_load = dead.is_ready or dead.process.returncode == _KILLED
        return State(1, error=FundusError(_SHORT_MEMORY if could_load else _NO_TENSORFLOW))

    def _replace_worker(self) -> None:
        with self._changed:
            self._worker.stop()
            self._has_seen_forgotten = False
            for task in self._tasks.values():
                task.in_worker = False
            if not self._closed:
                with suppress(OSError):  # the next job finds it dead, and tries again
                    self._worker = _Worker()


class _Worker:
    """The engine's end of the pipes. The worker is ready once it has loaded TensorFlow."""

    def __init__(self) -> None:
        # -P and PYTHONPATH: import this very package, whatever the current folder holds.
        paths = [str(Path(fundus_core.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        self.is_ready = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fundus_core.worker.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )

    def step(self, key: str, job: bytes | None, wanted: set[str]) -> bytes | None:
        """Send a request and return the reply, or None if the worker has died."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.is_ready = self.is_ready or pickle.load(self.process.stdout) == "ready"
            pickle.dump((key, job, wanted), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            return None

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError, ValueError), self.process:
            pass


_starting = threading.Lock()
_engine_for = functools.cache(Engine)


def shared_engine() -> Engine:
    """The one engine of this process."""
    with _starting:
        return _engine_for(cache_folder())
