"""Naming the place of a signed map's evidence."""

import numpy as np
import pytest
from support import DISC, MIDDLE, SIZE, at_clock, blob, wobbly_disc

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES, SECTORS, directions
from fundus_core.metrics.locating import half_of, locate, name_rim

SCHEME = SCHEMES[DEFAULT_SCHEME]


def spot(center, logits=1.0):
    return logits * (each := blob(center, 14)) / each.sum()


@pytest.mark.parametrize("side", ["OD", "OS"])
@pytest.mark.parametrize("scheme", SCHEMES.values())
def test_a_spot_on_the_rim_is_named_though_the_rest_speaks_against_glaucoma(side, scheme):
    for sector, span in scheme.spans.items():
        center = MIDDLE + 66 * directions(np.array([np.mean(span)]), side)[0]
        location = locate(spot(center) + spot(MIDDLE, -4), DISC, side, scheme)
        assert (location.leader, location.half) == (sector, half_of(sector))


@pytest.mark.parametrize(
    ("strengths", "extent", "direction"),
    [
        ((1, -1, -1, 0, 3, 3.1), "half", "inferior"),
        ((3, 5, 4, 1, 2, 2), "half", "superior"),
        ((2, 1.9, 0, -1, 0, 1.5), "half", "temporal"),
        ((3, 3, 3, 2, 3, 3.5), "all round", None),
        ((0, 3, 2, 0, 2, 3), "poles", None),
    ],
)
def test_wider_evidence_gets_a_wider_name(strengths, extent, direction):
    assert name_rim(dict(zip(SECTORS, strengths, strict=True)))[::2] == (extent, direction)


def test_evidence_off_the_rim_is_said_to_be_there():
    def place(signed_map):
        location = locate(signed_map, DISC, "OS", SCHEME)
        return location.extent, location.direction, location.sectors

    assert place(spot(at_clock(5.2, 108))) == ("outside", "TI", ())
    assert place(spot(MIDDLE)) == ("cup", None, ())
    assert place(spot(at_clock(5.2, 66), -3)) == ("none", None, ())
    assert place(np.zeros((SIZE, SIZE))) == ("none", None, ())


def test_regions_sum_to_the_map_and_a_mirrored_eye_gets_the_same_name():
    rng = np.random.default_rng(0)
    for _ in range(25):
        signed_map = sum(spot(rng.uniform(20, 200, 2), rng.normal(0.3, 1)) for _ in range(6))
        location = locate(signed_map, disc := wobbly_disc(rng), "OD", SCHEME)
        mirrored = locate(signed_map[:, ::-1], disc * [-1, 1] + [SIZE - 1, 0], "OS", SCHEME)
        assert sum(location.logits.values()) == pytest.approx(signed_map.sum())
        assert (mirrored.extent, mirrored.sectors) == (location.extent, location.sectors)


def test_what_is_named_always_holds_evidence_for_glaucoma_near_the_peak():
    for values in np.random.default_rng(0).normal(0.5, 2, (2000, 6)):
        strength = dict(zip(SECTORS, values, strict=True))
        if named := name_rim(strength):
            assert max(strength[sector] for sector in named[1]) >= 0.8 * values.max() > 0
        else:
            assert values.max() < 0.5


@pytest.mark.parametrize(
    ("hour", "side", "quadrant"), [(12, "OD", "S"), (6, "OS", "I"), (9, "OD", "T"), (9, "OS", "N")]
)
def test_the_quadrants_share_out_the_rims_evidence(hour, side, quadrant):
    shares = locate(spot(at_clock(hour, 66)), DISC, side, SCHEME).quadrants
    assert (shares[quadrant] > 0.95, sum(shares.values())) == (True, pytest.approx(1))
    assert locate(-spot(MIDDLE), DISC, side, SCHEME).quadrants == {}
