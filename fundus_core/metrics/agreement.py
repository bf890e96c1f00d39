"""Spearman agreement between maps' seven scores, and the randomization checks that rest on it.

Rho is the dot product of centred, normalised ranks. So a sum of rho over many pairs, also over
pairs from different eyes, is one product of matrices.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fundus_core.metrics.ranks import unit_ranks
from fundus_core.metrics.study_scores import (
    FEWEST_EYES,
    Estimates,
    StudyScores,
    interval,
    mean_over,
    ratio,
)

CLEAR_GAP = 0.1
Arrange = Callable[[np.ndarray], np.ndarray]
Cells = dict[tuple[str, str], np.ndarray]


def between_methods(scores: StudyScores) -> Estimates:
    """Compare each two methods on one model at a time, and average over the trained models."""
    scores = scores.complete(scores.is_trained)
    cells = _blocks(np.array(scores.methods))
    return _estimates(scores, cells, lambda x: x.swapaxes(1, 2), same_class=False)


def between_models(scores: StudyScores, by: str, *, same_class: bool) -> Estimates:
    """Compare each two models or architectures, as `by` says, and average over the methods."""
    scores = scores.complete(scores.is_trained)
    return _estimates(scores, _blocks(scores.models[by].to_numpy()), lambda x: x, same_class)


def randomization(scores: StudyScores, control: str, by: str, *, same_class: bool) -> Estimates:
    """Measure each method's agreement with a control, beside that between trained sister folds.

    The table also has `folds`, the interval of `gap` between the two, and a `verdict`: passes,
    fails or unclear, or else what is missing: no control, no sister fold, or too few eyes.
    """
    architectures, kinds = (scores.models[key].to_numpy() for key in ("architecture", "control"))
    checked = scores.is_trained & np.isin(architectures, architectures[kinds == control])
    scores = scores.complete(checked | (kinds == control))
    names, architectures, kinds = (
        scores.models[key].to_numpy() for key in ("model", "architecture", "control")
    )
    related = architectures[:, None] == architectures
    sisters = related & scores.is_trained & ~np.eye(len(names), dtype=bool)
    shuffled = np.array([[f"{name}-shuffled" == other for other in names] for name in names], bool)
    controls = shuffled if control == "shuffled" else related & (kinds == control)
    groups = scores.models[by].to_numpy()
    rows = list(dict.fromkeys(groups[scores.is_trained]))
    pools = [
        pairs & (scores.is_trained & (groups == row))[:, None]
        for pairs in (controls, sisters)
        for row in rows
    ]
    each = [
        _by_eye(scores.part(methods=[method]), pools, lambda x: x, same_class)
        for method in scores.methods
    ]
    # (observed and its references, eyes, control or sisters, cells)
    shape = (3, len(scores.eyes), 2, len(rows) * len(scores.methods))
    values = np.stack(each, axis=-1).reshape(shape)
    gap = values[0, :, 1] - values[0, :, 0]
    has_control, has_sisters = np.repeat(
        np.array([pool.any() for pool in pools], bool), len(scores.methods)
    ).reshape(2, shape[-1])
    observed = np.where(np.isnan(gap) & has_sisters, np.nan, values[0, :, 0])
    cells = list(itertools.product(rows, scores.methods))
    estimates = Estimates.of(
        scores,
        cells,
        observed,
        area_only=values[1, :, 0],
        other_eye=values[2, :, 0],
        folds=values[0, :, 1],
    )
    low, high = interval(gap)
    # Without a sister there is no yardstick, but maps that are all but the control's fail by any.
    is_copy = (interval(observed)[0] > 1 - CLEAR_GAP) & (
        np.isfinite(observed).sum(axis=0) >= FEWEST_EYES
    )
    verdicts = {
        "no control": ~has_control,
        "no sister fold": ~has_sisters & ~is_copy,
        "too few eyes": np.isfinite(gap).sum(axis=0) < FEWEST_EYES * has_sisters,
        "passes": low > CLEAR_GAP,
        "fails": (high < CLEAR_GAP) | ~has_sisters,
    }
    verdict = np.select(list(verdicts.values()), list(verdicts), "unclear")
    more = {"gap": mean_over(gap, axis=0), "gap_low": low, "gap_high": high, "verdict": verdict}
    return replace(estimates, table=estimates.table.assign(**more))


def _blocks(groups: np.ndarray) -> Cells:
    """For each two groups, mark the pairs of two different members."""
    different = ~np.eye(len(groups), dtype=bool)
    return {
        (str(a), str(b)): np.outer(groups == a, groups == b) & different
        for a, b in itertools.product(dict.fromkeys(groups), repeat=2)
    }


def _estimates(scores: StudyScores, cells: Cells, arrange: Arrange, same_class: bool) -> Estimates:
    observed, area_only, other_eye = _by_eye(scores, list(cells.values()), arrange, same_class)
    return Estimates.of(scores, list(cells), observed, area_only=area_only, other_eye=other_eye)


def _by_eye(
    scores: StudyScores, pools: list[np.ndarray], arrange: Arrange, same_class: bool
) -> np.ndarray:
    """Mean rho over each pool's pairs: (as observed, area only, other eye; eyes; pools).

    `arrange` puts what is compared on the second axis, and what is averaged over on the third.
    """
    if not (scores.observed.size and pools):
        return np.full((3, len(scores.eyes), len(pools)), np.nan, np.float32)
    # With a place for each class, a pair that explains different classes has a product of zero.
    classes = (
        np.stack([scores.says_glaucoma, ~scores.says_glaucoma], axis=-1)
        if same_class
        else np.ones(1)
    )
    places = (classes * scores.counted[..., None]).astype(np.float32)[:, :, None, :, None]
    pooling = np.reshape(pools, (len(pools), -1)).T.astype(np.float32)

    def laid_out(values: np.ndarray) -> np.ndarray:
        arranged = arrange(places * values[..., None, :])
        return arranged.reshape(*arranged.shape[:2], -1)

    def mean_rho(
        ranks: np.ndarray, weights: np.ndarray, *, across_eyes: bool = False
    ) -> np.ndarray:
        def summed(x: np.ndarray) -> np.ndarray:
            partner = x.sum(axis=0) - x if across_eyes else x
            return (x @ partner.swapaxes(1, 2)).reshape(len(x), -1) @ pooling

        return ratio(summed(ranks), summed(weights))

    ranks, moved = unit_ranks(scores.observed), unit_ranks(scores.moved)
    observed = laid_out(ranks), laid_out(np.asarray(ranks.any(axis=-1, keepdims=True)))
    at_random = (
        laid_out(moved.sum(axis=0)),
        laid_out(moved.any(axis=-1, keepdims=True).sum(axis=0, dtype=np.float32)),
    )
    return np.stack(
        [mean_rho(*observed), mean_rho(*at_random), mean_rho(*observed, across_eyes=True)]
    )
