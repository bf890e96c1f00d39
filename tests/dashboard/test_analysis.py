"""The Analysis page, on made-up studies."""

import csv
import json
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from driving import FUNDUS_APP, serving
from made_up import made_up_known_answers, made_up_study
from playwright.sync_api import expect
from support import RETINA, write

from fundus_core.models.catalogue import select_model
from fundus_core.study.outdated import outdated_warning
from fundus_core.study.ranking import read_ranking
from fundus_core.study.reading import read_scores
from fundus_core.text import findings
from fundus_core.text.ranking import TITLE, headline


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


def open_study(analysis, folder):
    box = analysis.page.get_by_role("textbox", name="Open a study")
    box.fill(str(folder))
    box.press("Enter")


def saved_rows(analysis, label="Table as CSV"):
    return list(csv.DictReader(analysis.download(label).read_text("utf-8-sig").splitlines()))


def saved_chart(analysis):
    """Open the saved SVG, check that it is dark on white with no text cut off, and give its words."""
    svg = analysis.download("Chart as SVG").read_text("utf-8")
    page = analysis.context.new_page()
    page.set_content(svg)
    faults = page.evaluate(
        """() => {
            const box = document.querySelector("svg").getBoundingClientRect();
            const isCut = (x) => x.width && (
                x.left < box.left || x.right > box.right || x.top < box.top || x.bottom > box.bottom);
            return [...document.querySelectorAll("text")]
                .filter((x) => isCut(x.getBoundingClientRect())
                    || getComputedStyle(x).fill !== "rgb(20, 24, 31)")
                .map((x) => x.textContent);
        }"""
    )
    assert faults == []
    expect(page.locator("rect").first).to_have_css("fill", "rgb(255, 255, 255)")
    page.close()
    return " ".join(ElementTree.fromstring(svg).itertext())


def test_a_study_with_known_answers_opens_on_its_ranking(visit, server, home):
    analysis = visit(server, "Analysis")
    analysis.press(TITLE)
    analysis.says("add --known-answers")
    ranked = made_up_known_answers(made_up_study(home / "ranked", eyes=12), cases=12)
    analysis = visit(server, "Analysis")
    open_study(analysis, ranked.folder)
    analysis.says(headline(read_ranking(ranked)))
    expect(analysis.page.locator(".heatmap tbody th").last).to_contain_text("Thinnest rim")
    points = analysis.page.locator(".heatmap tbody td:nth-child(2)").all_inner_texts()
    saved = [row for row in saved_rows(analysis) if row["test"] == "overall"]
    assert [f"{100 * float(x['lead']):z.0f}" for x in saved] == [x.split()[0] for x in points[:4]]
    assert "does not rank Occlusion" in saved_chart(analysis)
    analysis.pick("Test", "Deletion and insertion")
    analysis.says("Random orders")


def test_figures_follow_the_filters(visit, server, study):
    analysis, scores = visit(server, "Analysis"), read_scores(study)
    page = analysis.page
    analysis.says(findings.of_methods(scores).sentence)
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


@pytest.mark.long
def test_every_saved_file_says_what_it_shows(visit, server, home, command):
    study = made_up_study(home / "outdated", eyes=20)
    study.describe(study.about() | {"models": {"vgg19-1": "earlier"}})
    query = "measure=smoothed&above=0.6&scheme=garway-heath&diagnosis=normal&architectures=vgg19"
    analysis = visit(server, f"Analysis?{query}", color_scheme="dark", width=820)
    open_study(analysis, study.folder)
    analysis.says("not current")
    analysis.pick("Architectures", "ResNet50")
    analysis.page.keyboard.press("Escape")
    analysis.says("10 eyes; 0 of 60 maps")
    analysis.is_at_rest()
    recorded = {
        "study": "outdated",
        "score": "smoothed",
        "threshold": "0.6",
        "scheme": "garway-heath",
        "filters": "methods: Grad-CAM, Gradient, Guided Backpropagation; architectures: ResNet50; "
        "diagnosis: normal",
        "warning": outdated_warning(study),
    }
    rows = saved_rows(analysis)
    assert list(rows[0])[:5] == ["row", "column", "value", "low", "high"]
    cells = analysis.page.locator(".heatmap td button")
    on_screen = cells.evaluate_all("cells => cells.map(cell => cell.firstChild.data)")
    assert on_screen == [f"{float(row['value']):z.2f}" for row in rows if row["value"]]
    assert [word for word in saved_chart(analysis).split() if word in on_screen][-6:] == on_screen
    cells.first.click()
    assert saved_rows(analysis, "Eyes as CSV")[0].items() >= recorded.items()

    for tab, title in {
        "Agreement": "Method against method",
        "Sanity checks": "Against an untrained network",
        "Thresholds": "Mean score of Grad-CAM",
    }.items():
        analysis.page.get_by_role("tab", name=tab).click()
        analysis.says("At 90%" if tab == "Thresholds" else title)
        analysis.is_at_rest()
        row = next(row for row in saved_rows(analysis) if row["threshold"] == "0.6")
        assert row.items() >= (recorded | {"figure": title}).items()
        words = saved_chart(analysis)
        named = ("Study: outdated", "Score: Smoothed", "60%", "Garway-Heath")
        for text in (title, *named, recorded["filters"], recorded["warning"]):
            assert text in words
    assert analysis.download("Chart as PNG").read_bytes().startswith(b"\x89PNG")
    printed = json.loads(command("findings", study.folder, "--json")[1].splitlines()[0])
    assert (printed["score"], printed["warning"]) == ("paper", recorded["warning"])


@pytest.mark.long
def test_each_action_is_one_step_back_and_the_address_restores_it(visit, server, home):
    analysis = visit(server, "Analysis")
    page, marked = analysis.page, analysis.page.locator(".heatmap [aria-current]")
    analysis.says("24 eyes; 0 of 288 maps")
    other = made_up_study(home / "by path", eyes=18)
    steps = [
        (lambda: open_study(analysis, other.folder), "18 eyes; 0 of 216 maps"),
        (lambda: analysis.pick("Model", "VGG19 2"), "18 eyes; 0 of 54 maps"),
        (lambda: analysis.press("Glaucoma"), "9 eyes; 0 of 27 maps"),
        (lambda: analysis.press("Sanity checks"), "Guided Backpropagation (in 2 of 2)"),
        (lambda: analysis.press("Each model"), "Guided Backpropagation (in 4 of 4)"),
        (lambda: page.locator(".heatmap td").last.click(), "The eyes behind ResNet50 2 · Guided"),
        (lambda: page.locator(".list tbody tr").nth(1).click(), "not in the open folder"),
    ]
    entries = page.evaluate("history.length")
    for act, text in steps:
        act()
        analysis.says(text)
        analysis.is_at_rest()
    assert page.evaluate("history.length") == entries + len(steps)

    page.reload()
    for view in (analysis, visit(server, analysis.address())):
        for _, text in steps[-3:]:
            view.says(text)
        view.says("on 9 eyes")
        expect(view.page.locator(".st-key-figure-shuffled [aria-current]")).to_have_count(1)
    stranger = visit(server, analysis.address(), secret=None)
    stranger.says("names a study that was opened by its path")
    assert "path" not in analysis.address()

    for (_, undone), (_, text) in zip(steps[::-1], steps[-2::-1], strict=False):
        page.go_back()
        expect(page.get_by_text(undone)).to_have_count(0)
        analysis.says(text)
    expect(marked).to_have_count(0)


def test_a_cell_leads_to_its_eyes_and_on_to_explore(visit, server, home):
    analysis = visit(server, "Analysis?above=0.6&scheme=90-45-90", width=820)
    page = analysis.page
    for folder, text in {"data": "holds no study", "one": "Too few eyes"}.items():
        open_study(analysis, home / folder)
        analysis.says(text)
    analysis.pick("Model", "ResNet50 2")
    analysis.says("0 of 3 maps")
    cell = page.locator(".heatmap td").nth(3)
    cell.click(position={"x": 3, "y": 3})
    analysis.says("The eyes behind Gradient · Grad-CAM")
    expect(cell).to_have_css("color", "rgb(20, 24, 31)")
    page.locator(".list tbody tr").click()
    analysis.press("Open in Explore")
    analysis.shows("Photograph 2", "Gradient · ResNet50, fold 2")
    carried = {"threshold": ["60"], "scheme": ["90-45-90"], "score": ["paper"]}
    assert parse_qs(page.url.partition("?")[2]).items() >= carried.items()
    expect(page.get_by_role("slider", name="Threshold")).to_have_value("60")
    page.go_back()
    analysis.says("Open in Explore")


@pytest.mark.long
def test_on_a_phone_a_heatmap_scrolls_beside_its_headings(visit, server):
    analysis = visit(server, "Analysis?figures=Sectors", width=390)
    heatmap = analysis.page.locator(".st-key-figure-mean_scores")
    expect(heatmap.get_by_text("Scroll sideways")).to_be_visible()
    heatmap.locator("td").last.click()
    analysis.says("The eyes behind Guided Backpropagation · Outside")
    expect(heatmap.locator("tbody th").last).to_be_in_viewport(ratio=1)
    assert heatmap.locator("td").evaluate_all(
        "x => x.every(td => td.scrollWidth <= td.clientWidth)"
    )
    analysis.pick("Show the eyes behind", "Gradient")
    analysis.says("The eyes behind Gradient · thinnest rim")


@pytest.mark.long
def test_one_click_trades_methods_for_eyes(visit, server, home, command):
    uneven = made_up_study(home / "uneven", eyes=24, last_method_on=10)
    assert "24 eyes, add: --method gradcam --method guided" in command("findings", uneven.folder)[2]
    analysis = visit(server, "Analysis")
    open_study(analysis, uneven.folder)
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
    open_study(analysis, study.folder)
    analysis.says("an earlier version of 1 of its 3 models, so its verdicts are not current")
