"""`fundus study`, mostly with a small Keras model."""

import json
import shutil
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from support import json_lines

from fundus_core import FundusError, explain, read_eye
from fundus_core.anatomy.sectors import REGIONS
from fundus_core.errors import Refused
from fundus_core.networks.folds import assemble
from fundus_core.runtime import keras
from fundus_core.study import design
from fundus_core.study.files import Study
from fundus_core.study.reading import read_cube
from fundus_core.study.rows import KEY


def small_model(path, seed):
    keras.utils.set_random_seed(seed)
    layers = [keras.layers.Rescaling(1 / 128, -1), keras.layers.Conv2D(8, 8, 8, activation="relu")]
    assemble((64, 64, 3), [*layers, keras.layers.Flatten(), keras.layers.Dense(2, "softmax")]).save(
        path
    )
    return path


@pytest.fixture(scope="module")
def arguments(clinic, tmp_path_factory):
    model = small_model(tmp_path_factory.mktemp("model") / "small.keras", 0)
    return ["study", clinic, "--model", model, "--method=gradcam", "--method=occlusion"]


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
    explanation = explain(read_eye(clinic / row["image"]), "resnet50-2")
    assert row[list(REGIONS)].to_dict() == pytest.approx(explanation.scores().paper.regions)
    cube = read_cube(Study(tmp_path), "smoothed", "garway-heath", 0.5)
    rescored = cube.scores[cube.eyes["image"] == row["image"], 0, 0][0]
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


def test_an_unsure_side_is_counted_and_replaced(command, arguments, tmp_path, monkeypatch):
    scorable, unsure = design.scorable_eye, []

    def doubting_the_first(entry):
        if not unsure:
            unsure.append(entry.path.name)
            raise Refused("The eye's side is unsure.")
        return scorable(entry)

    monkeypatch.setattr(design, "scorable_eye", doubting_the_first)
    assert "Left out: 1." in command(*arguments, "--eyes=4", "--out", tmp_path)[2]
    eyes = table_of(tmp_path).drop_duplicates("image")
    assert (sorted(eyes["label"]), unsure[0] in set(eyes["image"])) == (
        ["glaucoma"] * 2 + ["normal"] * 2,
        False,
    )


def test_a_newer_format_is_refused(whole, tmp_path):
    about = tmp_path / "whole/_study.json"
    about.write_text(json.dumps(json.loads(about.read_text()) | {"format": 2}))
    with pytest.raises(FundusError, match="newer"):
        read_cube(Study(tmp_path / "whole"))


def test_a_cluster_that_loses_a_worker_gives_the_same_table(command, arguments, whole, tmp_path):
    import psutil
    from distributed import LocalCluster

    out, killed = tmp_path / "dask", []
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster:

        def kill_a_busy_worker():
            while not (busy := [w for w in cluster.scheduler.workers.values() if w.processing]):
                time.sleep(0.01)
            psutil.Process(busy[0].pid).kill()
            killed.append(busy[0].pid)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert command(*arguments, "--out", out, "--scheduler", cluster.scheduler_address)[0] == 0
    assert killed
    pd.testing.assert_frame_equal(table_of(out), whole)
