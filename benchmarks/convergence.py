"""How often Integrated Gradients' default map sums to the change in the score, and in how many steps.

usage: python benchmarks/convergence.py FOLDER [ARCHITECTURE...]

Ten eyes that no model learned from are drawn by seed, and go to the five folds in turn.
"""

import itertools
import sys

import numpy as np
from budget import drawn_eyes

from fundus_core import explain
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_models
from fundus_core.saliency.integrated import allowed_error
from fundus_core.saliency.step import GRADIENT_BATCH
from fundus_core.tasks.targets import explained_network

EVEN_STEPS = (9, 17, 33, 65, 129, 257)


def even_steps(explanation):
    """The fewest evenly spaced steps, as Xplique takes, with which the map is within that error."""
    crop, change = explanation.crop.astype(np.float32), explanation.notes["margin_change"]
    network, _ = explained_network(crop, explanation.model)

    slopes = {}
    for steps in EVEN_STEPS:
        places = np.linspace(0, 1, steps, dtype=np.float32)
        for new in itertools.batched(sorted({*places} - {*slopes}), GRADIENT_BATCH, strict=False):
            gradients = network.gradients(np.multiply.outer(new, crop))
            slopes |= zip(new, np.sum(gradients * crop, (1, 2, 3), dtype=float), strict=True)
        total = np.trapezoid([slopes[place] for place in places], places)
        if abs(total - change) <= allowed_error(change):
            break
    return steps


def measure(eye, model):
    notes = (explanation := explain(eye, model, "intgrad")).notes
    within = notes["completeness_error"] <= allowed_error(notes["margin_change"])
    return within, notes["completeness_error"], notes["steps_run"], even_steps(explanation)


if __name__ == "__main__":
    eyes = drawn_eyes(sys.argv[1])
    print(
        "| | Within the allowed error | Largest error | Median steps | Most | Even steps | Most |"
    )
    for name in sys.argv[2:] or ARCHITECTURES:
        folds = itertools.cycle(select_models(name))
        within, errors, steps, even = zip(*map(measure, eyes, folds, strict=False), strict=True)
        print(
            f"| {name} | {sum(within)} of {len(eyes)} | {max(errors):.2f} "
            f"| {np.median(steps):.0f} | {max(steps)} | {np.median(even):.0f} | {max(even)} |",
            flush=True,
        )
