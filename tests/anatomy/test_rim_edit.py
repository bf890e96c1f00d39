"""The edit of the rim, on drawn discs whose vessels and cups are known exactly."""

import cv2
import numpy as np
import pytest
from support import DISC, MIDDLE, SIZE, wobbly_disc

from fundus_core.anatomy.measures import measure_rim, vertical_cdr
from fundus_core.anatomy.outlines import Outlines, area, centroid, circle, fill
from fundus_core.anatomy.rim_edit import PLACES, edit_rim, edited_outlines, ray_shares
from fundus_core.anatomy.sectors import SCHEMES, SECTORS

SCHEME = SCHEMES["90-40-110"]
ROUND = Outlines(DISC, circle(MIDDLE, 34), "user")
RETINA, RIM, CUP = (150, 70, 40), (210, 120, 80), (240, 200, 140)


def drawn(outlines, vessel_at=None):
    pixels = np.full((SIZE, SIZE, 3), RETINA, np.float32)
    pixels[fill(outlines.disc, SIZE)], pixels[fill(outlines.cup, SIZE)] = RIM, CUP
    pixels = cv2.GaussianBlur(pixels, (0, 0), 2)
    if vessel_at:
        pixels[:, vessel_at - 4 : vessel_at + 4] *= [0.8, 0.4, 0.5]
    return pixels.astype(np.uint8)


def shares_of(thin, outlines=ROUND, side="OS"):
    return ray_shares(outlines, side, SCHEME, thin)


def random_case(seed):
    rng = np.random.default_rng(seed)
    disc = wobbly_disc(rng)
    cup = centroid(disc) + rng.uniform(0.05, 0.85) * (disc - centroid(disc)) + rng.uniform(-5, 5, 2)
    thin = {str(place): rng.uniform(-1, 1) for place in rng.choice(PLACES, 3)}
    return Outlines(disc, cup, "user"), thin, rng


@pytest.mark.parametrize("seed", range(12))
def test_only_the_disc_changes_even_where_the_picture_cuts_it_off(seed):
    outlines, thin, rng = random_case(seed)
    cut = 60 * (seed % 2)
    noise = rng.integers(0, 12, (SIZE, SIZE, 3), np.uint8)
    pixels, outside = (drawn(outlines, 100) + noise)[:, cut:], ~fill(outlines.disc, SIZE)[:, cut:]
    outlines, given = outlines.moved(lambda line: line - [cut, 0]), pixels.copy()
    for sham in (False, True):
        edited = edit_rim(pixels, outlines, shares_of(thin, outlines), sham=sham)
        assert (edited[outside] == given[outside]).all()
        assert (edited != given).any()
    assert (pixels == given).all()


@pytest.mark.parametrize("seed", range(30))
def test_the_cup_stays_in_the_disc_and_grows_with_the_share(seed):
    outlines, thin, rng = random_case(seed)
    place, areas = str(rng.choice(PLACES)), []
    for each in (thin, *({place: share} for share in (-1, -0.4, 0, 0.4, 1))):
        cup = edited_outlines(outlines, shares_of(each, outlines)).cup
        disc = outlines.disc.astype(np.float32)
        assert min(cv2.pointPolygonTest(disc, tuple(point), True) for point in cup) > -0.1
        areas.append(area(cup))
    assert (np.diff(areas[1:]) > 0).all()
    assert areas[3] == pytest.approx(area(outlines.cup), rel=0.01)


@pytest.mark.parametrize(("share", "radius"), [(0.5, 59), (0.2, 44), (-0.5, 17)])
def test_the_pale_cup_ends_where_the_share_puts_it(share, radius):
    shares = shares_of({"all": share})
    assert vertical_cdr(edited_outlines(ROUND, shares)) == pytest.approx(radius / 84, abs=0.003)
    is_pale = edit_rim(drawn(ROUND), ROUND, shares)[..., 1] > (RIM[1] + CUP[1]) / 2
    assert np.sqrt(is_pale.sum() / np.pi) == pytest.approx(radius, abs=2)


@pytest.mark.parametrize("side", ["OD", "OS"])
@pytest.mark.parametrize("sector", SECTORS)
def test_a_notch_lands_in_its_sector(sector, side):
    notched = edited_outlines(ROUND, shares_of({sector: 0.8}, side=side))
    before, rim = (measure_rim(each, side, SCHEME) for each in (ROUND, notched))
    assert rim.thinnest == sector
    assert rim.sectors[sector] / before.sectors[sector] == pytest.approx(0.2, abs=0.1)
    opposite = SECTORS[(SECTORS.index(sector) + 3) % 6]
    assert rim.sectors[opposite] == pytest.approx(before.sectors[opposite], abs=0.003)


@pytest.mark.parametrize("share", [0.6, -0.4])
@pytest.mark.parametrize("column", [95, 130, 160])
def test_a_vessel_keeps_its_calibre(share, column):
    row = edit_rim(drawn(ROUND, column), ROUND, shares_of({"all": share}))[111, 32:192]
    assert 7 <= (row[:, 1] < 105).sum() <= 9  # it was 8 wide


@pytest.mark.parametrize(
    "thin", [{"all": 0.6}, {"TI": 0.9}, {"all": -0.5}, {"TS": -0.5, "NS": 0.7}]
)
@pytest.mark.parametrize("sham", [False, True])
def test_no_edit_leaves_a_step_sharper_than_the_discs_own_edges(thin, sham):
    def steepest(picture):
        return max(np.abs(np.diff(picture.astype(int), axis=axis)).max() for axis in (0, 1))

    edited = edit_rim(drawn(ROUND), ROUND, shares_of(thin), sham=sham)
    assert steepest(edited) <= 1.5 * steepest(drawn(ROUND))


def test_the_sham_moves_a_vessel_but_not_the_cups_edge():
    shares = shares_of({"all": 0.5})
    plain, crossed = drawn(ROUND), drawn(ROUND, 130)
    is_pale = edit_rim(plain, ROUND, shares, sham=True)[..., 1] > (RIM[1] + CUP[1]) / 2
    assert (fill(circle(MIDDLE, 33), SIZE) <= is_pale).all()
    assert (is_pale <= fill(circle(MIDDLE, 35), SIZE)).all()
    assert np.abs(edit_rim(crossed, ROUND, shares, sham=True) - crossed.astype(int)).max() > 50
