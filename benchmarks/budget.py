"""How near Score-CAM's default budget comes to the exact map. One to three hours on two cores.

usage: python benchmarks/budget.py FOLDER [ARCHITECTURE...]

Ten eyes that no model learned from are drawn by seed, and go to the five folds in turn.
"""

import itertools
import sys

import numpy as np
from scipy import stats

from fundus_core import explain, read_eye
from fundus_core.anatomy.sectors import SECTORS
from fundus_core.datasets.scan import scan
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_models
from fundus_core.tasks.evaluation import unseen

EYES = 10


def drawn_eyes(folder):
    entries = unseen(scan(folder).entries, [model.card for model in select_models("all")])
    eyes = (read_eye(entries[n].path) for n in np.random.default_rng(0).permutation(len(entries)))
    return list(itertools.islice((eye for eye in eyes if eye.side), EYES))


def top_sector(explanation):
    """None if the map keeps nothing within the disc."""
    scores = explanation.scores().paper.regions
    return max(SECTORS, key=scores.get) if any(map(scores.get, SECTORS)) else None


def compare(eye, model):
    budget, exact = (explain(eye, model, "scorecam", s) for s in ({}, {"scorecam.masks": "all"}))
    return (
        budget.notes["masks_run"],
        exact.notes["masks"],
        stats.spearmanr(budget.map.ravel(), exact.map.ravel())[0],
        np.abs(budget.map - exact.map).max() / exact.map.max(),
        top_sector(budget) == top_sector(exact),
    )


if __name__ == "__main__":
    eyes = drawn_eyes(sys.argv[1])
    print(
        "| | Masks run | Masks, exact | Median rho | Median largest error | Worst | Same top sector |"
    )
    for name in sys.argv[2:] or ARCHITECTURES:
        folds = itertools.cycle(select_models(name))
        run, masks, rhos, errors, same = zip(*map(compare, eyes, folds, strict=False), strict=True)
        print(
            f"| {name} | {np.median(run):.0f} | {np.median(masks):.0f} | {np.median(rhos):.4f} "
            f"| {np.median(errors):.3f} | {max(errors):.3f} | {sum(same)} of {len(eyes)} |",
            flush=True,
        )
