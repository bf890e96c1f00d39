"""A researcher describes a model of whole photographs on the page, and makes a figure of it."""

import json
import re

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from small_models import in_a_row

from fundus_core import explain
from fundus_core.runtime import keras

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore")]


def test_from_an_undescribed_file_to_a_figure(visit, tmp_path, eye):
    keras.utils.set_random_seed(0)
    layers, file = keras.layers, tmp_path / "mine.keras"
    parts = [
        layers.Conv2D(4, 8, 8, activation="swish"),
        layers.Flatten(),
        layers.Dense(1, "sigmoid"),
    ]
    in_a_row(parts, (128, 192, 3)).save(file)
    with serving([*FUNDUS_APP, "--model", file]) as server:
        tab = visit(server, "?eye=sample&method=grad")
        tab.says("The model mine.keras is left out")
        tab.press("See what it needs")
        tab.page.get_by_role("textbox", name="Its classes").fill("glaucoma, normal")
        tab.page.keyboard.press("Enter")
        tab.says("Still to state: framing, preprocessing.")
        tab.press("The whole photograph")
        tab.says("128 pixels high and 192 wide")
        tab.pick("Preprocessing", "tf")
        tab.says("on the healthy sample")
        tab.press("Save")
        tab.press("Explain it")
        assert json.loads(file.with_suffix(".json").read_text())["framing"] == "whole"
        tab.shows("Gradient · mine.keras", "Zoom to the disc")
        tab.shows_scores(explain(eye, file, "grad").scores())

        # The picker's labels differ for a shipped model, which must not cost the method.
        tab.pick("Model", "ResNet50, fold 1")
        tab.shows("Gradient · ResNet50")
        tab.pick("Model", "mine.keras")
        tab.shows("Gradient · mine.keras")

        tab.go_to("Compare")
        tab.has_maps(8)
        tab.says("Guided Backpropagation does not apply")
        tab.press("Causal tests")
        tab.says("Exact Shapley values")
        tab.press("Figure for a paper")
        expect(tab.page.locator("code")).to_contain_text("classes: glaucoma, normal")
        words = re.findall(r">([^<>]+)</text>", tab.download("SVG").read_text())
        assert {"Gradient", "Grad-CAM"} <= {*words}
        stranger = visit(server, "Models?view=Describe+your+model", secret=None)
        stranger.says("start the dashboard on your computer")
