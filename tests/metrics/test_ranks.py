import numpy as np
import pytest
from scipy.stats import spearmanr
from support import DISC, SIZE, blob

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, region_map
from fundus_core.metrics.ranks import Ranks, agreement_table, rho
from fundus_core.metrics.sector_scores import SCORES, score_map

REGIONS = region_map(DISC, SIZE, "OS", SCHEMES[DEFAULT_SCHEME])


@pytest.mark.parametrize("seed", range(5))
def test_rho_is_scipys_on_the_scores_shown(seed):
    rng = np.random.default_rng(seed)
    maps = [sum(blob(rng.uniform(40, 180, 2), 20) for _ in range(9)) for _ in range(2)]
    for score in SCORES:
        shares = [getattr(score_map(x, REGIONS, threshold=0.5), score).regions for x in maps]
        observed, _ = rho(*(Ranks.of_map(x, REGIONS, score, 0.5) for x in maps))
        assert observed == pytest.approx(spearmanr(*([*x.values()] for x in shares))[0], abs=1e-6)


def test_noise_agrees_by_area_alone_and_an_empty_map_with_nothing():
    noise = np.random.default_rng(0).random((2, SIZE, SIZE))
    observed, area_only = rho(*(Ranks.of_map(x, REGIONS, "paper", 0.75) for x in noise))
    # Only the four equal wedges' order is left to chance. Turned corners overlap, which costs a little.
    assert (observed, area_only) == pytest.approx((23 / 28, 23 / 28), abs=0.08)
    per_area = (Ranks.of_map(x, REGIONS, "paper", 0.75, per_area=True) for x in noise)
    assert abs(rho(*per_area)[1]) < 0.2
    ranks = {"a": Ranks.of_map(noise[0], REGIONS, "paper", 0.75), "b": None}
    assert agreement_table(ranks)["value"].isna().all()
