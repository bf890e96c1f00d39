"""`fundus study`, mostly with a small Keras model."""

import itertools
import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from small_models import saved
from support import json_lines, round_mask, write

from fundus_core import FundusError, explain, read_eye
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.backends.shared_trunk.folds import assemble
from fundus_core.errors import Refused
from fundus_core.runtime import keras
from fundus_core.study import cluster, design
from fundus_core.study.files import FORMAT, Study
from fundus_core.study.reading import read_scores
from fundus_core.study.rows import KEY


def small_model(path, seed):
    keras.utils.set_random_seed(seed)
    layers = [keras.layers.Rescaling(1 / 128, -1), keras.layers.Conv2D(8, 8, 8, activation="relu")]
    top = [keras.layers.Flatten(), keras.layers.Dense(2, "softmax")]
    return saved(assemble((64, 64, 3), [*layers, *top]), path)


@pytest.fixture(scope="module")
def arguments(clinic, tmp_path_factory):
    model = small_model(tmp_path_factory.mktemp("model") / "small.keras", 0)
    return [
        "study",
        clinic,
        "--model",
        model,
        "--control-eyes=0",
        "--no-known-answers",
        "--method=gradcam",
        "--method=occlusion",
    ]


def table_of(folder):
    return pd.read_parquet(folder).sort_values(KEY, ignore_index=True)


@pytest.fixture
def whole(command, arguments, tmp_path):
    status, _, errors = command(*arguments, "--out", tmp_path / "whole")
    assert status == 0
    assert "20 maps to compute" in errors
    assert "takes about 0:00:" in errors
    return table_of(tmp_path / "whole")


def test_rows_hold_what_explain_gives_for_models_and_controls(command, clinic, tmp_path):
    chosen = ["--model=resnet50-2", "--method=gradcam", "--eyes=4", "--control-eyes=2"]
    assert command("study", clinic, *chosen, "--out", tmp_path)[0] == 0
    table = table_of(tmp_path)
    counts = table.groupby(["model", "label"]).size()
    assert counts.to_dict() == {
        (f"resnet50-{name}", label): count
        for name, count in {"2": 2, "2-shuffled": 1, "untrained": 1}.items()
        for label in ("glaucoma", "normal")
    }
    row = table[table["model"] == "resnet50-2"].iloc[0]
    explanation = explain(read_eye(clinic / row["image"]), "resnet50-2", "gradcam")
    assert row[list(REGIONS)].to_dict() == pytest.approx(explanation.scores().paper.regions)
    scores = read_scores(Study(tmp_path), "smoothed", "garway-heath", 0.5)
    rescored = scores.observed[scores.eyes["image"] == row["image"], 0, 0][0]
    assert rescored == pytest.approx(
        [*explanation.scores("garway-heath", 0.5).smoothed.regions.values()]
    )
    assert "Too few eyes" in command("findings", tmp_path)[1]
    assert json_lines(command("findings", tmp_path, "--json")[1])


def test_extending_gives_the_same_table(command, arguments, whole, tmp_path):
    out = ("--out", tmp_path / "grown")
    assert command(*arguments[:-1], *out, "--eyes=3")[0] == 0
    assert "17 maps to compute" in command(*arguments, *out)[2]
    assert "0 maps to compute" in command(*arguments, *out)[2]
    pd.testing.assert_frame_equal(table_of(tmp_path / "grown"), whole)


def test_a_kill_loses_and_doubles_nothing(command, arguments, whole, tmp_path):
    out = tmp_path / "killed"
    with subprocess.Popen(
        [sys.executable, "-m", "fundus_core", *map(str, arguments), "--out", out]
    ) as run:
        while not (parts := list(out.glob("_parts/rows-*"))):
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()
    shutil.copy(parts[0], out)  # as if it had also died in the middle of joining its parts
    assert command(*arguments, "--out", out)[0] == 0
    pd.testing.assert_frame_equal(table_of(out), whole)


def test_other_weights_or_settings_are_refused(command, arguments, whole, tmp_path):
    out = ("--out", tmp_path / "whole")
    assert "other settings" in command(*arguments, *out, "--set=occlusion.squares=3")[2]
    other = small_model(tmp_path / "small.keras", 1)
    assert "other weights for small.keras" in command(*arguments[:3], other, *out)[2]
    pd.testing.assert_frame_equal(table_of(tmp_path / "whole"), whole)


def test_float32_is_not_asked_of_a_study_that_has_rounded_rows(
    command, arguments, whole, tmp_path, monkeypatch
):
    study, rounded = Study(tmp_path / "whole"), whole.assign(precision="bfloat16", model="other")
    rows = pa.Table.from_pandas(rounded, study.schema)
    study.add(rows)
    monkeypatch.setenv("FUNDUS_PRECISION", "float32")
    assert "less than float32" in command(*arguments, "--out", study.folder)[2]
    with pytest.raises(FundusError, match="worker"):
        study.add(rows)


def test_parts_from_before_precision_was_recorded_are_joined(whole, tmp_path):
    study = Study(tmp_path / "older")
    rows = pa.Table.from_pandas(whole, study.schema)
    with study.writing():
        study.add(rows[:5].drop_columns("precision"))
        study.add(rows[5:])
    assert table_of(study.folder)["precision"].isna().tolist() == [True] * 5 + [False] * 15


def test_an_unsure_side_is_counted_and_replaced(command, arguments, tmp_path, monkeypatch):
    scorable, unsure = design.scorable_eye, []

    def doubting_the_first(entry, models):
        if not unsure:
            unsure.append(entry.path.name)
            raise Refused("The eye's side is unsure.")
        return scorable(entry, models)

    monkeypatch.setattr(design, "scorable_eye", doubting_the_first)
    assert "Left out: 1." in command(*arguments, "--eyes=4", "--out", tmp_path)[2]
    eyes = table_of(tmp_path).drop_duplicates("image")
    assert (sorted(eyes["label"]), unsure[0] in set(eyes["image"])) == (
        ["glaucoma"] * 2 + ["normal"] * 2,
        False,
    )


def test_a_newer_format_is_refused(whole, tmp_path):
    about = tmp_path / "whole/_study.json"
    about.write_text(json.dumps(json.loads(about.read_text()) | {"format": FORMAT + 1}))
    with pytest.raises(FundusError, match="newer"):
        read_scores(Study(tmp_path / "whole"))


@pytest.fixture
def corrigible(command, arguments, clinic, tmp_path):
    """A copy of four eyes, of which the third has no cup, and a function that studies them."""
    folder = tmp_path / "clinic"
    for name in ("0.png", "1.png", "2.png", "3.png", "disc.png", "cup.png"):
        write(folder / name, (clinic / name).read_bytes())
    shutil.copy(folder / "disc.png", folder / "own-disc.png")
    shutil.copy(folder / "cup.png", folder / "own-cup.png")
    rows = [
        "file,diagnosis,eye,disc mask,cup mask",
        "0.png,normal,OS,disc.png,cup.png",
        "1.png,glaucoma,OS,disc.png,own-cup.png",
        "2.png,normal,OS,own-disc.png,",
        "3.png,glaucoma,OS,disc.png,cup.png",
    ]
    write(folder / "labels.csv", "\n".join(rows))

    def study(out, *more):
        return command("study", folder, *arguments[2:-1], "--out", tmp_path / out, *more)

    assert study("kept")[0] == 0
    return folder, study


def retype(folder, old, new):
    write(folder / "labels.csv", (folder / "labels.csv").read_text().replace(old, new))


def as_format_1(folder):
    """Its rows were the same, but it did not record what was stated."""
    about = json.loads((folder / "_study.json").read_text())
    del about["stated"]
    write(folder / "_study.json", json.dumps(about | {"format": 1}))


def disc_at(center, radius):
    return round_mask((200, 200), center, radius)


CORRECTIONS = {
    "nothing": (0, lambda folder: None),
    "diagnosis": (0, lambda folder: retype(folder, "0.png,normal", "0.png,glaucoma")),
    "no diagnosis": (0, lambda folder: retype(folder, "0.png,normal", "0.png,")),
    "side": (1, lambda folder: retype(folder, "3.png,glaucoma,OS", "3.png,glaucoma,OD")),
    "cup": (1, lambda folder: write(folder / "own-cup.png", disc_at((100, 100), 30))),
    "no cup": (1, lambda folder: retype(folder, "disc.png,cup.png\n1", "disc.png,\n1")),
    "shifted disc": (1, lambda folder: write(folder / "own-disc.png", disc_at((106, 100), 60))),
}


@pytest.mark.parametrize("stored_format", [1, 2])
@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_corrected_study_equals_a_new_one(corrigible, tmp_path, correction, stored_format):
    (folder, study), (maps, correct) = corrigible, CORRECTIONS[correction]
    kept = Study(tmp_path / "kept")
    if stored_format == 1:
        as_format_1(kept.folder)
    assert len(read_scores(kept).eyes) == 4
    before, files = table_of(kept.folder), kept.files
    correct(folder)
    assert f"{maps} maps to compute" in study("kept", "--estimate")[2]
    pd.testing.assert_frame_equal(table_of(kept.folder), before)

    assert f"{maps} maps to compute" in study("kept")[2]
    assert study("new")[0] == 0
    pd.testing.assert_frame_equal(table_of(kept.folder), table_of(tmp_path / "new"))
    assert kept.about() == Study(tmp_path / "new").about()
    assert (kept.files == files) == (correction == "nothing")


def test_no_stale_row_of_another_method_is_kept(corrigible, tmp_path):
    folder, study = corrigible
    study("kept", "--method=grad")
    CORRECTIONS["side"][1](folder)
    assert "run those again" in study("kept")[2]
    assert list(table_of(tmp_path / "kept").query("image == '3.png'")["eye"]) == ["OD"]
    assert "1 maps to compute" in study("kept", "--method=grad")[2]


def test_a_mask_that_cannot_be_read_costs_no_rows(corrigible, tmp_path):
    folder, study = corrigible
    before = table_of(tmp_path / "kept")
    write(folder / "own-disc.png", np.zeros((200, 200), np.uint8))
    status, _, errors = study("kept")
    assert (status, "2.png is in the study" in errors, "blank" in errors) == (2, True, True)
    pd.testing.assert_frame_equal(table_of(tmp_path / "kept"), before)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("stored_format", [1, 2])
def test_a_kill_at_any_step_of_a_correction_loses_nothing(corrigible, tmp_path, stored_format):
    folder, study = corrigible
    study("kept", "--method=grad")
    if stored_format == 1:
        as_format_1(tmp_path / "kept")
    for correction in ("diagnosis", "side"):
        CORRECTIONS[correction][1](folder)
    study("new", "--method=grad")

    def dying(operation, steps_left):
        def step(*arguments, **options):
            if next(steps_left) <= 0:
                raise Killed
            return operation(*arguments, **options)

        return step

    for steps in itertools.count():
        out = shutil.copytree(tmp_path / "kept", tmp_path / str(steps))
        with pytest.MonkeyPatch.context() as patch:
            steps_left = itertools.count(steps, -1)
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, dying(getattr(Path, name), steps_left))
            with suppress(Killed):
                study(out, "--method=grad")
                break
        assert re.search(r"\b[012] maps to compute", study(out, "--method=grad")[2])
        pd.testing.assert_frame_equal(table_of(out), table_of(tmp_path / "new"))
    assert steps > 8


def local_cluster(workers):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


@pytest.mark.long
def test_a_cluster_that_loses_a_worker_gives_the_same_table(command, arguments, whole, tmp_path):
    import psutil

    out, killed = tmp_path / "dask", []
    with local_cluster(2) as dask:

        def kill_a_busy_worker():
            while not (busy := [w for w in dask.scheduler.workers.values() if w.processing]):
                time.sleep(0.01)
            psutil.Process(busy[0].pid).kill()
            killed.append(busy[0].pid)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert command(*arguments, "--out", out, "--scheduler", dask.scheduler_address)[0] == 0
    assert killed
    pd.testing.assert_frame_equal(table_of(out), whole)


def test_a_cluster_without_workers_is_reported(command, arguments, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_WORKER_MINUTES", 0)
    with local_cluster(0) as dask:
        address = dask.scheduler_address
        status, _, errors = command(*arguments, "--out", tmp_path, "--scheduler", address)
    assert status == 2
    assert f"dask worker {address}" in errors
    assert "Error: No Dask worker" in errors


@pytest.mark.long
def test_a_scheduler_that_dies_is_reported_without_a_traceback(arguments, tmp_path):
    found = tmp_path / "scheduler.json"
    start = ["scheduler", "--host=127.0.0.1", "--port=0", "--dashboard-address=127.0.0.1:0"]
    with subprocess.Popen(
        [sys.executable, "-m", "dask", *start, "--scheduler-file", found]
    ) as dask:
        try:
            while not found.exists() or not found.read_text().endswith("}"):
                assert dask.poll() is None
                time.sleep(0.05)
            address = json.loads(found.read_text())["address"]
            study = [*map(str, arguments), "--out", tmp_path / "out", "--scheduler", address]
            run = subprocess.Popen(
                [sys.executable, "-m", "fundus_core", *study], stderr=subprocess.PIPE, text=True
            )
            assert any("no workers" in line for line in run.stderr)
        finally:
            dask.kill()
    errors = run.communicate(timeout=90)[1]
    assert (run.returncode, "has stopped answering" in errors) == (2, True), errors
    assert "Traceback" not in errors
