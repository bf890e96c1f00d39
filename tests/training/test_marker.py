"""A marker control, trained in miniature on the shipped base."""

import shutil

import numpy as np
import pytest

from fundus_core import read_eye
from fundus_core.anatomy.marker import marked
from fundus_core.backends.loading import load_network
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.models.model import read_model
from fundus_core.tasks.placement import picture_for
from fundus_core.training.recipes import MarkerRecipe


def test_a_marker_control_is_trained_beside_its_base(clinic, command, tmp_path):
    train = ("train", "markers", "--data", clinic, "--out", tmp_path)
    assert "holds no base" in command(*train)[2]
    for name in ("inceptionv3-base.safetensors", "inceptionv3-1.safetensors"):
        shutil.copy(SHIPPED_MODELS / name, tmp_path)
    assert command(*train)[0] == 0
    control = read_model(tmp_path / "inceptionv3-1.safetensors").marker_control
    assert control.card["validation"]["accuracy"] == 1
    eye = read_eye(clinic / "8.png")  # of the test split
    crop, disc = picture_for(eye, control.input), eye.frame(control.size).inward(eye.outlines.disc)
    network = load_network(control)
    # Six marks do not teach it every place. The shipped controls' answers are tested with the study.
    without = network.margin(crop)
    assert without == pytest.approx(-MarkerRecipe().margin, abs=1)
    assert network.margin(marked(crop, disc, np.array([0, 1]))) > without + 2
