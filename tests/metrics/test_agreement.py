import itertools
from dataclasses import replace

import numpy as np
import pytest
from made_up import made_up_study
from scipy import stats
from support import DISC, MIDDLE, SIZE, blob, wobbly_disc

from fundus_core.anatomy.outlines import Outlines, circle
from fundus_core.anatomy.sectors import SCHEMES, region_map
from fundus_core.figures.study_charts import heatmap
from fundus_core.metrics import agreement, bins, places
from fundus_core.metrics.sector_scores import score_map
from fundus_core.metrics.study_scores import interval
from fundus_core.study.reading import read_scores
from fundus_core.text import findings


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return read_scores(made_up_study(tmp_path_factory.mktemp("study"), eyes=30))


@pytest.fixture(scope="module")
def ragged(known):
    """Ties, empty maps, both classes, and an eye that lacks a map."""
    rng, seven = np.random.default_rng(0), known.part(eyes=np.arange(30) < 7)
    observed = rng.integers(0, 4, seven.observed.shape).astype(np.float32)
    observed[rng.random(seven.computed.shape) < 0.15] = np.nan
    seven.computed[0, 0, 0] = False
    return replace(seven, observed=observed, says_glaucoma=rng.random(seven.counted.shape) < 0.5)


def cell(estimates, row, column):
    return estimates.table.set_index(["row", "column"]).loc[row, column]


def scipy_mean(eye_pairs):
    """For each eye, its pairs of score vectors."""
    per_eye = [
        [stats.spearmanr(a, b)[0] for a, b in pairs if not np.isnan([a, b]).any()]
        for pairs in eye_pairs
    ]
    return np.mean([np.mean(rhos) for rhos in per_eye if rhos])


def test_fewer_methods_give_more_eyes_and_one_only_begun_is_left_out(known):
    computed = known.computed.copy()
    computed[7:, :, known.methods.index("grad")] = False
    computed[12:, 0, known.methods.index("guided")] = False
    growing = replace(known, computed=computed)
    assert [*growing.scopes.items()] == [(("gradcam", "guided"), 12), (("gradcam",), 30)]
    assert growing.where_predicted(right=False).scopes == {("gradcam",): 15}
    for eyes in (0, 2):
        assert growing.part(eyes=np.arange(30) < eyes).scopes == {tuple(known.methods): eyes}


def test_methods_and_their_references_match_scipy(ragged):
    found = cell(agreement.between_methods(ragged), "gradcam", "guided")
    scores, moved = ragged.observed[1:, ragged.is_trained], ragged.moved[:, 1:, ragged.is_trained]
    eyes, models, moves = range(6), range(4), range(bins.MOVES)
    assert (ragged.methods, found["eyes"]) == (["gradcam", "grad", "guided"], 6)
    expected = scipy_mean([(scores[e, m, 0], scores[e, m, 2]) for m in models] for e in eyes)
    at_random = scipy_mean(
        [(moved[i, e, m, 0], moved[j, e, m, 2]) for m in models for i in moves for j in moves]
        for e in eyes
    )
    across = scipy_mean(
        [(scores[e, m, 0], scores[o, m, 2]) for m in models for o in eyes if o != e] for e in eyes
    )
    assert [*found[["value", "area_only", "other_eye"]]] == pytest.approx(
        [expected, at_random, across], abs=1e-5
    )


@pytest.mark.parametrize("same_class", [False, True])
@pytest.mark.parametrize(
    ("other", "pairs"), [("vgg19", [(0, 1)]), ("resnet50", [*itertools.product((0, 1), (2, 3))])]
)
def test_architectures_match_scipy(ragged, same_class, other, pairs):
    scores, says = (x[1:, ragged.is_trained] for x in (ragged.observed, ragged.says_glaucoma))
    expected = scipy_mean(
        [
            (scores[e, a, k], scores[e, b, k])
            for (a, b), k in itertools.product(pairs, range(3))
            if says[e, a] == says[e, b] or not same_class
        ]
        for e in range(6)
    )
    found = agreement.between_models(ragged, "architecture", same_class=same_class)
    assert cell(found, "vgg19", other)["value"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("control", findings.CONTROLS)
@pytest.mark.parametrize(("by", "row"), [("architecture", "resnet50"), ("model", "vgg19-2")])
def test_a_method_that_ignores_the_model_fails_its_check(known, control, by, row):
    finding = findings.of_check(known, control, by, same_class=False)
    blind, faithful = (cell(finding.estimates, row, method) for method in ("guided", "gradcam"))
    assert (blind["verdict"], blind["value"], blind["folds"]) == (
        "fails",
        pytest.approx(1),
        pytest.approx(1),
    )
    assert (faithful["verdict"], faithful["folds"]) == ("passes", pytest.approx(1))
    assert finding.sentence.endswith("every time: Grad-CAM.")


def test_a_check_with_too_few_maps_is_never_read_as_passed(known):
    scores = known.observed.copy()
    scores[7:, known.models["model"] == "vgg19-untrained"] = np.nan
    sparse = replace(known, observed=scores).part(methods=["gradcam"])
    finding = findings.of_check(sparse, "untrained", "architecture", same_class=False)
    assert finding.sentence == (
        "Too few eyes to tell: Grad-CAM (in 1 of 2). Clearly different from the control every time: none."
    )
    assert ["?" in cell.text for _, cell in heatmap(finding.estimates.table).rows] == [True, False]


def test_a_budget_and_shared_noise_are_declared(known):
    for masks, is_said in {"auto": True, 128: True, "all": False}.items():
        about = {"methods": {"scorecam": {"masks": masks}}}
        assert ("budget" in findings.budget_note(about, ["grad", "scorecam"])) == is_said
        assert not findings.budget_note(about, ["grad"])
    noisy = replace(known, methods=["gradcam", "smoothgrad", "vargrad"])
    assert "SmoothGrad and VarGrad come from the same" in findings.of_methods(noisy).caveats
    assert "noisy copies" not in findings.of_methods(known).caveats


def test_saliency_on_the_thinnest_rim_is_found(known):
    finding = findings.of_thinnest_rim(known)
    assert cell(finding.estimates, "gradcam", "thinnest rim")["value"] == 1
    assert finding.sentence.endswith("both references: Grad-CAM.")
    for estimates in (places.mean_scores(known), places.first_places(known)):
        assert estimates.table.groupby("row")["value"].sum().tolist() == pytest.approx([1, 1, 1])


def test_filters_and_small_samples(known):
    wrong = agreement.between_methods(known.where_predicted(right=False))
    assert set(wrong.scores.eyes["label"]) == {"normal"}
    for eyes in (0, 1, 7):
        for finding in findings.main_findings(known.part(eyes=np.arange(30) < eyes)):
            assert finding.sentence.startswith("Too few eyes")
    alone = known.part(models=known.models["model"].to_numpy() == "vgg19-1", methods=["grad"])
    assert all("nan" not in finding.sentence.split() for finding in findings.main_findings(alone))


def test_the_interval_matches_scipy():
    values = np.random.default_rng(0).normal(0.4, 0.3, 60)
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert interval(values[:, None])[:, 0] == pytest.approx(theirs, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_counts_give_the_scores_of_every_scheme_and_threshold(seed):
    rng, side = np.random.default_rng(seed), ("OD", "OS")[seed % 2]
    outlines = Outlines(wobbly_disc(rng), circle(MIDDLE, 30), "dataset")
    saliency = sum(blob(rng.uniform(40, 180, 2), 25) for _ in range(3)) * rng.uniform(
        0.8, 1, (SIZE, SIZE)
    )
    counts = bins.count_map(saliency, bins.bin_map(outlines, SIZE, side), rng)
    for scheme, kind, threshold in itertools.product(SCHEMES.values(), bins.KINDS, bins.THRESHOLDS):
        direct = getattr(
            score_map(saliency, region_map(outlines.disc, SIZE, side, scheme), threshold=threshold),
            kind,
        )
        summed = counts[bins.column_name("kept", kind, threshold)] @ bins.regions_of_bins(scheme)
        assert summed / direct.pixels == pytest.approx(list(direct.regions.values()), abs=1e-6)


def test_a_moved_map_scores_each_regions_area_on_average():
    rng, bin_of = (
        np.random.default_rng(0),
        bins.bin_map(Outlines(DISC / 7, None, "dataset"), 32, "OD"),
    )
    saliency = blob(MIDDLE + 30, 50)[::7, ::7]
    moved = sum(
        bins.count_map(saliency, bin_of, rng)["moved_paper_50"].sum(axis=0) for _ in range(1000)
    )
    for scheme in SCHEMES.values():
        area = bins.bin_counts(bin_of) @ bins.regions_of_bins(scheme) / 32**2
        assert moved @ bins.regions_of_wide_wedges(scheme) / moved.sum() == pytest.approx(
            area, abs=0.015
        )
