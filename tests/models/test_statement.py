"""Nothing is assumed about a user's model, and what is stated is checked."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
from support import RETINA, json_lines, write

from fundus_core import FundusError, FundusWarning, evaluate, explain, own_model, predict
from fundus_core.models.spec import AS_TRAINED, InputSpec
from fundus_core.tasks.result import Display, Result

BRIGHTNESS = "def model(pictures):\n    return pictures[:, 16:48, 16:48].mean(axis=(1, 2, 3))\n"
STATED = {"framing": "disc", "preprocessing": "unit", "size": 64}


@pytest.fixture
def script(tmp_path):
    """A model that reads the cup's pallor."""
    return write(tmp_path / "pallor.py", BRIGHTNESS)


def test_the_printed_line_is_all_that_has_to_be_added(command, flat, tmp_path, eye):
    file = shutil.copy(flat, tmp_path / "bare.keras")
    status, output, errors = command("predict", RETINA, "--model", file)
    assert (status, output) == (2, "")
    flags = shlex.split(errors.partition("Or add: ")[2])
    (row,) = json_lines(command("predict", RETINA, "--model", file, *flags, "--json")[1])
    assert row["stated"] == {"bare.keras": AS_TRAINED}
    write(tmp_path / "bare.json", re.search(r"\{.*\}", errors)[0])
    assert predict(eye, file).p_glaucoma == pytest.approx(row["p_glaucoma"])


@pytest.mark.parametrize("key", AS_TRAINED)
def test_each_of_the_three_is_needed(key):
    stated = {name: x for name, x in AS_TRAINED.items() if name != key}
    with pytest.raises(FundusError, match=f"with your own values: {key}="):
        own_model(lambda pictures: pictures, size=64, **stated)


@pytest.mark.parametrize(
    "stated",
    [
        {"classes": ["normal", "ill"]},
        {"classes": ["glaucoma", "Glaucoma"]},
        {"classes": 3},
        {"size": 8},
        {"size": "64x"},
        {"fit": "pad"},
        {"framing": "whole", "mean_colour": [9, 9, 9]},
        {"channel": "green", "preprocessing": "torch"},
    ],
)
def test_a_contradiction_is_refused(stated):
    with pytest.raises(FundusError):
        InputSpec(**stated)


def test_classes_in_the_wrong_order_are_pointed_out(script, eye, clinic, command, recwarn):
    right = own_model(script, classes=["normal", "glaucoma"], **STATED)
    assert "backwards" not in Result.of(explain(eye, right), Display()).doubts
    assert evaluate(clinic, right).to_frame()["auc"].tolist() == [1]
    assert not [x for x in recwarn if x.category is FundusWarning]

    write(script.with_suffix(".json"), json.dumps(STATED | {"classes": ["Glaucoma", "Normal"]}))
    with pytest.warns(FundusWarning, match="Enlarging the sample's cup lowers"):
        assert "backwards" in Result.of(explain(eye, script), Display()).doubts
    errors = command("evaluate", clinic, "--model", script)[2]
    assert (errors.count("cup lowers"), errors.count("has an AUC of 0.00")) == (1, 1)


def test_the_dashboard_takes_no_two_models_of_one_name(command, script, tmp_path):
    other = write(tmp_path / "other" / script.name, BRIGHTNESS)
    assert "same name" in command("app", "--model", script, "--model", other)[2]


def test_only_a_named_python_file_is_run(tmp_path, monkeypatch, command):
    write(tmp_path / "train.py", "open('ran', 'w')\nmodel = 1 / 0")
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    assert command("models")[0] == 0
    assert not (tmp_path / "ran").exists()
    errors = command("predict", RETINA, "--model", tmp_path / "train.py")[2]
    assert "train.py fails in line 2: division by zero" in errors


def test_other_weights_behind_the_same_file_make_another_model(tmp_path):
    digests = set()
    for gain in (0.5, 0.7):
        write(tmp_path / str(gain) / "gain", str(gain))
        code = "gain = float(open('gain').read())\nmodel = lambda x: gain * x.mean(axis=(1, 2, 3))"
        file = write(tmp_path / str(gain) / "mine.py", code)
        digests.add(own_model(file, classes=["glaucoma"], **STATED).digest)
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: 9 * np.ones(len(x)), "outside 0 to 1"),
        (lambda x: x, "a row of scores"),
        (lambda x: np.full(len(x), np.nan), "no finite score"),
    ],
)
def test_a_function_that_gives_no_probabilities_is_refused(eye, function, message):
    with pytest.raises(FundusError, match=message):
        predict(eye, own_model(function, classes=["glaucoma"], **STATED))
