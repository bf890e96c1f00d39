"""Where saliency falls: in which sectors, and whether on each eye's thinnest rim."""

import itertools

import numpy as np

from fundus_core.anatomy.sectors import REGIONS, SECTORS
from fundus_core.metrics.study_scores import Estimates, StudyScores, interval, mean_over, ratio


def mean_scores(scores: StudyScores) -> Estimates:
    """Average each method's score in each region, over the trained models and the eyes."""
    scores = scores.complete(scores.is_trained)
    return _by_region(
        scores,
        scores.observed,
        np.where(np.isnan(scores.observed), np.nan, scores.area[:, :, None]),
    )


def first_places(scores: StudyScores) -> Estimates:
    """Count how often each region has the highest score. Regions that tie share the place."""
    scores = scores.complete(scores.is_trained)
    return _by_region(scores, _firsts(scores.observed), mean_over(_firsts(scores.moved), axis=0))


def on_thinnest_rim(scores: StudyScores) -> Estimates:
    """Count how often the top sector is the one with the thinnest rim. Maps off the disc miss.

    The table also has `gap_low`: the interval's lower end, of the lead over the higher reference.
    """
    scores = scores.part(eyes=scores.eyes["thinnest"].to_numpy() >= 0).complete(scores.is_trained)
    thinnest = np.eye(len(SECTORS), dtype=np.float32)[scores.eyes["thinnest"].to_numpy()]
    of_other_eyes = ratio(thinnest.sum(axis=0) - thinnest, np.array(len(thinnest) - 1))
    top = _over_models(scores, _firsts(scores.observed[..., :-1]))
    top_if_moved = _over_models(scores, mean_over(_firsts(scores.moved[..., :-1]), axis=0))
    hits = np.einsum("eks,es->ek", top, thinnest)
    references = {
        "area_only": np.einsum("eks,es->ek", top_if_moved, thinnest),
        "other_eye": np.einsum("eks,es->ek", top, of_other_eyes),
    }
    cells = [(method, "thinnest rim") for method in scores.methods]
    estimates = Estimates.of(scores, cells, hits, **references)
    estimates.table["gap_low"] = np.minimum(*(interval(hits - x)[0] for x in references.values()))
    return estimates


def _firsts(scores: np.ndarray) -> np.ndarray:
    highest = scores.max(axis=-1, keepdims=True)
    is_first = (scores == highest) & (highest > 0)
    shares = is_first / np.maximum(is_first.sum(axis=-1, keepdims=True, dtype=np.float32), 1)
    return np.where(np.isnan(highest), np.nan, shares)


def _over_models(scores: StudyScores, values: np.ndarray) -> np.ndarray:
    return mean_over(np.where(scores.counted[..., None, None], values, np.nan), axis=1)


def _by_region(scores: StudyScores, values: np.ndarray, if_moved: np.ndarray) -> Estimates:
    cells = list(itertools.product(scores.methods, REGIONS))
    observed, area_only = (
        _over_models(scores, x).reshape(len(scores.eyes), len(cells)) for x in (values, if_moved)
    )
    return Estimates.of(scores, cells, observed, area_only=area_only)
