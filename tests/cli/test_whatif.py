import csv

import pytest
from support import RETINA, json_lines, write

from fundus_core import whatif
from fundus_core.photos.read import read_photograph


def test_the_saved_picture_scores_the_same_and_stays_marked(command, tmp_path, eye, flat):
    edit = ("--thin", "ti=0.6", "--thin", "all=0.2", "--model", flat)
    status, output, _ = command("whatif", RETINA, *edit, "--out", tmp_path, "--json")
    (row,), expected = json_lines(output), whatif(eye, {"all": 0.2, "TI": 0.6}, flat)
    assert (status, row["thin"], row["simulated"]) == (0, expected.thin, True)
    for key in ("p_before", "p_after", "p_sham", "vcdr_before", "vcdr_after"):
        assert row[key] == pytest.approx(getattr(expected, key), abs=1e-3)
    for key in ("sham_picture", "figure"):
        assert read_photograph(tmp_path / row[key]).is_simulated

    again = ("predict", row["picture"], "--outlines", row["picture_outlines"], "--model", flat)
    assert "(simulated)" in command(*again)[1]
    command(*again, "--csv", tmp_path / "scores.csv")
    (read,) = csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert (read["simulated"], float(read["vcdr"])) == ("True", row["vcdr_after"])
    assert float(read["p_glaucoma"]) == pytest.approx(row["p_after"], abs=1e-6)


def test_a_bad_file_stops_no_other_and_the_analysis_is_in_the_record(command, tmp_path, flat):
    broken = write(tmp_path / "broken.jpg", "notes")
    options = ("--analyse", "--thin", "all=-0.2", "--model", flat, "--out", tmp_path, "--json")
    status, output, _ = command("whatif", broken, RETINA, *options)
    failed, row = json_lines(output)
    assert (status, "not a JPEG" in failed["error"], len(row["sectors"])) == (1, True, 6)
    (same,) = [trial for trial in row["curve"] if trial["thin"] == row["thin"]]
    assert same["p_glaucoma"] == pytest.approx(row["p_after"])


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([], "Give an edit"),
        (["TI"], "SECTOR=SHARE"),
        (["TI=60%"], "SECTOR=SHARE"),
        (["TI=60"], "from -1 to 1"),
        (["inferior=0.5"], "no sector"),
        (["TI=0.5", "TI=0.6"], "twice"),
    ],
)
def test_a_bad_edit_stops_the_command_before_any_work(command, tmp_path, edits, message):
    given = [word for edit in edits for word in ("--thin", edit)]
    status, _, errors = command("whatif", RETINA, *given, "--out", tmp_path / "out")
    assert (status, message in errors, (tmp_path / "out").exists()) == (2, True, False)
