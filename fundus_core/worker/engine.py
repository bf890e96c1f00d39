"""The queue in front of the worker. Clients take turns, one batch at a time."""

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
from typing import Any

import fundus_core
from fundus_core.errors import FundusError
from fundus_core.locations import cache_folder
from fundus_core.tasks.task import Task
from fundus_core.worker.cache import Results
from fundus_core.worker.process import FAILED, READ_AHEAD

PAUSE_AFTER_SECONDS = 3.0
DROP_AFTER_SECONDS = 120.0
_QUIET_SECONDS = 0.5
_MOST_PAUSED = 12
_MOST_TOGETHER = 5
_MOST_DEATHS = 3
_KILLED = -9  # as the system ends a process when memory is short
_SHORT_MEMORY = "The computation keeps stopping. Is memory short?"
_NO_TENSORFLOW = (
    "TensorFlow cannot be loaded. To see why, run this where the dashboard is installed: "
    'python -c "import tensorflow, keras"'
)


@dataclass(frozen=True, eq=False)
class State[Result]:
    """How far a task is, from 0 to 1, and its result so far or its error."""

    done: float = 0
    result: Result | None = None
    error: FundusError | None = None

    @property
    def finished(self) -> bool:
        return self.done == 1


@dataclass(eq=False)
class _Run:
    task: Task[Any]
    state: State[Any] = field(default_factory=State)
    wanted: float = 0
    in_worker: bool = False
    deaths: int = 0


@dataclass(eq=False)
class _Request:
    """A client's unfinished tasks, in order. `urgent` is the key of the first when it asked."""

    tasks: deque[Task[Any]]
    expires: float
    urgent: str | None = None

    @property
    def batched_together(self) -> list[Task[Any]]:
        """The first task, and those after it that share its work."""
        first, *others = itertools.islice(self.tasks, _MOST_TOGETHER)
        return [first, *(task for task in others if first.shares and task.shares == first.shares)]


class Engine:
    """A task runs while someone keeps asking for it. Left alone it pauses, and later is dropped.

    If it `reads_ahead`, the first worker reads the voting models' weights as it starts.
    """

    def __init__(self, cache: Path, *, reads_ahead: bool = False) -> None:
        self._results = Results(cache)
        self._runs: dict[str, _Run] = {}
        self._requests: dict[str, _Request] = {}
        self._turns: dict[str, float] = {}  # when each client's last batch began
        self._changed = threading.Condition()
        self._last_asked = 0.0
        self._closed = False
        self._has_seen_forgotten = False
        self._worker = _Worker(READ_AHEAD) if reads_ahead else _Worker()
        self._thread = threading.Thread(target=self._serve, name="engine", daemon=True)
        self._thread.start()

    @property
    def worker_pid(self) -> int:
        return self._worker.process.pid

    def ask[Result](self, task: Task[Result], client: str, wait: float = 0) -> State[Result]:
        return self.ask_all([task], client, wait)[0]

    def ask_all[Result](
        self, tasks: Sequence[Task[Result]], client: str, wait: float = 0
    ) -> list[State[Result]]:
        """The tasks' states, after at most `wait` seconds for them to finish, one after another.

        Whatever the client waited for before is paused.
        """
        with self._changed:
            self._requests.pop(client, None)
            self._last_asked = now = time.monotonic()
            if unfinished := deque(task for task in tasks if not self._is_finished(task)):
                urgent = unfinished[0].key
                self._requests[client] = _Request(unfinished, now + PAUSE_AFTER_SECONDS, urgent)
                self._changed.notify_all()
                self._changed.wait_for(lambda: all(map(self._is_finished, tasks)), wait)
            return [self._state(task) for task in tasks]

    def finished[Result](self, task: Task[Result]) -> Result | None:
        """Give a task's result if there is one already, and start nothing."""
        with self._changed:
            result: Result | None = self._results.get(task)
        return result

    def in_spare_time[Result](
        self, task: Task[Result], give_up: Callable[[], bool]
    ) -> Result | None:
        """The result of a task of one batch, started only once nobody has asked for a while."""
        with self._changed:
            while not (self._closed or give_up() or self._is_finished(task)):
                if not self._requests and time.monotonic() - self._last_asked > _QUIET_SECONDS:
                    self._requests[task.key] = _Request(
                        deque([task]), time.monotonic() + PAUSE_AFTER_SECONDS
                    )
                    self._changed.notify_all()
                self._changed.wait(_QUIET_SECONDS / 2)
            state = self._state(task)
        if state.error:
            raise copy.copy(state.error)
        return state.result

    def forget(self, keys: set[str]) -> None:
        """Drop those tasks, and their results from memory.

        The networks keep their last batches, so the worker is replaced as soon as it is idle.
        """
        with self._changed:
            for client, request in list(self._requests.items()):
                if any(task.key in keys for task in request.tasks):
                    del self._requests[client]
            for key in keys:
                self._runs.pop(key, None)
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

    def _state[Result](self, task: Task[Result]) -> State[Result]:
        if self._results.has(task):
            return State(1, self._results.get(task))
        return self._runs[task.key].state if task.key in self._runs else State()

    def _is_finished(self, task: Task[Any]) -> bool:
        run = self._runs.get(task.key)
        return run.state.finished if run else self._results.has(task)

    def _serve(self) -> None:
        while run := self._next_run():
            try:
                self._record(run, self._advance(run))
            except Exception:  # this thread serves every visitor, so no task may end it
                traceback.print_exc()
                self._record(run, State(1, error=FundusError(FAILED)))
            del run  # an idle engine must not hold on to someone's photograph

    def _record(self, run: _Run, state: State[Any]) -> None:
        with self._changed:
            is_forgotten = self._runs.get(run.task.key) is not run
            if state.finished and not state.error and not is_forgotten:
                self._results.put(run.task, state.result)
                del self._runs[run.task.key]
            run.state, run.wanted = state, time.monotonic()
            self._changed.notify_all()

    def _next_run(self) -> _Run | None:
        with self._changed:
            while not self._closed:
                self._forget(now := time.monotonic())
                if self._requests:
                    client = min(self._requests, key=self._place_in_queue)
                    request, self._turns[client] = self._requests[client], now
                    tasks = [
                        task for task in request.batched_together if not self._is_finished(task)
                    ]
                    runs = [self._runs.setdefault(task.key, _Run(task)) for task in tasks]
                    return min(runs, key=lambda run: run.state.done)
                if self._has_seen_forgotten and now - self._last_asked > PAUSE_AFTER_SECONDS:
                    self._replace_worker()
                self._changed.wait(timeout=1 if self._has_seen_forgotten else 10)
            return None

    def _place_in_queue(self, client: str) -> tuple[bool, float]:
        """Those with nothing to show yet come first, and then whoever has waited longest."""
        request = self._requests[client]
        run = self._runs.get(key := request.tasks[0].key)
        is_blank = key == request.urgent and (run is None or run.state.result is None)
        return not is_blank, self._turns.get(client, 0)

    def _forget(self, now: float) -> None:
        self._turns = {x: at for x, at in self._turns.items() if now - at < DROP_AFTER_SECONDS}
        for client, request in list(self._requests.items()):
            while request.tasks and self._is_finished(request.tasks[0]):
                request.tasks.popleft()
            if not request.tasks or now > request.expires:
                del self._requests[client]
        running = {
            task.key for request in self._requests.values() for task in request.batched_together
        }
        idle = [run for key, run in self._runs.items() if key not in running]
        paused = sorted((t for t in idle if not t.state.error), key=lambda run: -run.wanted)
        for run in idle:
            if run in paused[_MOST_PAUSED:] or now - run.wanted > DROP_AFTER_SECONDS:
                del self._runs[run.task.key]
        self._results.forget_expired()

    def _advance(self, run: _Run) -> State[Any]:
        task = None if run.in_worker else pickle.dumps(run.task)
        with self._changed:
            wanted = set(self._runs)
        reply = self._worker.step(run.task.key, task, wanted)
        if reply is None:
            return self._after_death(run)
        run.in_worker = True
        return State(*pickle.loads(reply))

    def _after_death(self, run: _Run) -> State[Any]:
        dead = self._worker
        self._replace_worker()
        run.deaths += 1
        if run.deaths < _MOST_DEATHS:
            return run.state
        could_load = dead.is_ready or dead.process.returncode == _KILLED
        return State(1, error=FundusError(_SHORT_MEMORY if could_load else _NO_TENSORFLOW))

    def _replace_worker(self) -> None:
        with self._changed:
            self._worker.stop()
            self._has_seen_forgotten = False
            for run in self._runs.values():
                run.in_worker = False
            if not self._closed:
                with suppress(OSError):  # the next task finds it dead, and tries again
                    self._worker = _Worker()


class _Worker:
    """The engine's end of the pipes. The worker is ready once it has loaded TensorFlow."""

    def __init__(self, *flags: str) -> None:
        # -P and PYTHONPATH: import this very package, whatever the current folder holds.
        paths = [str(Path(fundus_core.__file__).parents[1]), os.environ.get("PYTHONPATH")]
        self.is_ready = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fundus_core.worker.process", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )

    def step(self, key: str, task: bytes | None, wanted: set[str]) -> bytes | None:
        """Send a request and return the reply, or None if the worker has died."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.is_ready = self.is_ready or pickle.load(self.process.stdout) == "ready"
            pickle.dump((key, task, wanted), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except OSError, ValueError, EOFError, pickle.UnpicklingError:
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
        return _engine_for(cache_folder(), reads_ahead=True)
