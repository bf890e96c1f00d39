"""Which photographs count in an evaluation, and which saved evaluations are shown."""

import json
import shutil

import pytest
from messy_folder import make_messy
from support import json_lines, write

from fundus_core.cli.train import _training_set
from fundus_core.datasets.entry import Entry
from fundus_core.errors import Refused
from fundus_core.export.files import png
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.metrics.evaluation import Evaluation, ModelRecord, ScoredEye, accuracy_table
from fundus_core.models.catalogue import select_models
from fundus_core.study.design import scorable_eye
from fundus_core.tasks.evaluation import Outcome, evaluation_of, saved_evaluations, score_entries

SHIPPED = SHIPPED_MODELS / "classifiers.evaluation.json"


def test_copies_count_once_and_every_file_left_out_is_named(clinic, flat, command, tmp_path):
    messy = make_messy(clinic, tmp_path)
    status, table, said = command("evaluate", messy, "--model", flat, "--json")
    (row,) = json_lines(table)
    assert (status, row["dataset"], row["eyes"], row["refused"]) == (0, "other", 4, 1)
    said = said.replace(f"{messy}/", "")
    for line in (
        "normal/0b.png: It is the same picture as normal/0.png, which counts once.",
        "normal/0c.tif: It is the same picture as normal/0.png, which counts once.",
        "normal/4.png: It is the same picture as glaucoma/4.png, which has the opposite label.",
        "glaucoma/4.png: It is the same picture as normal/4.png, which has the opposite label.",
        "Left out: normal/broken.png: ",
        f"{messy}: Photographs that count: 4 of 9.",
    ):
        assert line in said


@pytest.mark.parametrize(
    ("files", "datasets"),
    [
        ({"g/a": None, "g/b": "HRF", "n/c": None, "n/d": "HRF"}, ["other"]),
        ({"g/a": "HRF", "n/b": None, "n/c": None}, ["other"]),
        ({"g/a": "HRF", "g/b": "HRF", "n/c": "HRF", "n/d": "HRF", "n/e": None}, ["HRF", "other"]),
        ({"g1/a": "HRF", "g2/b": None, "n2/c": None}, ["HRF", "other"]),
    ],
)
def test_a_public_sets_name_on_a_few_files_makes_no_dataset(tmp_path, files, datasets):
    entries = [
        Entry(tmp_path / name, dataset, "glaucoma" if name[0] == "g" else "normal")
        for name, dataset in files.items()
    ]
    outcomes = {entry.path: Outcome(None, refusal="Blank.") for entry in entries}
    assert evaluation_of(entries, outcomes, [])[0].datasets == datasets


def test_a_simulated_picture_is_no_patient_for_evaluating_studying_or_training(eye, tmp_path):
    path = write(tmp_path / "edited.png", png(eye.photograph.pixels, simulated=True))
    entry = Entry(path, diagnosis="glaucoma", side="OD")
    (outcome,) = score_entries([entry], select_models("resnet50-1"))
    assert outcome.prediction is None
    assert "simulated" in outcome.refusal
    with pytest.raises(Refused, match="simulated"):
        scorable_eye(entry)
    assert not any(_training_set([entry]).eyes.values())


def test_an_own_model_is_measured_but_not_averaged_with_the_others():
    models = [ModelRecord(*x, "") for x in [("a-1", "a"), ("a-2", "a"), ("m.keras", "m.keras")]]
    eyes = [ScoredEye("d", True, 0, [0.6, 0.6, 0]), ScoredEye("d", False, 1, [0.4, 0.4, 1])]
    aucs = {row["model"]: row["auc"] for row in accuracy_table(Evaluation(models, eyes), "d")}
    assert aucs == {"a-1": 1, "a-2": 1, "m.keras": 0, "mean of these": 1, "together": 1}


def test_a_saved_evaluation_hides_no_other(tmp_path, monkeypatch):
    stored = json.loads(SHIPPED.read_bytes())
    for name in ("a", "classifiers"):
        write(
            tmp_path / f"{name}.evaluation.json", json.dumps(stored | {"eyes": stored["eyes"][:9]})
        )
    write(tmp_path / "cut.evaluation.json", "{")
    stored["eyes"][0]["scores"].pop()
    write(tmp_path / "short.evaluation.json", json.dumps(stored))
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    by_name, problems = saved_evaluations(controls=False)
    assert [(name, len(each.eyes)) for name, each in by_name.items()] == [
        ("", len(stored["eyes"])),
        ("a.evaluation.json", 9),
        ("classifiers.evaluation.json", 9),
    ]
    assert [text.split()[0] for text in problems] == [
        "cut.evaluation.json",
        "short.evaluation.json",
    ]


def test_copies_count_once_in_the_anatomy_table_too(clinic, command, tmp_path):
    for name in ("a.png", "b.png"):
        shutil.copy(clinic / "0.png", tmp_path / name)
    assert json_lines(command("evaluate", tmp_path, "--anatomy", "--json")[1])[0]["eyes"] == 1
