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


def between_methods(cube: StudyScores) -> Estimates:
    """On one model at a time, averaged over the cube's trained models."""
    cube = cube.complete(cube.is_trained)
    cells = _blocks(np.array(cube.methods))
    return _estimates(cube, cells, lambda x: x.swapaxes(1, 2), same_class=False)


def between_models(cube: StudyScores, by: str, *, same_class: bool) -> Estimates:
    """With one method at a time, averaged over the cube's. `by` is "model" or "architecture"."""
    cube = cube.complete(cube.is_trained)
    return _estimates(cube, _blocks(cube.models[by].to_numpy()), lambda x: x, same_class)


def randomization(cube: StudyScores, control: str, by: str, *, same_class: bool) -> Estimates:
    """Each method's agreement with a control, beside that between trained sister folds.

    The table also has `folds`, the interval of `gap` between the two, and a `verdict`.
    """
    names, families, kinds = (
        cube.models[key].to_numpy() for key in ("model", "architecture", "control")
    )
    checked = cube.is_trained & np.isin(families, families[kinds == control])
    cube = cube.complete(checked | (kinds == control))
    names, families, kinds = (
        cube.models[key].to_numpy() for key in ("model", "architecture", "control")
    )
    related = families[:, None] == families
    sisters = related & cube.is_trained & ~np.eye(len(names), dtype=bool)
    twins = np.array([[f"{name}-shuffled" == other for other in names] for name in names], bool)
    controls = twins if control == "shuffled" else related & (kinds == control)
    groups = cube.models[by].to_numpy()
    rows = list(dict.fromkeys(groups[cube.is_trained]))
    pools = [
        pairs & (cube.is_trained & (groups == row))[:, None]
        for pairs in (controls, sisters)
        for row in rows
    ]
    each = [
        _by_eye(cube.part(methods=[method]), pools, lambda x: x, same_class)
        for method in cube.methods
    ]
    # (observed and its references, eyes, control or sisters, cells)
    shape = (3, len(cube.eyes), 2, len(rows) * len(cube.methods))
    values = np.stack(each, axis=-1).reshape(shape)
    gap = values[0, :, 1] - values[0, :, 0]
    has_sisters = np.repeat(
        np.array([x.any() for x in pools[len(rows) :]], bool), len(cube.methods)
    )
    observed = np.where(np.isnan(gap) & has_sisters, np.nan, values[0, :, 0])
    cells = list(itertools.product(rows, cube.methods))
    estimates = Estimates.of(
        cube,
        cells,
        observed,
        area_only=values[1, :, 0],
        other_eye=values[2, :, 0],
        folds=values[0, :, 1],
    )
    low, high = interval(gap)
    too_few = np.isfinite(gap).sum(axis=0) < FEWEST_EYES
    verdict = np.select(
        [too_few, low > CLEAR_GAP, high < CLEAR_GAP], ["too few eyes", "passes", "fails"], "unclear"
    )
    more = {"gap": mean_over(gap, axis=0), "gap_low": low, "gap_high": high, "verdict": verdict}
    return replace(estimates, table=estimates.table.assign(**more))


def _blocks(groups: np.ndarray) -> Cells:
    """For each two groups, the pairs of two different members."""
    different = ~np.eye(len(groups), dtype=bool)
    return {
        (str(a), str(b)): np.outer(groups == a, groups == b) & different
        for a, b in itertools.product(dict.fromkeys(groups), repeat=2)
    }


def _estimates(cube: StudyScores, cells: Cells, arrange: Arrange, same_class: bool) -> Estimates:
    observed, area_only, other_eye = _by_eye(cube, list(cells.values()), arrange, same_class)
    return Estimates.of(cube, list(cells), observed, area_only=area_only, other_eye=other_eye)


def _by_eye(
    cube: StudyScores, pools: list[np.ndarray], arrange: Arrange, same_class: bool
) -> np.ndarray:
    """Mean rho over each pool's pairs: (as observed, area only, other eye; eyes; pools).

    `arrange` puts what is compared on the second axis, and what is averaged over on the third.
    """
    if not (cube.scores.size and pools):
        return np.full((3, len(cube.eyes), len(pools)), np.nan, np.float32)
    # With a place for each class, a pair that explains different classes has a product of zero.
    classes = (
        np.stack([cube.says_glaucoma, ~cube.says_glaucoma], axis=-1) if same_class else np.ones(1)
    )
    places = (classes * cube.counted[..., None]).astype(np.float32)[:, :, None, :, None]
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

    ranks, moved = unit_ranks(cube.scores), unit_ranks(cube.moved)
    observed = laid_out(ranks), laid_out(np.asarray(ranks.any(axis=-1, keepdims=True)))
    at_random = (
        laid_out(moved.sum(axis=0)),
        laid_out(moved.any(axis=-1, keepdims=True).sum(axis=0, dtype=np.float32)),
    )
    return np.stack(
        [mean_rho(*observed), mean_rho(*at_random), mean_rho(*observed, across_eyes=True)]
    )
