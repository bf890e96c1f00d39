import numpy as np
import pytest
from support import DISC, MIDDLE, SIZE, at_clock, blob, wobbly_disc

from fundus_core.anatomy.outlines import area, fill
from fundus_core.anatomy.sectors import (
    DEFAULT_SCHEME,
    REGIONS,
    SCHEMES,
    pixel_angles,
    region_map,
    sector_polygons,
)
from fundus_core.errors import FundusError
from fundus_core.metrics.sector_scores import angular_profile, score_map

STANDARD = SCHEMES[DEFAULT_SCHEME]
RIGHT_EYE = region_map(DISC, SIZE, "OD", STANDARD)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("seed", range(5))
def test_scores_sum_to_one_and_survive_a_mirror(scheme, seed):
    rng = np.random.default_rng(seed)
    disc = wobbly_disc(rng) if seed else DISC
    saliency, threshold = rng.random((SIZE, SIZE)) ** 8, rng.uniform(0.3, 0.9)
    mirrored_disc = disc * [-1, 1] + [SIZE - 1, 0]

    right = score_map(saliency, region_map(disc, SIZE, "OD", SCHEMES[scheme]), threshold=threshold)
    regions = region_map(mirrored_disc, SIZE, "OS", SCHEMES[scheme])

    assert score_map(saliency[:, ::-1], regions, threshold=threshold) == right
    for shares in (right.paper.regions, right.smoothed.regions, right.chance):
        assert sum(shares.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("hour", "right", "left"),
    [
        (9, "T", "N"),
        (11.2, "TS", "NS"),
        (0.7, "NS", "TS"),
        (3, "N", "T"),
        (5.3, "NI", "TI"),
        (6.8, "TI", "NI"),
    ],
)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_blob_at_a_clock_hour_lands_in_its_sector(scheme, hour, right, left):
    for side, sector in {"OD": right, "OS": left}.items():
        scores = score_map(
            blob(at_clock(hour, 65), 4), region_map(DISC, SIZE, side, SCHEMES[scheme])
        )
        assert scores.paper.regions[sector] == 1


@pytest.mark.parametrize(
    ("scheme", "degrees"),
    [
        ("90-40-110", [90, 40, 40, 110, 40, 40]),
        ("90-45-90", [90, 45, 45, 90, 45, 45]),
        ("garway-heath", [90, 40, 40, 110, 40, 40]),
    ],
)
def test_chance_is_the_share_of_the_area(scheme, degrees):
    chance = score_map(blob(MIDDLE, 9), region_map(DISC, SIZE, "OS", SCHEMES[scheme])).chance
    disc = np.pi * 0.75**2 / 4
    assert list(chance.values()) == pytest.approx(
        [*(disc * np.array(degrees) / 360), 1 - disc], abs=0.002
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("side", ["OD", "OS"])
def test_the_polygons_drawn_are_the_regions_scored(scheme, side):
    disc = wobbly_disc(np.random.default_rng(1))
    regions = region_map(disc, SIZE, side, SCHEMES[scheme])
    polygons = sector_polygons(disc, side, SCHEMES[scheme])
    assert sum(map(area, polygons.values())) == pytest.approx(area(disc), rel=0.002)
    for sector, polygon in polygons.items():
        assert np.mean(regions[fill(polygon, SIZE)] == REGIONS.index(sector)) > 0.995


def test_the_papers_score_counts_pixels_above_three_quarters_of_the_maximum():
    saliency = np.zeros((SIZE, SIZE))
    saliency[111, [50, 51, 52, 170, 2]] = [4, 3.5, 3, 3.01, 3.9]
    paper = score_map(saliency, RIGHT_EYE).paper
    assert paper.pixels == 4
    assert paper.regions == dict.fromkeys(REGIONS, 0) | {"T": 0.5, "N": 0.25, "B": 0.25}


@pytest.mark.parametrize(
    "saliency", [0 * blob(MIDDLE, 9), 0 * blob(MIDDLE, 9) + 3, -blob(MIDDLE, 9)]
)
def test_an_empty_map_has_no_scores(saliency):
    assert score_map(saliency, RIGHT_EYE) is None


def test_negative_values_count_as_zero():
    saliency = blob(at_clock(9, 50), 6)
    with_negatives = np.where(saliency < 0.2, -50, saliency)
    assert score_map(with_negatives, RIGHT_EYE) == score_map(with_negatives.clip(0), RIGHT_EYE)


@pytest.mark.parametrize("threshold", [0, 1, 75, float("nan")])
def test_a_threshold_is_a_share(threshold):
    with pytest.raises(FundusError, match="above 0 and below 1"):
        score_map(blob(MIDDLE, 9), RIGHT_EYE, threshold=threshold)


def five_pixels(rng):
    saliency = np.zeros((SIZE, SIZE))
    saliency[tuple(rng.integers(0, SIZE, (2, 5)))] = 1
    return saliency, 1


def speckle(rng):
    return rng.standard_normal((SIZE, SIZE)) ** 6, 1


def random_blocks(rng):
    return np.kron(rng.standard_normal((7, 7)).clip(0), np.ones((32, 32))), 32


@pytest.mark.parametrize("noise", [five_pixels, speckle, random_blocks])
def test_noise_seldom_names_a_sector(noise):
    rng = np.random.default_rng(0)
    maps = (noise(rng) for _ in range(200))
    leaders = [score_map(saliency, RIGHT_EYE, grain=grain).leader for saliency, grain in maps]
    assert np.mean([leader not in (None, "B") for leader in leaders]) <= 0.05


def test_a_clear_concentration_is_named():
    assert score_map(blob(at_clock(6.8, 60), 12), RIGHT_EYE).leader == "TI"
    assert score_map(1 + 0.01 * blob(at_clock(6.8, 60), 12), RIGHT_EYE).leader is None


@pytest.mark.parametrize(("side", "degrees"), [("OD", 285), ("OS", 255)])
def test_the_angular_profile_peaks_at_the_blob(side, degrees):
    profile = angular_profile(
        blob(at_clock(6.5, 60), 5), pixel_angles(DISC, SIZE, side), fill(DISC, SIZE)
    )
    assert (profile.argmax(), profile.max()) == (degrees // 10, 1)
