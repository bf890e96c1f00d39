"""A user's edit keeps the cup inside the disc. What others drew is taken as it is."""

import numpy as np
import pytest

from fundus_core.anatomy.drawn import checked_outlines, corrected, load_outlines, save_outlines
from fundus_core.anatomy.outlines import Outlines, circle
from fundus_core.errors import UnreadableFile
from fundus_core.photos.photograph import Photograph

PHOTOGRAPH = Photograph(np.zeros((300, 300, 3), np.uint8))
CENTER, RIGHT = np.array([150.0, 150.0]), np.array([1, 0])
DISC = circle(CENTER, 80)


def cup(sticking_out):
    return circle(CENTER + (40 + sticking_out) * RIGHT, 40)


def edited(before, disc, after):
    return corrected(Outlines(DISC, before, "model"), disc, after, PHOTOGRAPH, keep_crop=True)


@pytest.mark.parametrize(
    ("before", "disc", "after"),
    [(cup(-20), DISC, cup(3)), (cup(-5), circle(CENTER, 70), cup(-5)), (cup(5), DISC, cup(6))],
    ids=["cup pulled out", "disc pushed in", "further out"],
)
def test_an_edit_that_takes_the_cup_outside_is_refused(before, disc, after):
    with pytest.raises(UnreadableFile, match="must stay inside the disc"):
        edited(before, disc, after)


def test_a_cup_may_reach_the_discs_edge():
    assert edited(cup(-20), DISC, cup(0)).cup == pytest.approx(cup(0))


def test_a_cup_that_sticks_out_already_is_read_loaded_and_moved_with_its_disc():
    drawn = checked_outlines(DISC, cup(5), PHOTOGRAPH, "corrected")
    loaded, _ = load_outlines(save_outlines(drawn, None, PHOTOGRAPH).encode(), PHOTOGRAPH)
    assert edited(loaded.cup, DISC + 7.3, cup(5) + 7.3).cup == pytest.approx(cup(5) + 7.3)
