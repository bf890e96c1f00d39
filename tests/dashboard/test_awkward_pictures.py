"""Two eyes in one picture, and a turned one, on the page."""

import numpy as np
import pytest
import spoiled
from driving import FUNDUS_APP, serving
from playwright.sync_api import expect
from support import write


@pytest.mark.long
def test_each_of_two_eyes_is_offered_and_a_turned_picture_is_turned_back(visit, tmp_path, retina):
    write(tmp_path / "data/a.bmp", spoiled.side_by_side(retina[:, ::-1], retina))
    write(tmp_path / "data/b.bmp", np.ascontiguousarray(np.rot90(retina)))
    with serving([*FUNDUS_APP, "--data", tmp_path / "data"]) as server:
        explore = visit(server)
        explore.says("This picture shows 2 eyes")
        explore.shows("Right eye")
        explore.press("Eye 2")
        explore.shows("Left eye")
        explore.page.reload()
        explore.shows("Left eye")

        explore.tiles.nth(1).click()
        explore.says("seems to be on its side")
        explore.shows("Side unknown")
        explore.press("Turn")
        explore.press("Turn right")
        explore.shows("Photograph 2", "Left eye")
        expect(explore.page.get_by_text("seems to be")).to_have_count(0)
