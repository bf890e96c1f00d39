"""What if, and the simulated samples, in the browser."""

from urllib.parse import parse_qs

import pytest
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from support import copied

from fundus_core import analyse_rim, predict, simulate, whatif
from fundus_core.dashboard.shared.samples import SAMPLES
from fundus_core.photos.read import read_photograph
from fundus_core.text.whatif import outcome, smallest_sentence


def test_the_first_screen_is_an_eye_that_the_twenty_call_glaucoma(eye):
    first = simulate(eye, next(iter(SAMPLES.values())).thin)
    prediction = predict(first)
    assert (prediction.call, prediction.votes["glaucoma"]) == ("glaucoma", 20)
    assert first.rim().thinnest == "TI"


@pytest.mark.long
def test_an_edit_is_dragged_scored_kept_in_the_address_and_undone(visit, tmp_path, eye, flat):
    (tmp_path / "models").mkdir()
    model = copied(flat, tmp_path / "models/mine.keras")
    with serving(FUNDUS_APP, FUNDUS_MODELS=model.parent) as server:
        explore = visit(server, "?model=mine.keras&method=grad")
        explore.says("Simulated, not a real eye.")
        page, stamps = explore.page, explore.panes.locator(".stamp")
        explore.tiles.last.click()
        expect(page.get_by_text("Simulated, not a real eye.")).to_have_count(0)
        explore.shows("Sample")
        expect(stamps).to_have_count(0)

        page.get_by_text("What if?").click()
        explore.says("Move a slider")
        explore.drag(page.locator("circle[data-place=TI]"), 10, 25)
        page.wait_for_url(lambda address: "thin.TI=" in address)
        percent = int(parse_qs(explore.address())["thin.TI"][0])
        assert 30 <= percent <= 90
        expect(page.get_by_role("slider", name="Inferior temporal")).to_have_value(str(percent))
        page.get_by_role("slider", name="All round").press("ArrowRight")
        said = outcome(whatif(eye, {"all": 0.05, "TI": percent / 100}, model))
        explore.says(said)
        explore.shows("Sample · simulated")
        expect(stamps).to_have_count(2)
        assert read_photograph(explore.download("Pictures (PNG)")).is_simulated

        page.reload()
        explore.says(said)
        explore.shows("Sample · simulated")  # until then the page shifts under the pointer
        explore.is_at_rest()
        explore.press("What is this eye's rim worth to the score?")
        explore.says(smallest_sentence(analyse_rim(eye, model)))
        page.get_by_role("button", name="Undo").click()
        expect(stamps).to_have_count(0)
        page.go_back()
        explore.says(said)

        explore.tiles.first.click()
        explore.shows("Inferior notch · simulated")
        assert "thin." not in explore.address()
