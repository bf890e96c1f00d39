"""The whole product, used as a specialist and as a researcher would."""

import csv
import json
import zipfile

import pypdf
import pytest
from driving import FUNDUS_APP, serving
from PIL import Image
from playwright.sync_api import expect
from support import OWN_METHOD, RETINA, copied, write

from fundus_core import explain, shapley


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.long
def test_a_specialist_with_a_folder_of_photographs(visit, tmp_path, retina):
    files = [
        write(tmp_path / "clinic/=SECRET.jpg", RETINA.read_bytes()),
        write(tmp_path / "clinic/b.bmp", retina[:, ::-1]),
        write(tmp_path / "clinic/c.jpg", "notes"),
    ]
    with serving(FUNDUS_APP, FUNDUS_CACHE=tmp_path / "cache") as server:
        explore = visit(server)
        folder = explore.page.get_by_role("textbox", name="Open a folder")
        folder.fill(str(tmp_path / "clinic"))
        folder.press("Enter")
        expect(explore.tiles).to_have_count(3)
        for tile in (1, 2, 0, 2, 1):
            explore.tiles.nth(tile).click()
        explore.shows("Photograph 2", "Right eye")
        explore.page.reload()  # while the votes are being taken
        explore.shows("Photograph 2")

        report = pypdf.PdfReader(explore.download("Report (PDF)"))
        printed = " ".join(report.pages[0].extract_text().split())
        expect(explore.page.locator(".st-key-reliability")).to_contain_text(
            "The study did not check this method"
        )
        for line in explore.page.locator(".st-key-reliability [data-testid=stText]").all():
            assert line.inner_text() in printed
        assert Image.open(explore.download("Figure (PNG)")).width > 2400

        # A second tab shares the uploads, and keeps its own place.
        second = visit(server, "Compare?compared=Every+model&eye=sample", beside=explore)
        explore.upload(*files)
        explore.shows("Upload 1")
        first, mirrored, broken = rows_of(explore.download("Table as CSV"))
        assert (first["file"], first["eye"], mirrored["eye"]) == ("'=SECRET.jpg", "OS", "OD")
        assert "not a JPEG" in broken["error"]
        expect(explore.page.get_by_role("button", name="Add files")).to_be_visible()
        explore.says("The study did not check this method")
        explore.page.locator(".st-key-batch tbody tr").nth(1).click()
        explore.shows("Upload 2")

        second.has_maps(20)
        second.says("Mean ± standard deviation of the")
        with zipfile.ZipFile(second.download("Raw maps and scores")) as archive:
            rows = list(map(json.loads, archive.read("scores.jsonl").splitlines()))
        for row in rows:
            assert row["p_glaucoma"] == pytest.approx(float(first[row["model"]]), abs=1e-3)
        second.press("Sanity checks")
        second.has_maps(9)
        expect(second.summary).to_contain_text("an untrained network's")


@pytest.mark.long
def test_a_researcher_with_a_model_and_a_method_of_their_own(visit, tmp_path, flat, eye):
    (tmp_path / "models").mkdir()
    copied(flat, tmp_path / "models/mine.keras")
    own = {
        "FUNDUS_MODELS": tmp_path / "models",
        "FUNDUS_METHODS": write(tmp_path / "mine.py", OWN_METHOD),
        "FUNDUS_CACHE": tmp_path / "cache",
    }
    with serving(FUNDUS_APP, **own) as server:
        explore = visit(server, "Compare?model=mine.keras&eye=sample")
        expect(explore.page.locator(".grid")).to_be_visible()
        explore.page.reload()
        explore.has_maps(10)
        explore.says("Agreement on this eye")
        expect(explore.page.locator(".st-key-rhos td")).to_have_count(100)
        explore.page.get_by_role("button", name="Zoom in").click()
        for picture in explore.page.locator(".grid svg").all():
            expect(picture).to_have_attribute("viewBox", "41.5 41.5 140 140")
        assert Image.open(explore.download("Figure (PNG)")).width > 3000

        for tab in ("Sanity checks", "Causal tests", "Every method", "Causal tests"):
            explore.press(tab)
        explore.says("random orders in both tests")
        values = {
            x: float(y)
            for x, y in rows_of(explore.download("Table as CSV"))[0].items()
            if x.isupper()
        }
        assert values == pytest.approx(shapley(eye, flat), abs=1e-4)
        expect(explore.page.locator(".st-key-deletion .scatterlayer .trace")).not_to_have_count(0)

        explore.pick("Method", "Gradient x Input")
        explore.press("Sanity checks")
        explore.says("Gradient x Input of the trained model")
        explore.has_maps(7)
        explore.says("This model has no control trained on shuffled labels")

        explore.go_to("Explore")
        explore.shows("Gradient x Input · mine.keras")
        explore.pick("Method", "Gradient (")
        explore.shows_scores(explain(eye, flat, "grad").scores())
        explore.go_to("Analysis")
        explore.press("Agreement")
        explore.says("Method against method")
