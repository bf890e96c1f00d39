"""The Analysis page, on made-up studies."""

import pytest
from driving import FUNDUS_APP, serving
from made_up import made_up_study
from playwright.sync_api import expect
from support import RETINA, write

from fundus_core.models.catalogue import select_model
from fundus_core.study.outdated import outdated_warning
from fundus_core.study.reading import read_scores
from fundus_core.text import findings


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("analysis")
    write(home / "data/a.jpg", b"")
    made_up_study(home / "one", eyes=1, first=write(home / "data/b.jpg", RETINA.read_bytes()))
    return home


@pytest.fixture(scope="module")
def study(home):
    return made_up_study(home / "study", eyes=24)


@pytest.fixture(scope="module")
def server(home, study):
    with serving([*FUNDUS_APP, "--data", home / "data", "--study", study.folder]) as running:
        yield running


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path().read_text("utf-8-sig")


def test_figures_follow_the_filters_and_download(visit, server, study):
    analysis, scores = visit(server, "Analysis"), read_scores(study)
    page = analysis.page
    analysis.says(findings.of_methods(scores).sentence)
    assert downloaded(page, page.locator(".modebar-btn").first).startswith("<svg")
    assert downloaded(page, page.get_by_text("Table as CSV")).startswith(
        "row,column,value,low,high"
    )
    analysis.press("Wrong")
    analysis.says(findings.of_methods(scores.where_predicted(right=False)).basis)
    analysis.press("All models")
    analysis.says("Model against model")
    analysis.press("Sanity checks")
    analysis.says("Guided Backpropagation (in 2 of 2)")
    page.get_by_role("tab", name="Sectors").click()
    analysis.says("Top sector on the thinnest rim")
    analysis.press("Thresholds")
    analysis.says("At 90%")
    analysis.press("Glaucoma")  # no glaucoma eye is called wrongly
    analysis.says("Too few eyes")
    analysis.press("Agreement")
    analysis.says("No eye has all the maps")


def test_a_cell_leads_to_its_eyes_and_on_to_explore(visit, server, home):
    analysis = visit(server, "Analysis")
    page, path = analysis.page, analysis.page.get_by_role("textbox", name="Open a study")
    for folder, text in {"data": "holds no study", "one": "Too few eyes"}.items():
        path.fill(str(home / folder))
        path.press("Enter")
        analysis.says(text)
    page.locator(".scatterlayer .point").nth(3).click(force=True, delay=200)
    analysis.says("The eyes behind Gradient · Grad-CAM")
    page.get_by_test_id("stDataFrame").click(position={"x": 15, "y": 50}, delay=100)
    analysis.press("Open in Explore")
    analysis.shows("Photograph 2", "Gradient · ")


def test_one_click_trades_methods_for_eyes(visit, server, home, command):
    uneven = made_up_study(home / "uneven", eyes=24, last_method_on=10)
    assert "24 eyes, add: --method gradcam --method guided" in command("findings", uneven.folder)[2]
    analysis = visit(server, "Analysis")
    (path := analysis.page.get_by_role("textbox", name="Open a study")).fill(str(uneven.folder))
    path.press("Enter")
    analysis.says("10 eyes; 0 of 120 maps")
    analysis.press("2 methods")
    analysis.says("24 eyes; 0 of 192 maps")
    analysis.press("3 methods")
    analysis.press("Thresholds")
    analysis.says("10 eyes; 0 of 40 maps")
    analysis.press("Normal")  # too few of these have all three
    analysis.says("2 methods on 12 eyes")
    analysis.says("12 eyes; 0 of 48 maps")


def test_a_study_of_other_weights_says_that_it_is_not_current(visit, server, home):
    study = made_up_study(home / "earlier", eyes=2)
    same = {"resnet50-1": select_model("resnet50-1").digest, "gone.keras": "unknown"}
    study.describe(study.about() | {"models": same})
    assert outdated_warning(study) is None
    study.describe(study.about() | {"models": same | {"vgg19-1-shuffled": "earlier"}})

    analysis = visit(server, "Analysis")
    analysis.says("This study has")
    expect(analysis.page.get_by_text("not current")).to_have_count(0)
    (path := analysis.page.get_by_role("textbox", name="Open a study")).fill(str(study.folder))
    path.press("Enter")
    analysis.says("an earlier version of 1 of its 3 models, so its verdicts are not current")
