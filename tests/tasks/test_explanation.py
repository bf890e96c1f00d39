"""The default explanation: the signed map of all twenty, its place, and its restoration."""

import csv
from dataclasses import replace

import numpy as np
import pypdf
import pytest
from PIL import Image
from scipy.special import logit
from support import json_lines, write

from fundus_core import FundusError, curves, explain, explain_many, predict, read_eye, simulate
from fundus_core.models.catalogue import ensemble, select_model
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.restoration import HEALTHY_RIM, restoring_edit
from fundus_core.tasks.track_record import Rate, save_track_records, track_record

HIRESCAM = METHODS["hirescam"]


@pytest.fixture(scope="module")
def notched(eye):
    return simulate(eye, {"all": 0.35, "TI": 0.6})


@pytest.fixture(scope="module")
def default(notched):
    return explain(notched)


def test_the_default_is_the_twenty_and_finds_a_planted_notch(notched, default):
    assert (default.model.title, default.method.id) == ("All twenty", "hirescam")
    assert (default.location().leader, default.location().half) == ("TI", "inferior")
    assert default.votes.models == pytest.approx(predict(notched).models, abs=1e-4)
    margins = logit(list(default.votes.models.values()))
    weighted = np.average(margins, weights=default.model.map_weights)
    assert default.signed_map.sum() == pytest.approx(weighted, abs=0.1)


def test_the_place_does_not_depend_on_the_cups_outline(eye, notched, default):
    unedited_cup = replace(default, eye=replace(notched, outlines=eye.outlines))
    assert unedited_cup.location() == default.location()


def test_a_signed_map_speaks_for_glaucoma_whichever_class_it_explains(eye):
    healthy, cam = explain_many(eye, "resnet50-1", ["hirescam", "gradcam"])
    assert healthy.signed_map.sum() == pytest.approx(logit(healthy.p_glaucoma), abs=0.1)
    assert healthy.map.sum() > 0 > healthy.signed_map.sum()
    assert (cam.signed_map, cam.location()) == (None, None)


def test_other_methods_explain_one_model(eye, default):
    assert explain(eye, method="gradcam").model.name == "resnet50-1"
    with pytest.raises(FundusError, match="one model at a time"):
        explain(eye, "ensemble", "gradcam")
    with pytest.raises(FundusError, match="one model"):
        curves(default)


def test_a_restored_rim_is_much_wider_but_not_wider_than_a_healthy_one(notched, default):
    restored = simulate(notched, restoring_edit(default, "90-40-110"))
    assert (
        notched.rim().sectors["TI"] < 0.1 < 0.2 < restored.rim().sectors["TI"] < HEALTHY_RIM["TI"]
    )


def test_a_track_record_holds_only_for_the_weights_and_method_that_were_measured(tmp_path):
    model, file = select_model("vgg19-1"), tmp_path / "record.json"
    save_track_records({model: (record := {"oct": Rate(0.5, 0.4, 0.6, 9)})}, HIRESCAM, file)
    assert track_record(model, HIRESCAM, file) == record
    assert track_record(select_model("vgg19-2"), HIRESCAM, file) == {}
    later = replace(HIRESCAM, family=replace(HIRESCAM.family, version=99))
    assert track_record(model, later, file) == {}


def test_the_shipped_track_record_is_of_todays_models_and_rule():
    assert "sector_right" in track_record(ensemble(), HIRESCAM), "run benchmarks/reason.py again"


def test_the_command_gives_one_reason_in_every_file(command, notched, tmp_path):
    photo = write(tmp_path / "notch.png", notched.photograph.pixels)
    (row,) = json_lines(command("explain", photo, "--out", tmp_path / "o", "--pdf", "--json")[1])
    (indexed,) = csv.DictReader((tmp_path / "o/index.csv").read_text("utf-8-sig").splitlines())
    assert (row["model"], row["leader"], row["half"]) == ("ensemble", "TI", "inferior")
    assert row["summary"].endswith(f"from {row['p_glaucoma']:.2f} to {row['p_restored']:.2f}.")
    assert [indexed[x] for x in ("leader", "half", "summary")] == ["TI", "inferior", row["summary"]]
    printed = " ".join(pypdf.PdfReader(row["pdf"]).pages[0].extract_text().split())
    for words in (row["summary"], *(check["text"] for check in row["reliability"])):
        assert words in printed
    assert np.load(row["signed_map"]).sum() == pytest.approx(sum(row["logits"].values()), abs=1e-4)
    # A figure that comes back as a photograph is never judged by its overlay.
    assert read_eye(row["figure"]).outlines.center[0] < Image.open(row["figure"]).width / 2
