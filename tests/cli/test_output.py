"""What the commands write never costs the user an earlier result."""

import csv
import os
import subprocess
import sys

import pytest
from support import RETINA, fundus, write

from fundus_core.cli.output import results_csv

COLUMNS = ["file", "p_glaucoma", "error"]
EARLIER = "file,p_glaucoma\r\nold.jpg,0.1\r\n"
KILLED_RUN = """
import pathlib, sys
from fundus_core.cli.output import results_csv
with results_csv(pathlib.Path(sys.argv[1]), ["file", "p_glaucoma"]) as write:
    write({"file": sys.argv[2], "p_glaucoma": 0.5})
    print(flush=True)
    sys.stdin.read()
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files_in(folder):
    return {path.name: [row["file"] for row in rows_of(path)] for path in folder.iterdir()}


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "s.csv", EARLIER)


def test_a_mistyped_path_leaves_the_earlier_table(command, table, flat):
    assert command("predict", table.parent / "typo", "--model", flat, "--csv", table)[0] != 0
    assert files_in(table.parent) == {"s.csv": ["old.jpg"]}


def test_a_finished_run_replaces_the_table_and_keeps_it_private(command, table, flat):
    table.chmod(0o600)
    mode = table.stat().st_mode
    assert command("predict", RETINA, "--model", flat, "--csv", table)[0] == 0
    assert (files_in(table.parent), table.stat().st_mode) == ({"s.csv": [str(RETINA)]}, mode)


def test_killed_runs_keep_their_rows_and_each_others(tmp_path):
    for name in "abc":
        arguments = [sys.executable, "-c", KILLED_RUN, tmp_path / "s.csv", name]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
            run.stdout.readline()
            run.kill()
    assert files_in(tmp_path) == {
        "s.csv": ["a"],
        "s.unfinished-1.csv": ["b"],
        "s.unfinished-2.csv": ["c"],
    }


def test_an_interrupted_run_says_where_its_rows_are(table, capsys):
    def interrupted():
        with results_csv(table, COLUMNS) as add:
            add({"file": "new.jpg", "p_glaucoma": 0.9})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert "s.unfinished-1.csv" in capsys.readouterr().err
    assert files_in(table.parent) == {"s.csv": ["old.jpg"], "s.unfinished-1.csv": ["new.jpg"]}


@pytest.mark.parametrize("earlier", [EARLIER, "\ufeff" + EARLIER, EARLIER.strip()])
@pytest.mark.parametrize("columns", [["file", "p_glaucoma"], ["call", "p_glaucoma", "file"]])
def test_rows_are_appended_under_their_own_columns(table, earlier, columns):
    write(table, earlier)
    row = {"file": "眼.jpg", "p_glaucoma": "0.9", "call": "glaucoma"}
    with results_csv(table, columns, append=True) as add:
        add(row)
    old, new = rows_of(table)
    assert (old["file"], old["p_glaucoma"]) == ("old.jpg", "0.1")
    assert new == {column: row[column] for column in columns}


@pytest.mark.long
def test_redirected_output_takes_names_that_its_encoding_lacks(tmp_path, flat):
    photograph = write(tmp_path / "患者 é.jpg", RETINA.read_bytes())
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = fundus("predict", photograph, "--model", flat, env=windows, encoding="cp1252")
    assert (run.returncode, r"\u60a3\u8005 é.jpg: " in run.stdout) == (0, True)
