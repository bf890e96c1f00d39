import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import toy_jobs
from support import RETINA, write

from fundus_core.errors import Refused
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.task import Task
from fundus_core.worker import engine as engine_module
from fundus_core.worker.cache import Results
from fundus_core.worker.engine import Engine


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        engine = Engine(tmp_path_factory.mktemp("engine"))
        yield engine
        engine.close()


def follow(engine, task, client="someone", until=1):
    deadline = time.monotonic() + 180
    while (state := engine.ask(task, client, wait=0.01)).done < until:
        assert time.monotonic() < deadline
    return state


def test_tasks_that_share_work_take_each_batch_in_turn(engine, tmp_path):
    kinds = {"first": "trunk", "sister": "trunk", "stranger": None}
    tasks = [Task(x, toy_jobs.count, (3, tmp_path / "log"), shares=kinds[x]) for x in kinds]
    while not all(state.finished for state in engine.ask_all(tasks, "together", wait=1)):
        pass
    assert "".join((tmp_path / "log").read_text().split()) == "112233123"
    assert engine.ask(tasks[0], "together").result == 3


def test_a_short_task_does_not_wait_for_a_long_one(engine):
    long = Task("long", toy_jobs.count, (5000,))
    assert follow(engine, long, "first", until=1e-9).result >= 1
    assert follow(engine, Task("short", toy_jobs.count, (3,)), "second").result == 3
    assert not engine.ask(long, "first").finished
    follow(engine, Task("short", toy_jobs.count, (3,)), "first")


def test_a_page_that_keeps_redrawing_does_not_jump_the_queue(engine):
    follow(engine, found := Task("found", toy_jobs.count, (1,)))
    redrawn, patient = (Task(name, toy_jobs.count, (40,)) for name in ("redrawn", "patient"))
    while not engine.ask(patient, "patient").finished:
        with engine._changed:  # so that no batch starts in the middle of a redraw
            engine.ask(found, "redrawn")
            if engine.ask(redrawn, "redrawn").finished:
                break
        time.sleep(0.001)
    assert min(engine.ask(task, "someone").done for task in (redrawn, patient)) > 0.8


def test_a_click_pauses_a_task_and_loses_none_of_it(engine, tmp_path):
    task = Task("paused", toy_jobs.count, (60, tmp_path / "log"))
    follow(engine, task, until=0.1)
    follow(engine, Task("other", toy_jobs.count, (70,)))
    assert not engine.ask(task, "someone").finished
    assert follow(engine, task).result == follow(engine, task).result == 60
    assert (tmp_path / "log").read_text().split() == [str(step) for step in range(1, 61)]


def test_a_task_that_nobody_waits_for_is_dropped(engine, monkeypatch):
    task = Task("abandoned", toy_jobs.count, (5000,))
    follow(engine, task, until=1e-9)
    monkeypatch.setattr(engine_module, "DROP_AFTER_SECONDS", 0)
    follow(engine, Task("instead", toy_jobs.count, (3,)))
    assert engine.ask(task, "someone").done == 0


def test_errors_arrive_as_messages(engine):
    assert isinstance(follow(engine, Task("refused", toy_jobs.refuse, ())).error, Refused)
    message = str(follow(engine, Task("broken", toy_jobs.break_down, ())).error)
    assert "failed" in message
    assert "internal detail" not in message


def test_a_killed_worker_comes_back_and_finishes(engine):
    task, killed = Task("interrupted", toy_jobs.count, (50,)), engine.worker_pid
    follow(engine, task, until=0.1)
    psutil.Process(killed).kill()
    assert follow(engine, task).result == 50
    assert engine.worker_pid != killed


def test_a_task_that_always_kills_the_worker_is_given_up(engine):
    assert "keeps stopping" in str(follow(engine, Task("fatal", toy_jobs.die, ())).error)


def test_only_what_may_be_stored_reaches_the_disk(tmp_path):
    private, stored = (
        Task("a", toy_jobs.count, ()),
        Task("b", toy_jobs.count, (), may_be_stored=True),
    )
    results = Results(tmp_path)
    results.put(private, "an upload's map")
    results.put(stored, "a folder's map")
    assert results.get(private) == "an upload's map"
    assert (Results(tmp_path).get(private), Results(tmp_path).get(stored)) == (
        None,
        "a folder's map",
    )
    assert not any(b"upload" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_a_key_changes_with_pixels_weights_settings_and_version(retina):
    crop, model, family = retina[:224, :224], select_model("resnet50-1"), METHODS["intgrad"].family
    touched = crop.copy()
    touched[100, 100, 0] += 1
    variants = [
        (crop, model, family, {"steps": 32}),
        (touched, model, family, {"steps": 32}),
        (crop, select_model("resnet50-2"), family, {"steps": 32}),
        (crop, model, family, {"steps": 33}),
        (crop, model, replace(family, version=99), {"steps": 32}),
    ]
    assert len({Task("maps", None, variant).key for variant in variants * 2}) == 5


def test_a_clients_tasks_run_in_order_and_none_twice(engine, tmp_path):
    tasks = [Task(f"part {n}", toy_jobs.count, (n, tmp_path / "log")) for n in (2, 3, 1)]
    follow(engine, tasks[0])
    while not all(state.finished for state in engine.ask_all(tasks, "someone", wait=1)):
        pass
    assert [state.result for state in engine.ask_all(tasks, "someone")] == [2, 3, 1]
    assert (tmp_path / "log").read_text().split() == list("121231")


def test_spare_work_waits_until_nobody_asks(engine):
    busy, spare = Task("busy", toy_jobs.count, (60,)), Task("spare", toy_jobs.count, (1,))
    follow(engine, busy, until=1e-9)
    assert engine.in_spare_time(spare, give_up=lambda: True) is None
    with ThreadPoolExecutor() as pool:
        result = pool.submit(engine.in_spare_time, spare, lambda: False)
        follow(engine, busy, until=0.9)
        assert not result.done()
        assert result.result() == 1


@pytest.mark.parametrize(
    "task",
    [
        Task("unpicklable task", toy_jobs.give, (lambda: None,)),
        Task("unloadable task", toy_jobs.give, (toy_jobs.Unloadable(),)),
        Task("unpicklable result", toy_jobs.give_unpicklable, ()),
        Task("unloadable result", toy_jobs.give_unloadable, ()),
        Task("unpicklable error", toy_jobs.refuse_with_unpicklable, ()),
    ],
    ids=lambda task: task.name,
)
def test_what_cannot_be_pickled_fails_alone(engine, task):
    worker = engine.worker_pid
    assert "failed" in str(follow(engine, task).error)
    assert follow(engine, Task(f"after {task.key}", toy_jobs.count, (2,))).result == 2
    assert engine.worker_pid == worker


def test_a_result_of_none_finishes(engine):
    assert follow(engine, Task("nothing", toy_jobs.give, (None,))).error is None


@pytest.mark.parametrize("pattern", ["*.val", "cache.db"])
@pytest.mark.parametrize("length", [0, 1000])
def test_a_truncated_cache_file_is_a_miss_and_is_replaced(tmp_path, pattern, length):
    task, result = Task("stored", toy_jobs.give, (), may_be_stored=True), bytes(100_000)
    (results := Results(tmp_path)).put(task, result)
    results._disk.close()
    (file,) = tmp_path.rglob(pattern)
    os.truncate(file, length)
    results = Results(tmp_path)
    assert (results.has(task), results.get(task)) == (False, None)
    results.put(task, result)
    assert Results(tmp_path).get(task) == result


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ImportError('DLL load failed')", "TensorFlow cannot be loaded"),
        ("import os; os._exit(132)", "TensorFlow cannot be loaded"),
        ("import os; os.kill(os.getpid(), 9)", "Is memory short?"),
    ],
)
def test_a_tensorflow_that_cannot_load_is_named(tmp_path, monkeypatch, fault, message):
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "keras.py", fault).parent))
    engine = Engine(tmp_path)
    try:
        assert message in str(follow(engine, Task("any", toy_jobs.count, (1,))).error)
    finally:
        engine.close()


def test_a_command_names_a_tensorflow_that_cannot_load(tmp_path):
    write(tmp_path / "tensorflow.py", "raise ImportError('DLL load failed')")
    command = [sys.executable, "-m", "fundus_core", "predict", RETINA]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 2
    assert "TensorFlow cannot be loaded" in run.stderr
    assert "DLL load failed" in run.stderr
    assert "Traceback" not in run.stderr


def test_forgetting_drops_results_running_tasks_and_the_worker(engine):
    done, running, kept = (Task(f"forget {n}", toy_jobs.count, (n,)) for n in (1, 5000, 2))
    follow(engine, done)
    follow(engine, kept)
    follow(engine, running, until=1e-9)
    worker = psutil.Process(engine.worker_pid)
    engine.forget({done.key, running.key})
    worker.wait(timeout=180)
    assert tuple(engine._results.get(task) for task in (done, kept)) == (None, 2)
    assert engine.ask(running, "someone").done == 0
    assert follow(engine, done).result == 1
