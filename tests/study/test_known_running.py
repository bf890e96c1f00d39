"""`fundus study --known-answers`, on a small folder that is laid out as GRAPE is."""

import pickle
import shutil
from collections import Counter

import numpy as np
import openpyxl
import pytest
from support import RETINA, json_lines, write

from fundus_core import curves, explain, read_eye
from fundus_core.anatomy.sectors import SECTORS
from fundus_core.datasets import grape
from fundus_core.datasets.scan import scan
from fundus_core.models.catalogue import select_models
from fundus_core.saliency.registry import select_methods
from fundus_core.study import known_cases
from fundus_core.study.design import Design, by_digest
from fundus_core.study.files import Study
from fundus_core.study.known_rows import KnownPiece, compute_known_rows

HEADER = {0: "Subject Number", 1: "Laterality", 2: "Category of Glaucoma", 3: "OCT RNFL thickness"}
HEADER |= {8: "Corresponding CFP", 9: "VF"}
UPPER_FIELD_LOST = [
    -1 if n in (3, 7, 16, 21, 28, 29, 32, 44, 45, 46, 58) else 25 for n in range(61)
]


@pytest.fixture
def visits(tmp_path):
    """Three made-up patients. The first has inferior damage by both tests, and a second visit."""
    book = openpyxl.Workbook()
    book.active.append([HEADER.get(n) for n in range(10)])
    book.active.append([None, None, None, "Mean", "S", "N", "I", "T", None, *range(61)])
    for patient, superior, inferior, field in [
        (1, 100, 60, UPPER_FIELD_LOST),
        (2, 70, 85, [25] * 61),
        (3, "/", "/", [25] * 61),
    ]:
        photograph = f"{patient}_OS_1.jpg"
        book.active.append(
            [patient, "OS", "OAG", 80, superior, 70, inferior, 70, photograph, *field]
        )
    for name in ("1_OS_1", "1_OS_3", "1_OS_4", "2_OS_1", "3_OS_1"):
        write(tmp_path / f"CFPs/{name}.jpg", RETINA.read_bytes() + name.encode())
    book.save(tmp_path / "VF and clinical information.xlsx")
    return scan(tmp_path).entries


def test_a_lost_upper_field_means_the_inferior_half(visits):
    halves = {entry.path.stem: half for entry, half in grape.worse_halves(visits).items()}
    assert halves == {
        "1_OS_1": ("inferior", "inferior"),
        "2_OS_1": ("superior", None),
        "3_OS_1": (None, None),
    }


def test_each_test_gets_its_eyes_and_shared_pictures_share_a_piece(
    visits, clinic, eye, monkeypatch
):
    monkeypatch.setattr(known_cases, "scorable_eye", lambda entry, models: eye)
    photographs = known_cases.Photographs(by_digest([*visits, *scan(clinic).entries], {}), 0)
    cases = known_cases.choose_cases(photographs, 4)
    counts = {"notch": 8, "marker": 8, "oct": 2, "field": 1, "repeat": 2, "removal": 4}
    assert Counter(case.test for case in cases) == counts
    assert {case.test for case in cases[:6]} == {*counts}
    repeated = {photographs.entries[x.photograph].path.stem for x in cases if x.test == "repeat"}
    assert repeated == {"1_OS_1", "1_OS_3"}

    design = Design(select_models("resnet50"), select_methods("grad"), {})
    missing = known_cases.missing_rows([x for x in cases if not x.planted], design, ())
    pieces = pickle.loads(pickle.dumps([*known_cases.pieces_of(missing, photographs, {})]))
    assert {piece.model.name for piece in pieces} == {"resnet50-1"}
    assert max(len(piece.cases) for piece in pieces) == 4


@pytest.mark.parametrize("sector", ["TS", "N"])
def test_the_marker_control_answers_by_the_mark_and_its_map_finds_it(eye, sector):
    (fold,) = select_models("resnet50-1")
    model = fold.marker_control
    piece = KnownPiece(
        [{"test": "marker"}], eye, model, model.digest, ["hirescam"], {}, marked=sector
    )
    (row,) = compute_known_rows(piece).to_pylist()
    assert row["margin_before"] < -1 < 1 < row["margin"]
    assert SECTORS[np.argmax(row["mean"][:6])] == sector


def test_a_users_model_is_tested_resumably_and_told_what_does_not_apply(
    command, clinic, flat, tmp_path
):
    run = ("study", clinic, "--model", flat, "--method=grad", "--out", tmp_path)
    assert command(*run, "--eyes=1")[0] == 0
    status, _, errors = command(*run, "--eyes=2")
    assert status == 0
    assert "up to 3 maps to compute" in errors
    assert "Planted marker is left out. It needs a marker control" in errors
    assert "Damage on OCT is left out. It was not run. It needs the GRAPE" in errors
    assert "up to 0 maps to compute" in command(*run, "--eyes=2")[2]
    assert "No method is ranked yet" in command("findings", tmp_path)[1]
    assert json_lines(command("findings", tmp_path, "--json")[1])

    rows = Study(tmp_path).known_answers.rows()
    assert Counter(rows["test"]) == {"notch": 4, "removal": 2}
    row = rows[rows["test"] == "removal"].iloc[0]
    explanation = explain(read_eye(clinic / row["image"]), flat, "grad")
    assert row["paper"] == pytest.approx([*explanation.scores().paper.regions.values()])
    assert row["deletion"] == pytest.approx(curves(explanation).deletion[0], abs=1e-4)
    notches = rows[rows["test"] == "notch"]
    assert (notches["has_map"] == (notches["margin"] - notches["margin_before"] >= 0.5)).all()


def test_a_corrected_eye_is_computed_again(command, clinic, flat, tmp_path):
    photos, out = shutil.copytree(clinic, tmp_path / "photos"), tmp_path / "study"
    run = ("study", photos, "--model", flat, "--method=grad", "--known-answers", "--eyes=1")
    assert command(*run, "--out", out)[0] == 0
    write(photos / "labels.csv", (photos / "labels.csv").read_text().replace("OS", "OD"))
    assert command(*run, "--out", out)[0] == 0
    assert Study(out).known_answers.rows()["eye"].tolist() == ["OD"] * 3
