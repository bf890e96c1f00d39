"""What a model states about itself."""

import json
import shutil
from dataclasses import replace

import pytest
from support import copied, write

from fundus_core import FundusError, own_model
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.models import own_files
from fundus_core.models.catalogue import catalogue, select_model, select_models
from fundus_core.models.spec import AS_TRAINED
from fundus_core.study.design import Design

STATED = {"preprocessing": "vgg19", "positive": "normal", "cam_layer": "last", "size": 96}


@pytest.mark.parametrize(
    ("stated", "randomized", "digest"),
    [
        ({}, 0, "5c9c565c1a9de87a"),
        (STATED, 0, "5d4c5db34426da01"),
        ({"mean_colour": [150, 70.5, 40]}, 0, "f9a39614b4dcd2e7"),
        ({"mean_colour": [150, 70.5, 40]}, 4, "d5d2513a23c119b1"),
    ],
)
def test_a_keras_files_digest_is_the_same_in_every_release(
    tmp_path, monkeypatch, stated, randomized, digest
):
    """Studies, saved evaluations and the cache know a model by it, also with notes of format 1."""
    monkeypatch.setattr(own_files, "known_shape", lambda path: (96, 96, 3))
    file = write(tmp_path / "mine.keras", b"weights")
    now = AS_TRAINED | {key: value for key, value in stated.items() if key != "positive"}
    now |= {"classes": ["glaucoma", "normal"]} if "positive" in stated else {}
    assert replace(own_model(file, **now), randomized=randomized).digest[:16] == digest
    write(tmp_path / "mine.json", json.dumps({"format": 1} | stated))
    assert replace(own_model(file), randomized=randomized).digest[:16] == digest


def test_a_shipped_fold_states_what_belongs_with_it():
    model = select_model("vgg19-2")
    assert (model.kind, model.group, model.votes) == ("fold", "vgg19", True)
    assert [sister.fold for sister in model.sisters] == [1, 3, 4, 5]
    assert {kind: (x.name, x.kind, x.votes) for kind, x in model.controls.items()} == {
        "shuffled": ("vgg19-2-shuffled", "shuffled", False),
        "untrained": ("vgg19-untrained", "untrained", False),
    }


def test_an_own_model_has_no_sisters_and_is_its_own_control(flat, tmp_path):
    model = own_model(copied(flat, tmp_path / "resnet50-1.keras"))
    assert (model.name, model.kind, model.votes) == ("resnet50-1.keras", "own", False)
    assert model.sisters == []
    (control,) = model.controls.values()
    assert (control.control, control.path, control.randomized) == ("untrained", model.path, 4)


def from_papers_recipe(flat, path, run="first"):
    write(path.with_suffix(".json"), json.dumps({"format": 1, "card": {"run": run}}))
    return own_model(shutil.copy(flat, path))


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_model_gets_only_its_own_runs_controls(flat, tmp_path, monkeypatch, is_in_use):
    if is_in_use:
        monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    model = from_papers_recipe(flat, tmp_path / "resnet50-1.keras")
    from_papers_recipe(flat, tmp_path / "resnet50-1-shuffled.keras", run="second")
    from_papers_recipe(flat, tmp_path / "resnet50-3.keras", run="second")
    assert (model.kind, model.sisters) == ("fold", [])
    assert model.controls == {"untrained": replace(model, randomized=4)}
    assert Design([model], [], {}).controls == []

    sister = from_papers_recipe(flat, tmp_path / "resnet50-2.keras")
    control = from_papers_recipe(flat, tmp_path / "resnet50-1-shuffled.keras")
    assert (model.sisters, model.controls["shuffled"]) == ([sister], control)
    assert "shuffled" not in sister.controls
    assert Design([model, sister], [], {}).controls == [control]


def test_a_users_control_is_not_given_to_a_shipped_fold(flat, tmp_path, monkeypatch):
    from_papers_recipe(flat, tmp_path / "resnet50-1-shuffled.keras")
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    assert len(catalogue()) == 20
    assert select_model("resnet50-1").controls["shuffled"].path.parent == SHIPPED_MODELS


def test_a_study_does_not_take_two_runs_for_sisters(flat, tmp_path):
    theirs = from_papers_recipe(flat, tmp_path / "resnet50-1.keras")
    for shipped in ("resnet50-2", "resnet50-1-shuffled"):
        with pytest.raises(FundusError, match="different training runs"):
            Design(select_models([theirs, shipped]), [], {})
