"""The first screen: the reason that all twenty give, and the way from there to the paper's maps."""

import json
import zipfile

from driving import FUNDUS_APP, serving
from playwright.sync_api import expect


def test_the_first_screen_gives_the_reason_and_the_papers_methods_are_one_click_away(visit):
    with serving(FUNDUS_APP) as server:
        explore = visit(server, method=None, height=800)
        explore.shows("HiResCAM · All twenty", "Evidence for glaucoma")
        expect(explore.summary).to_contain_text("points to the inferior temporal rim")
        expect(explore.summary).to_contain_text("Restoring that rim lowers the score")
        expect(explore.page.get_by_text("Cup-to-disc", exact=True)).to_be_in_viewport()
        explore.says("No check raises doubt about this map.")
        with zipfile.ZipFile(explore.download("Raw map and scores")) as archive:
            assert (
                json.loads(archive.read("scores.jsonl"))["summary"] == explore.summary.inner_text()
            )

        explore.pick("Method", "Grad-CAM (")
        explore.shows("Grad-CAM · ResNet50, fold 1")
        explore.page.go_back()
        explore.shows("HiResCAM · All twenty")
        explore.tiles.last.click()
        expect(explore.summary).to_contain_text("No place gives clear evidence for glaucoma")

        compare = visit(server, "Compare?compared=Every+model", method=None)
        compare.has_maps(21)
        expect(compare.page.locator(".grid [data-state] figcaption").last).to_have_text(
            "All twenty"
        )
