import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from fundus_core.metrics.readers import agreement, pointing
from fundus_core.text.readers import pointing_sentence


@pytest.mark.parametrize("seed", range(5))
def test_kappa_is_cohens_on_the_shared_eyes(seed):
    one, other = np.random.default_rng(seed).choice(["normal", "suspect", "glaucoma"], (2, 30))
    found = agreement(dict(enumerate(one)), dict(enumerate(other[:20])))
    assert (found.same, found.eyes) == (sum(one[:20] == other[:20]), 20)
    assert found.kappa == pytest.approx(cohen_kappa_score(one[:20], other[:20]))


def test_a_method_that_always_points_to_the_usual_sector_is_at_chance():
    marks = [["TI"]] * 14 + [["TS"]] * 6
    always, following = pointing([("TI", x) for x in marks]), pointing([(x[0], x) for x in marks])
    assert (always.hits, always.chance) == (14, pytest.approx(0.7))
    assert pointing_sentence({"A": always}, True).startswith("No method is clearly above chance")
    assert pointing_sentence({"A": always, "B": following}, True).startswith("B did best")
