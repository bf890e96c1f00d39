"""Figures for papers, the methods paragraph, and maps that were made elsewhere."""

import io
import re

import numpy as np
import pandas as pd
import pypdf
import pytest
from PIL import Image
from support import RETINA, json_lines, write

import fundus_core
from fundus_core import (
    FundusError,
    agreement,
    explain,
    explain_many,
    figure,
    methods_paragraph,
    own_map,
    simulate,
)
from fundus_core.figures import colours
from fundus_core.figures.scene import heat_layer
from fundus_core.locations import ROOT
from fundus_core.photos.simulated import is_marked
from fundus_core.tasks.result import Display, Result


def texts_in(svg):
    return re.findall(r">([^<>]+)</text>", svg)


def test_a_grid_has_a_row_for_each_eye_and_text_that_stays_text(eye, flat):
    eyes = [eye, simulate(eye, {"TI": 0.8})]
    maps = [x for each in eyes for x in explain_many(each, flat, ["gradcam", "grad"])]
    drawn = figure(maps, labels=["$1 <b> $2"])
    words = texts_in(drawn.encoded("svg").decode())
    assert {"Photograph", "Grad-CAM", "Gradient", "$1 &lt;b&gt; $2", "Eye 2, OS, simulated"} <= {
        *words
    }
    assert "Grad-CAM" in pypdf.PdfReader(io.BytesIO(drawn.encoded("pdf"))).pages[0].extract_text()
    bare = figure(maps, bare=True)
    assert (len(bare.axes), texts_in(bare.encoded("svg").decode())) == (6, [])


def test_a_bare_panel_is_the_picture_alone(eye, flat):
    drawn = figure(explain(eye, flat, "grad"), bare=True, photographs=False, layers=[])
    pixels = np.asarray(Image.open(io.BytesIO(drawn.encoded("png"))).convert("RGB"))
    assert np.abs(pixels - eye.crop(len(pixels)).astype(float)).mean() < 0.5


def test_the_command_writes_a_figure_and_prints_its_paragraph(command, eye, flat, tmp_path):
    run = ("figure", RETINA, "--model", flat, "--method=smoothgrad", "--set=smoothgrad.samples=3")
    status, paragraph, _ = command(*run, "--threshold=0.6", "--out", tmp_path / "a.png")
    maps = explain(eye, flat, "smoothgrad", {"smoothgrad.samples": 3})
    assert (status, paragraph.strip()) == (0, methods_paragraph(maps, threshold=0.6))
    for fact in (
        "samples 3",
        "60%",
        "classes: normal, glaucoma",
        fundus_core.__version__,
        maps.model.digest[:12],
    ):
        assert fact in paragraph
    assert not is_marked((tmp_path / "a.png").read_bytes())
    assert command(*run, "--out", tmp_path / "a.jpg")[0] == 2


def test_the_version_is_the_same_everywhere(command):
    assert command("--version")[:2] == (0, f"fundus-saliency {fundus_core.__version__}\n")
    assert f"\nversion: {fundus_core.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_a_map_can_be_drawn_with_its_sign(eye):
    values = np.zeros((8, 8))
    values[1, 1], values[6, 6] = 1, -1
    explanation = own_map(eye, values, framing="disc")
    tint = heat_layer(Result.of(explanation, Display(signed=True))).picture
    assert [f"#{bytes(tint[n, n, :3]).hex()}" for n in (42, 182)] == [colours.FOR, colours.AGAINST]
    assert (tint[42, 42, 3], tint[112, 112, 3]) == (255, 0)


def test_our_own_map_scores_the_same_when_it_comes_from_elsewhere(eye):
    ours = explain(eye, "resnet50-1", "grad")
    theirs = own_map(eye, ours.map[None], framing="disc", name="grad")
    assert theirs.scores() == ours.scores()
    assert agreement([ours, theirs])["rho"].tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize(
    "values", [np.ones((9, 9, 3)), np.full((9, 9), np.nan), np.ones((9, 12)), np.full((9, 9), "a")]
)
def test_an_ambiguous_map_is_refused(eye, values):
    with pytest.raises(FundusError, match="map"):
        own_map(eye, values, framing="disc")


def test_folders_of_maps_are_scored_and_compared(command, eye, tmp_path):
    photos = [write(tmp_path / f"photos/{name}.jpg", RETINA.read_bytes()) for name in "ab"]
    (x, y), values = eye.outlines.center.astype(int), np.zeros(eye.photograph.pixels.shape[:2])
    values[y - 20 : y + 20, x + 30 : x + 70] = 1
    for file in ("one/a", "one/b", "two/a"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        np.save(tmp_path / f"{file}.npy", values)
    folders = ("--from", tmp_path / "one", "--from", tmp_path / "two")
    status, output, _ = command(
        "maps", *photos, *folders, "--framing=whole", "--out", tmp_path / "out", "--json"
    )
    *scored, missing = json_lines(output)
    assert [(row["sectors"]["T"], row["p_glaucoma"]) for row in scored] == [(1, None)] * 3
    assert (status, "b.npy" in missing["error"]) == (1, True)
    table = pd.read_csv(tmp_path / "out/agreement.csv")
    assert (table["rho"][0], table["eyes"][0]) == (pytest.approx(1), 1)
