"""The search for the smallest edit, with models whose rule is known."""

from dataclasses import replace

import numpy as np
import pytest
from support import DISC, MIDDLE, SIZE

from fundus_core import Eye
from fundus_core.anatomy.outlines import Outlines, circle
from fundus_core.anatomy.sectors import SECTORS
from fundus_core.anatomy.side import decide_side
from fundus_core.photos.photograph import Photograph
from fundus_core.tasks.rim_analysis import RimSearch
from fundus_core.text import whatif as words

EYE = Eye(
    Photograph(np.full((SIZE, SIZE, 3), 120, np.uint8)),
    Outlines(DISC, circle(MIDDLE, 42), "user"),
    decide_side(user="OD"),
)


def searched(rule, eye=EYE):
    def score(edited):
        yield
        return rule(edited)

    search = RimSearch(eye, "90-40-110", score)
    list(search.run())
    return search.found, search.trials


@pytest.mark.parametrize(("sector", "limit"), [("TI", 0.14), ("NS", 0.1), ("TS", 0.31)])
def test_a_model_that_reads_one_sector_is_found_out(sector, limit):
    """The unedited rim is 0.25 wide, so a limit above that has to be met by restoring."""
    found, trials = searched(lambda eye: 0.5 + 2 * (limit - eye.rim().sectors[sector]))
    assert max(found.sectors, key=lambda name: found.sectors[name].worth) == sector
    ((place, share),) = found.smallest.thin.items()
    assert (place, share > 0) == (sector, limit < 0.25)
    one_step_less = trials[(sector,), round(100 * share) - 5 * np.sign(share)]
    assert (found.smallest.p_glaucoma - 0.5) * (one_step_less.p_glaucoma - 0.5) < 0
    assert len(trials) < 40


def test_a_model_that_reads_the_whole_rim_needs_an_edit_all_round():
    found, _ = searched(lambda eye: 0.5 + 2 * (0.18 - max(eye.rim().sectors.values())))
    assert found.smallest.thin == {"all": 0.3}
    assert found.smallest.area == pytest.approx(0.65**2 - 0.5**2, abs=0.005)
    ratios = [round(trial.vcdr, 2) for trial in found.curve]
    assert ratios == [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    assert "thinning the rim all round by 30%. It changes 17%" in words.smallest_sentence(found)


def test_a_model_that_ignores_the_rim_has_no_smallest_edit():
    found, _ = searched(lambda _: 0.9)
    assert (found.smallest, list(found.sectors)) == (None, list(SECTORS))
    assert words.smallest_sentence(found).startswith("No edit that was tried")
    assert words.worth_sentence(found).startswith("No sector's rim")


def test_without_a_side_only_even_edits_are_tried_and_a_peak_is_reported():
    unsided = replace(EYE, laterality=decide_side())
    found, _ = searched(lambda eye: 0.95 - 5 * abs(eye.vcdr - 0.7) ** 1.2, unsided)
    assert (found.sectors, list(found.smallest.thin)) == ({}, ["all"])
    assert "It peaks at 0.95, at a ratio of 0.70" in words.curve_sentence(found)
