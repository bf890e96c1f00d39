"""The Explore page on a data folder, in a real browser."""

import re
from pathlib import Path

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from saved_forms import dicom
from support import RETINA, write

from fundus_core import explain, predict, read_eye
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.result import Display, Result
from fundus_core.text.predictions import votes_sentence
from fundus_core.text.results import summary

QUICK = "?smoothgrad.samples=4&intgrad.steps=4&occlusion.squares=3&scorecam.masks=32"


@pytest.fixture(scope="module")
def home(tmp_path_factory, retina):
    home = tmp_path_factory.mktemp("home")
    write(home / "data/a SECRET.jpg", RETINA.read_bytes())
    write(home / "data/b_OS.bmp", retina[:, ::-1])
    for number in range(30):
        write(home / f"data/c{number}.png", b"")
    write(home / "data/labels.csv", "file,diagnosis\na SECRET.jpg,normal\nb_OS.bmp,glaucoma")
    return home


@pytest.fixture(scope="module")
def server(home):
    with serving([*FUNDUS_APP, "--data", home / "data"], FUNDUS_CACHE=home / "cache") as running:
        yield running


@pytest.mark.long
def test_the_page_shows_what_the_api_computes(visit, server, eye):
    explore, explanation = visit(server), explain(eye, method="gradcam")
    explore.shows(
        "Grad-CAM · ResNet50, fold 1", "Left eye (OS), judged by a model", "Outlines by a model"
    )
    explore.shows_scores(explanation.scores())
    expect(explore.summary).to_have_text(summary(Result.of(explanation, Display())))

    explore.pick("Sectors", "Garway-Heath 2000")
    explore.shows_scores(explanation.scores("garway-heath"))
    explore.page.get_by_role("slider", name="Threshold").press("ArrowLeft")
    explore.shows_scores(explanation.scores("garway-heath", 0.7))
    explore.press("right eye")
    explore.shows("Right eye (OD), as you chose")
    explore.pick("Model", "ResNet50, fold 2")
    expected = explain(eye.with_side("OD"), "resnet50-2", "gradcam").scores("garway-heath", 0.7)
    explore.shows_scores(expected)

    assert "SECRET" not in explore.page.url + explore.page.content()
    visit(server, explore.page.url.removeprefix(server.url)).shows_scores(expected)


@pytest.mark.long
def test_all_twenty_vote_and_the_gallery_finds_a_models_mistakes(visit, server, eye):
    explore = visit(server)
    explore.pick("Model", "Xception, fold 3")
    explore.shows("Grad-CAM · Xception, fold 3")
    votes = predict(eye)
    explore.says(votes_sentence(votes).replace("**", ""))
    drawn = explore.page.locator(".st-key-votes .js-plotly-plot")
    expect(drawn.locator(".point")).to_have_count(20)
    assert drawn.evaluate("plot => plot.data[0].x") == pytest.approx(
        [*votes.models.values()], abs=1e-3
    )
    explore.press("Only this model's mistakes")
    explore.says("It gets 1 of these 2 labelled eyes wrong.")
    expect(explore.tiles).to_have_text(["2 glaucoma"])


@pytest.mark.long
def test_the_models_page_shows_measurements_cards_and_a_check_of_ones_own(visit, server):
    explore = visit(server)
    explore.tiles.nth(1).click()
    explore.shows("Photograph 2")
    explore.page.get_by_role("link", name="Models").click()
    explore.says("On 146 eyes of RIM-ONE DL, 52 of them with glaucoma, the 20 models together")
    expect(explore.page.locator(".st-key-roc-saved .scatterlayer .trace")).to_have_count(25)
    with explore.page.expect_download() as download:
        explore.press("Table as CSV")
    assert download.value.path().read_text("utf-8-sig").count("RIM-ONE DL") == 26
    explore.press("Model cards")
    explore.pick("Model", "VGG19, fold 2")
    explore.says("imitate the ResNet50 base")
    explore.press("Controls")
    explore.says("A control is a model that should know nothing")
    explore.press("Check on my camera")
    explore.says("On 2 eyes, 1 of them with glaucoma")
    explore.says("too few eyes")
    explore.page.get_by_role("link", name="Explore").click()
    explore.shows("Photograph 2")


@pytest.mark.long
def test_every_method_runs_and_the_page_never_loads_tensorflow(visit, server):
    explore = visit(server, QUICK)
    for method in METHODS.values():
        explore.pick("Method", f"{method.title} (")
        explore.shows(f"{method.title} · ")
        explore.says(method.shows)
        line = "path.contour" if method.signed else "path.strongest"
        expect(explore.panes.locator(line).last).to_be_visible()
    (worker,) = server.process.children()
    loaded = [
        any("tensorflow" in m.path for m in p.memory_maps()) for p in (server.process, worker)
    ]
    assert loaded == [False, True]


@pytest.mark.long
def test_layers_switch_off_and_zoom_is_linked(visit, server):
    explore = visit(server)
    explore.shows()
    explore.page.get_by_role("button", name="Zoom in").click()
    parts = {
        "Map": ".heat",
        "Strongest": ".strongest",
        "Disc": ".disc",
        "Cup": ".cup",
        "Sectors": "text",
    }
    for layer, part in parts.items():
        expect(explore.panes.locator(part).first).to_be_attached()
        explore.page.locator(".st-key-show").get_by_text(layer, exact=True).click()
        expect(explore.panes.locator(part)).to_have_count(0)
    explore.press("Red-free")
    expect(explore.panes.locator("image[filter]")).to_have_count(2)
    for pane in explore.panes.locator("svg").all():
        expect(pane).to_have_attribute("viewBox", "41.5 41.5 140 140")


@pytest.mark.long
def test_a_slow_map_sharpens_yields_to_a_click_and_outlives_the_worker(visit, server):
    explore = visit(server, "?smoothgrad.samples=1024")
    explore.shows()
    explore.pick("Method", "VarGrad")
    explore.shows("Sharpening: VarGrad", states=["sharpening"])
    expect(explore.page.get_by_role("progressbar")).to_be_visible()
    explore.pick("Method", "Grad-CAM (")
    explore.shows("Grad-CAM · ")
    server.process.children()[0].kill()
    explore.pick("Model", "ResNet50, fold 5")
    explore.shows("Grad-CAM · ResNet50, fold 5")


@pytest.mark.long
def test_the_gallery_filters_and_a_contradicted_name_is_asked_about(visit, server):
    explore = visit(server)
    expect(explore.tiles).to_have_count(12)
    explore.tiles.nth(2).click()
    explore.says("The file is empty.")
    expect(explore.panes).to_have_count(0)
    explore.page.locator(".st-key-label").get_by_text("Glaucoma").click()
    expect(explore.tiles).to_have_text(["2 glaucoma"])
    explore.tiles.click()
    explore.shows("Photograph 2", "from the file's name")
    explore.says("The file's name says left eye, but the disc looks like a right eye's.")
    explore.press("right eye")
    explore.shows("Right eye (OD), as you chose")
    expect(explore.page.get_by_text("Which eye is this?")).to_have_count(0)


def test_uploads_are_private_and_a_bad_one_stops_nothing(visit, server, home, retina, tmp_path):
    def cached():
        return sorted((f, f.stat().st_size) for f in (home / "cache").rglob("*") if f.is_file())

    explore, before = visit(server, "?eye=none"), None
    explore.says("This photograph is not here.")
    while before != (before := cached()):  # until the worker has stopped looking ahead
        explore.page.wait_for_timeout(4000)
    explore.upload(
        write(tmp_path / "**SECRET** <b>.txt", "notes"),
        write(tmp_path / "SECRET.DCM", dicom(retina[100:1300].copy(), ImageLaterality="L")),
    )
    explore.shows("Upload", "from the DICOM file")
    explore.says("The file is not a JPEG")
    explore.says("How the models vote")
    assert cached() == before
    assert not any("SECRET" in url for url in [explore.page.url, *explore.requested])

    stranger = visit(server, explore.page.url.removeprefix(server.url))
    stranger.says("This photograph is not here.")
    explore.page.reload()
    explore.shows("Upload", "from the DICOM file")
    explore.press("Forget my uploads")
    explore.shows("Photograph 1")


def test_corrected_outlines_change_everything_and_can_be_saved(visit, server, eye, tmp_path):
    explore = visit(server)
    explore.shows()
    explore.press("Edit outlines")
    expect(explore.panes).to_have_class(["panes editor"])
    explore.drag(explore.page.locator(".handle.cup").nth(0), 0, 25)
    expect(explore.panes).to_contain_text("Outlines edited by you")

    def saved(name):
        explore.page.wait_for_timeout(1000)
        explore.is_at_rest()
        with explore.page.expect_download() as download:
            explore.press("Save")
        download.value.save_as(tmp_path / name)
        return read_eye(RETINA, outlines=tmp_path / name)

    reshaped = saved("reshaped.json")
    assert (eye.rim().widths - reshaped.rim().widths).max() > 0.05
    assert reshaped.frame(224) == eye.frame(224)

    explore.drag(explore.page.locator(".body"), 40, 0)
    moved = saved("moved.json")
    assert moved.frame(224).left > eye.frame(224).left + 10
    explore.shows_scores(explain(moved, method="gradcam").scores())

    explore.press("Undo edits")
    explore.shows_scores(explain(eye, method="gradcam").scores())
    explore.press("Load")
    explore.page.locator("[class*=st-key-load] input").set_input_files(tmp_path / "moved.json")
    explore.shows_scores(explain(moved, method="gradcam").scores())


@pytest.mark.parametrize(("width", "scheme"), [(820, "dark"), (1280, "light")])
@pytest.mark.long
def test_nothing_overflows_on_a_tablet_or_a_laptop(visit, server, width, scheme):
    explore = visit(server, width=width, color_scheme=scheme)
    explore.shows()
    main = explore.page.get_by_test_id("stMain")
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    assert explore.panes.locator("svg").first.bounding_box()["width"] > 200


@pytest.mark.long
def test_on_a_phone_the_pictures_are_stacked_and_a_finger_edits_the_outlines(visit, server):
    explore = visit(server, width=390, height=800, has_touch=True, is_mobile=True)
    explore.shows()
    page, pictures = explore.page, explore.panes.locator("figure svg")
    upper, lower = (picture.bounding_box() for picture in pictures.all())
    assert min(upper["width"], lower["width"]) > 350
    assert lower["y"] > upper["y"] + upper["height"]
    page.get_by_text("Edit outlines").tap()
    expect(explore.panes).to_have_class(["panes editor"])
    explore.is_at_rest()
    main, cup = page.get_by_test_id("stMain"), explore.panes.locator("path.cup")
    dot, by_model = page.locator(".handle.cup").first, cup.get_attribute("d")
    assert dot.bounding_box()["width"] >= 24

    def scrolls(target, right, down, beside=(0, 0)):
        target.evaluate("target => target.scrollIntoView({block: 'center'})")
        before = main.evaluate("main => main.scrollTop")
        explore.swipe(target, right, down, beside)
        return main.evaluate("main => main.scrollTop") != before

    assert not scrolls(dot, 0, 110)
    explore.says("The cup must stay inside the disc.")
    expect(cup).to_have_attribute("d", by_model)
    assert scrolls(pictures.first, 0, -80)
    assert scrolls(pictures.last, 0, -80, beside=(-160, 160))
    expect(cup).to_have_attribute("d", by_model)

    assert not scrolls(dot, 0, -18, beside=(0, -16))
    expect(explore.panes).to_contain_text("Outlines edited by you")
    disc = explore.panes.locator(".whole path.disc")
    before = disc.get_attribute("d")
    pictures.first.tap()
    expect(disc).not_to_have_attribute("d", before)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.long
def test_all_text_has_the_contrast_of_wcag_aa(visit, server, scheme):
    explore, faint = (
        visit(
            server,
            "?table=true&label=unlabelled&methods=gradcam&methods=grad",
            method=None,
            color_scheme=scheme,
        ),
        {},
    )
    explore.shows()
    pages = {
        "Explore": "How the models vote",
        "Analysis": "The shipped study has",
        "Models": "Test set",
    }
    for page, text in pages.items():
        explore.go_to(page)
        explore.says(text)
        explore.is_at_rest()
        faint[page] = explore.page.evaluate(
            Path(__file__).with_name("contrast.js").read_text("utf-8")
        )
    assert faint == {page: [] for page in pages}


def test_it_listens_on_loopback_only(server):
    sockets = [c for p in (server.process, *server.process.children()) for c in p.net_connections()]
    assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}


def test_behind_a_proxy_visitors_cannot_choose_folders_or_download(visit, server):
    owner = visit(server)
    owner.says("Get an open dataset")
    visitor = visit(server, extra_http_headers={"X-Forwarded-For": "127.0.0.2"})
    visitor.shows()
    expect(visitor.tiles).to_have_count(12)
    expect(
        visitor.page.get_by_text(re.compile("Open a folder|open dataset|File names"))
    ).to_have_count(0)
