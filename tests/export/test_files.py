import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from made_up_maps import made_up, two_minded
from PIL import Image

from fundus_core.export.files import raw_archive
from fundus_core.tasks.result import Display, Result


@pytest.mark.parametrize("score", ["smoothed", "paper"])
def test_the_archive_holds_raw_maps_and_their_labelled_scores(eye, score):
    first = two_minded(eye)
    randomized = made_up(eye, hour=3, model=replace(first.model, randomized=1))
    results = [
        Result.of(x, Display(score=score)) for x in (first, randomized, made_up(eye, "grad"))
    ]
    with zipfile.ZipFile(io.BytesIO(raw_archive(results))) as archive:
        lines = map(json.loads, archive.read("scores.jsonl").splitlines())
        rows = csv.DictReader(archive.read("scores.csv").decode("utf-8-sig").splitlines())
        for line, row, result in zip(lines, rows, results, strict=True):
            assert np.array_equal(np.load(archive.open(line["map"])), result.explanation.map)
            assert np.array_equal(Image.open(archive.open(line["crop"])), result.explanation.crop)
            assert line["sectors"] == result.scores.paper.regions
            assert (line["shown_score"], row["score"]) == (score, score)
            assert {x: float(row[x]) for x in line["sectors"]} == result.shares.regions
            assert float(row["smoothed_N"]) == line["smoothed"]["N"]
            assert row["doubts"] == line["doubts"]["outlines"]
