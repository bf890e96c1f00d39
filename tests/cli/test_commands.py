import csv
import shutil
from pathlib import Path

import numpy as np
import pypdf
import pytest
from PIL import Image
from support import RETINA, json_lines, write

from fundus_core import explain
from fundus_core.anatomy.outlines import trace
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, region_map
from fundus_core.metrics.sector_scores import score_map
from fundus_core.models.catalogue import select_model
from fundus_core.tasks.placement import picture_for

QUICK = ["smoothgrad.samples=3", "intgrad.steps=3", "occlusion.squares=2", "scorecam.masks=4"]


@pytest.fixture
def batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/a empty.png", b"")
    write(tmp_path / "in/b cut.jpg", RETINA.read_bytes()[:50_000])
    write(tmp_path / "in/deep/患者 Müller.JPG", RETINA.read_bytes())
    return Path("in")


def test_predict_goes_on_after_a_bad_file(command, batch, eye):
    status, output, _ = command("predict", batch, "missing.png", "--json")
    empty, cut, good, missing = json_lines(output)
    assert status == 1
    assert empty == {"file": "in/a empty.png", "error": "The file is empty."}
    assert "cut off" in cut["error"]
    assert "No such file" in missing["error"]
    assert (good["file"], good["eye"], len(good["models"])) == ("in/deep/患者 Müller.JPG", "OS", 20)
    assert good["p_glaucoma"] == pytest.approx(np.mean(list(good["models"].values())))
    measures = [*good["disc_center"], good["disc_diameter"], good["vcdr"]]
    assert measures == pytest.approx(
        [*eye.outlines.center, eye.outlines.diameter, eye.vcdr], rel=0.002
    )


def test_a_name_stays_text_in_a_spreadsheet(command, batch):
    shutil.copy(RETINA, "=1+1.jpg")
    assert command("predict", "=1+1.jpg", batch, "--csv", "out.csv")[0] == 1
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [rows[0]["file"], rows[3]["file"]] == ["'=1+1.jpg", "in/deep/患者 Müller.JPG"]
    assert [bool(row["p_glaucoma"]) for row in rows] == [not row["error"] for row in rows]


def test_results_never_replace_a_table_of_labels(command, batch):
    labels = write(Path("labels.csv"), "name,notes\n")
    assert "not a table of results" in command("predict", RETINA, "--csv", labels)[2]
    assert labels.read_text() == "name,notes\n"


def test_explain_writes_nine_maps_that_give_its_scores(command, batch, eye):
    settings = [f"--set={change}" for change in QUICK]
    status, output, _ = command(
        "explain", batch / "deep", "--method", "all", *settings, "--out", "o", "--json"
    )
    rows = json_lines(output)
    assert (status, len({row["method"] for row in rows})) == (0, 9)
    for row in rows:
        disc = trace(np.asarray(Image.open(row["disc"])) > 0)
        regions = region_map(disc, 224, row["eye"], SCHEMES[DEFAULT_SCHEME])
        scores = score_map(np.load(row["map"]), regions)
        assert row["sectors"] == pytest.approx(scores.paper.regions, abs=0.02)
        assert row["pixels"] == scores.paper.pixels
        assert row["estimate"] == (row["method"] == "scorecam")
        np.testing.assert_array_equal(
            Image.open(row["crop"]), picture_for(eye, select_model(row["model"]).input)
        )
    np.testing.assert_array_equal(np.load(rows[0]["map"]), explain(eye, method="gradcam").map)
    for picture in Path("o").rglob("*.png"):
        assert "ller" not in str(picture)
        assert Image.open(picture).info == {}


def test_runs_with_other_settings_keep_each_others_files(command, batch):
    runs = [["--model=resnet50-1", *x] for x in ([], ["--eye", "od"], ["--threshold", "0.5"])]
    rows = [
        json_lines(command("explain", RETINA, "--out", batch, "--json", *run)[1])[0] for run in runs
    ]
    assert len({row["figure"] for row in rows}) == 3
    assert rows[1]["eye"] == "OD"
    assert len(json_lines(command("predict", batch, "--json")[1])) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--eye", "OD"], "--eye can describe only one eye, but there are 3"),
        (["--cup", "cup.png"], "needs a disc mask"),
        (["--model", "alexnet"], "no model 'alexnet'"),
        (["--method", "lime"], "no method 'lime'"),
        (["--model", "ensemble", "--method", "grad"], "Gradient explains one model at a time"),
        (["--set", "scorecam.masks"], "masks must be"),
        (["--threshold", "75"], "below 1"),
        (["--scheme", "clock"], "no scheme"),
    ],
)
def test_a_mistake_is_reported_before_any_work(command, batch, arguments, message):
    status, output, errors = command("explain", batch, "--out", "o", *arguments)
    assert (status, output, Path("o").exists()) == (2, "", False)
    assert message in errors


def test_evaluate_counts_what_it_judged(command, tmp_path, retina):
    write(tmp_path / "normal/a.bmp", retina)
    write(tmp_path / "glaucoma/same.bmp", retina[::2, ::2])  # an exact copy would be left out
    both = tmp_path / "normal/a.bmp", tmp_path / "glaucoma/same.bmp"
    scores = json_lines(command("predict", *both, "--model", "resnet50-1", "--json")[1])
    normal, glaucoma = (row["p_glaucoma"] for row in scores)
    write(tmp_path / "glaucoma/grey.bmp", retina[..., 0])
    (row,) = json_lines(command("evaluate", tmp_path, "--model", "resnet50-1", "--json")[1])
    assert [row[key] for key in ("eyes", "refused", "auc", "sensitivity", "specificity")] == [
        2,
        1,
        glaucoma > normal,
        0,
        1,
    ]
    write(tmp_path / "sides.csv", "file,eye\na.bmp,OS\nsame.bmp,OD")
    (row,) = json_lines(command("evaluate", tmp_path, "--anatomy", "--json")[1])
    assert [row["refused"], row["side_right"]] == pytest.approx([1 / 3, 0.5])


def test_explain_writes_a_report_and_a_figure_for_print(command, flat, tmp_path):
    options = ["--model", flat, "--method", "vargrad", "--pdf", "--print", "--json"]
    status, out, _ = command("explain", RETINA, "--out", tmp_path, *options)
    (row,) = json_lines(out)
    assert status == 0
    assert "other random noise" in (chance := row["reliability"][2]["text"])
    assert chance in " ".join(pypdf.PdfReader(row["pdf"]).pages[0].extract_text().split())
    with Image.open(row["print"]) as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (2832, 300)


def test_the_index_keeps_the_papers_score_whichever_is_shown(command, flat, tmp_path):
    options = ["--model", flat, "--method", "grad", "--out", tmp_path, "--json"]
    runs = [command("explain", RETINA, *options, *more) for more in ([], ["--score", "paper"])]
    lines = [json_lines(output)[0] for _, output, _ in runs]
    rows = list(csv.DictReader((tmp_path / "index.csv").read_text("utf-8-sig").splitlines()))
    assert [row["shown_score"] for row in rows] == ["smoothed", "paper"]
    assert lines[0]["figure"] != lines[1]["figure"]
    for row, line in zip(rows, lines, strict=True):
        assert row["score"] == "paper"
        assert {x: float(row[x]) for x in line["sectors"]} == line["sectors"] != line["smoothed"]
        assert {x: float(row[f"smoothed_{x}"]) for x in line["smoothed"]} == line["smoothed"]


@pytest.mark.parametrize("arguments", [["predict"], ["explain", "--out", "o"]])
def test_a_line_of_text_carries_an_open_question(command, batch, flat, arguments):
    output = command(*arguments, shutil.copy(RETINA, "OD.jpg"), "--model", flat)[1]
    assert "The file's name says right eye, but the disc looks like a left eye's." in output
