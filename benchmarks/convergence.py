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

if __name__ == "__main__":
    eyes = drawn_eyes(sys.argv[1])
    print("| | Within the allowed error | Largest error, logits | Median steps | Most steps |")
    for name in sys.argv[2:] or ARCHITECTURES:
        pairs = zip(eyes, itertools.cycle(select_models(name)))
        notes = [explain(eye, model, "intgrad").notes for eye, model in pairs]
        errors, steps = ([x[key] for x in notes] for key in ("completeness_error", "steps_run"))
        within = sum(x["completeness_error"] <= allowed_error(x["margin_change"]) for x in notes)
        print(
            f"| {name} | {within} of {len(eyes)} | {max(errors):.2f} "
            f"| {np.median(steps):.0f} | {max(steps)} |",
            flush=True,
        )
