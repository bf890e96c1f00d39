import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace

import numpy as np
import pytest
from support import RETINA, json_lines, write

from fundus_core import FundusError, read_eye
from fundus_core.datasets.scan import scan
from fundus_core.records.corrections import outlines_key, outlines_value
from fundus_core.records.exchange import merge, read_records, records_file
from fundus_core.records.readings import Reading
from fundus_core.records.store import Key, Record, Store, by_file, key_of, saved_store
from fundus_core.study.corrections import statement_of
from fundus_core.tasks.reading import with_corrections

WRITER = """
from fundus_core.records.store import Key, saved_store
for n in range(10**6):
    saved_store().put(Key("side", str(n)), "OD")
    print(n, flush=True)
"""


def reading(reader, grade, saved=1.0):
    return Record(Key("reading", "9-ab", 1, reader), asdict(Reading(grade, ("TI",))), saved)


def test_a_kill_and_other_writers_lose_nothing():
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
        with ThreadPoolExecutor(2) as tabs:
            list(tabs.map(lambda n: saved_store().put(Key("turn", str(n)), "90"), range(20)))
        confirmed = [writer.stdout.readline().decode().strip() for _ in range(20)]
        writer.kill()
    assert {x.key.photograph for x in saved_store().all("side")} >= set(confirmed)
    assert len(saved_store().all("turn")) == 20


def test_reading_makes_no_file_and_a_record_follows_a_renamed_photograph(tmp_path):
    assert (saved_store().all(), saved_store().file.exists()) == ([], False)
    photograph, same_size = write(tmp_path / "a.jpg", "pixels"), write(tmp_path / "b.jpg", "others")
    saved_store().put(Key("side", key_of(photograph)), "OD")
    moved = photograph.rename(tmp_path / "c.jpg")
    assert list(by_file(saved_store().all(), [photograph, same_size, moved])) == [moved]
    assert sorted(x.name for x in tmp_path.iterdir()) == ["b.jpg", "c.jpg"]


def test_a_newer_or_damaged_store_is_named_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "newer")) as connection:
        connection.execute("PRAGMA user_version = 2")
    for file, reason in {
        tmp_path / "newer": "newer",
        write(tmp_path / "bad", "x" * 999): "cannot",
    }.items():
        before = file.read_bytes()
        with pytest.raises(FundusError, match=reason):
            Store(file).put(Key("side"), "OD")
        assert file.read_bytes() == before


def test_readers_files_combine_and_replace_nothing_of_mine():
    mine, side = Store(), Key("side", "9-ab")
    mine.add([reading("A", "normal", 5), reading("B", "normal", 5), Record(side, "OD", 1)])
    theirs = [reading("A", "suspect", 4), reading("B", "glaucoma", 6), reading("C", "suspect")]
    imported = read_records(records_file([*theirs, Record(side, "OS", 9)]))
    assert merge(mine, imported) == (1, 1, 2)
    grades = {x.key.name: x.value["grade"] for x in mine.all("reading")}
    assert (grades, mine.get(side)) == ({"A": "normal", "B": "glaucoma", "C": "suspect"}, "OD")
    assert merge(mine, read_records(records_file(mine.all()))) == (0, 0, 0)


@pytest.mark.parametrize(
    "change",
    [
        {"value": {"grade": "bad"}},
        {"value": {"note": 3}},
        {"kind": "outlines"},
        {"kind": "reader"},
        {"part": "1"},
        {"part": 0},
        {"name": None},
        {"saved": float("nan")},
    ],
)
def test_a_spoiled_file_is_refused_whole(change):
    stored = json.loads(records_file([reading("A", "normal"), reading("B", "normal")]))
    stored["records"][1] |= change
    with pytest.raises(FundusError, match="does not hold records"):
        read_records(json.dumps(stored).encode())


def test_commands_and_studies_use_the_corrections(command, tmp_path, eye, flat):
    photograph = write(tmp_path / "data/a.jpg", RETINA.read_bytes())
    write(tmp_path / "data/list.csv", "File,Patient,Visit,IOP\na.jpg,007,2,-3")
    before = statement_of(scan(photograph).entries[0])
    cup = (eye.outlines.disc + eye.outlines.center) / 2
    outlines, key = replace(eye.outlines, cup=cup, source="corrected"), key_of(photograph)
    saved_store().put(outlines_key(key, None, None), outlines_value(outlines))
    saved_store().put(Key("side", key), "OD")

    _, out, said = command("predict", photograph, "--model", flat, "--json")
    (row,) = json_lines(out)
    assert (row["eye"], row["outlines"], row["vcdr"]) == ("OD", "corrected", 0.5)
    assert (row["patient"], row["visit"], row["columns"]) == ("007", "2", {"IOP": "-3"})
    assert "your corrections" in said
    stated = read_eye(photograph, eye="OS")
    assert (stated.side, np.allclose(stated.outlines.cup, cup)) == ("OS", True)
    assert statement_of(with_corrections(scan(photograph).entries)[0]) != before

    assert "2 corrections" in command("records", photograph, "--export", tmp_path / "all.json")[1]
    assert "exists" in command("records", "--export", tmp_path / "all.json")[2]
    saved_store().file.unlink()
    assert "added: 2" in command("records", "--import", tmp_path / "all.json")[1]
