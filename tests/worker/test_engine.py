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
from fundus_core.worker import engine as engine_module
from fundus_core.worker.cache import Results
from fundus_core.worker.engine import Engine
from fundus_core.worker.jobs import Job, maps_job


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        engine = Engine(tmp_path_factory.mktemp("engine"))
        yield engine
        engine.close()


def follow(engine, job, asker="someone", until=1):
    deadline = time.monotonic() + 180
    while (state := engine.ask(job, asker, wait=0.01)).done < until:
        assert time.monotonic() < deadline
    return state


def test_jobs_that_share_work_take_each_batch_in_turn(engine, tmp_path):
    kinds = {"first": "trunk", "sister": "trunk", "stranger": None}
    jobs = [Job(x, toy_jobs.count, (3, tmp_path / "log"), shares=kinds[x]) for x in kinds]
    assert engine.at_hand(jobs[0]) is None
    while not all(state.finished for state in engine.ask_all(jobs, "abreast", wait=1)):
        pass
    assert "".join((tmp_path / "log").read_text().split()) == "112233123"
    assert engine.at_hand(jobs[0]) == 3


def test_a_short_job_does_not_wait_for_a_long_one(engine):
    long = Job("long", toy_jobs.count, (5000,))
    assert follow(engine, long, "first", until=1e-9).result >= 1
    assert follow(engine, Job("short", toy_jobs.count, (3,)), "second").result == 3
    assert not engine.ask(long, "first").finished
    follow(engine, Job("short", toy_jobs.count, (3,)), "first")


def test_a_click_pauses_a_job_and_loses_none_of_it(engine, tmp_path):
    job = Job("paused", toy_jobs.count, (60, tmp_path / "log"))
    follow(engine, job, until=0.1)
    follow(engine, Job("other", toy_jobs.count, (70,)))
    assert not engine.ask(job, "someone").finished
    assert follow(engine, job).result == follow(engine, job).result == 60
    assert (tmp_path / "log").read_text().split() == [str(step) for step in range(1, 61)]


def test_a_job_that_nobody_waits_for_is_dropped(engine, monkeypatch):
    job = Job("abandoned", toy_jobs.count, (5000,))
    follow(engine, job, until=1e-9)
    monkeypatch.setattr(engine_module, "DROP_AFTER_SECONDS", 0)
    follow(engine, Job("instead", toy_jobs.count, (3,)))
    assert engine.ask(job, "someone").done == 0


def test_errors_arrive_as_messages(engine):
    assert isinstance(follow(engine, Job("refused", toy_jobs.refuse, ())).error, Refused)
    message = str(follow(engine, Job("broken", toy_jobs.break_down, ())).error)
    assert "failed" in message
    assert "internal detail" not in message


def test_a_killed_worker_comes_back_and_finishes(engine):
    job, killed = Job("interrupted", toy_jobs.count, (50,)), engine.worker_pid
    follow(engine, job, until=0.1)
    psutil.Process(killed).kill()
    assert follow(engine, job).result == 50
    assert engine.worker_pid != killed


def test_a_job_that_always_kills_the_worker_is_given_up(engine):
    assert "keeps stopping" in str(follow(engine, Job("fatal", toy_jobs.die, ())).error)


def test_only_what_may_be_stored_reaches_the_disk(tmp_path):
    private, stored = Job("a", toy_jobs.count, ()), Job("b", toy_jobs.count, (), may_be_stored=True)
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
    assert len({maps_job(*variant, may_be_stored=True).key for variant in variants * 2}) == 5


def test_an_askers_jobs_run_in_order_and_none_twice(engine, tmp_path):
    jobs = [Job(f"part {n}", toy_jobs.count, (n, tmp_path / "log")) for n in (2, 3, 1)]
    follow(engine, jobs[0])
    while not all(state.finished for state in engine.ask_all(jobs, "someone", wait=1)):
        pass
    assert [state.result for state in engine.ask_all(jobs, "someone")] == [2, 3, 1]
    assert (tmp_path / "log").read_text().split() == list("121231")


def test_spare_work_waits_until_nobody_asks(engine):
    busy, spare = Job("busy", toy_jobs.count, (60,)), Job("spare", toy_jobs.count, (1,))
    follow(engine, busy, until=1e-9)
    assert engine.in_spare_time(spare, give_up=lambda: True) is None
    with ThreadPoolExecutor() as pool:
        result = pool.submit(engine.in_spare_time, spare, lambda: False)
        follow(engine, busy, until=0.9)
        assert not result.done()
        assert result.result() == 1


@pytest.mark.parametrize(
    "job",
    [
        Job("unpicklable job", toy_jobs.give, (lambda: None,)),
        Job("unloadable job", toy_jobs.give, (toy_jobs.Unloadable(),)),
        Job("unpicklable result", toy_jobs.give_unpicklable, ()),
        Job("unloadable result", toy_jobs.give_unloadable, ()),
        Job("unpicklable error", toy_jobs.refuse_with_unpicklable, ()),
    ],
    ids=lambda job: job.key,
)
def test_what_cannot_be_pickled_fails_alone(engine, job):
    worker = engine.worker_pid
    assert "failed" in str(follow(engine, job).error)
    assert follow(engine, Job(f"after {job.key}", toy_jobs.count, (2,))).result == 2
    assert engine.worker_pid == worker


def test_a_result_of_none_finishes(engine):
    assert follow(engine, Job("nothing", toy_jobs.give, (None,))).error is None


@pytest.mark.parametrize("pattern", ["*.val", "cache.db"])
@pytest.mark.parametrize("length", [0, 1000])
def test_a_truncated_cache_file_is_a_miss_and_is_replaced(tmp_path, pattern, length):
    job, result = Job("stored", toy_jobs.give, (), may_be_stored=True), bytes(100_000)
    (results := Results(tmp_path)).put(job, result)
    results._disk.close()
    (file,) = tmp_path.rglob(pattern)
    os.truncate(file, length)
    results = Results(tmp_path)
    assert (results.has(job), results.get(job)) == (False, None)
    results.put(job, result)
    assert Results(tmp_path).get(job) == result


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
        assert message in str(follow(engine, Job("any", toy_jobs.count, (1,))).error)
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


def test_forgetting_drops_results_running_jobs_and_the_worker(engine):
    done, running, kept = (Job(f"forget {n}", toy_jobs.count, (n,)) for n in (1, 5000, 2))
    follow(engine, done)
    follow(engine, kept)
    follow(engine, running, until=1e-9)
    worker = psutil.Process(engine.worker_pid)
    engine.forget({done.key, running.key})
    worker.wait(timeout=180)
    assert (engine.at_hand(done), engine.at_hand(kept)) == (None, 2)
    assert engine.ask(running, "someone").done == 0
    assert follow(engine, done).result == 1
