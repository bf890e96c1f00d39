"""How far bfloat16 moves each map, beside the method's own noise. Needs a processor that has it.

usage: python benchmarks/precision.py FOLDER [ARCHITECTURE...]

Five eyes that no model learned from are drawn by seed, one for each fold. A distance is the norm of
two maps' difference over the norm of the float32 map.
"""

import os
import sys
from collections import defaultdict, deque

import numpy as np
from budget import drawn_eyes

from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_models
from fundus_core.saliency.registry import METHODS, other_seed, settings_of
from fundus_core.saliency.removal import order_of
from fundus_core.tasks.causal import compute_curves
from fundus_core.tasks.explanation import compute_maps

FAMILIES = list(
    dict.fromkeys(x.family for x in METHODS.values() if x.family.precision != "float32")
)


def shifted(crop):
    return np.concatenate([crop[:, :1], crop[:, :-1]], axis=1)


def curve_distances(crop, model, side):
    """The same for deletion and insertion, in the order of Grad-CAM."""
    order = order_of(maps(crop, model, METHODS["gradcam"].family, {}, "float32")["gradcam"])

    def curves(picture, precision):
        os.environ["FUNDUS_PRECISION"] = precision
        ((_, last),) = deque(compute_curves(picture, model, side, order), 1)
        return np.vstack([last.deletion, last.insertion])

    exact, others = (
        curves(crop, "float32"),
        [curves(crop, "auto"), curves(shifted(crop), "float32")],
    )
    return [np.linalg.norm(other - exact) / np.linalg.norm(exact) for other in others]


def maps(crop, model, family, settings, precision):
    os.environ["FUNDUS_PRECISION"] = precision
    last = deque(compute_maps(crop, model, family, settings), 1)[0]
    assert (last.precision == "float32") == (precision == "float32")
    return last.step.maps


def distances(crop, model, family):
    """By method: to the bfloat16 map, and to that of another seed, or of a crop one pixel away."""
    settings = settings_of(family, {})
    exact, rounded = (maps(crop, model, family, settings, x) for x in ("float32", "auto"))
    if reseeded := other_seed(family, settings):
        noisy = maps(crop, model, family, reseeded, "float32")
    else:
        noisy = maps(shifted(crop), model, family, settings, "float32")
        if family.name == "intgrad":  # its pixels move with the picture, which blocks do not
            noisy = {name: np.roll(x, -1, axis=1) for name, x in noisy.items()}
    return {
        name: [np.linalg.norm(other[name] - x) / np.linalg.norm(x) for other in (rounded, noisy)]
        for name, x in exact.items()
    }


if __name__ == "__main__":
    eyes = drawn_eyes(sys.argv[1])
    print("| | Method | Median distance: bfloat16 | The method's noise | Eyes with less than it |")
    for name in sys.argv[2:] or ARCHITECTURES:
        found = defaultdict(list)
        for eye, model in zip(eyes, select_models(name), strict=False):
            found["curves"].append(curve_distances(crop := eye.crop(*model.input), model, eye.side))
            for family in FAMILIES:
                for method, pair in distances(crop, model, family).items():
                    found[method].append(pair)
        for method, pairs in found.items():
            rounding, noise = np.median(pairs, axis=0)
            below = sum(a < b for a, b in pairs)
            print(
                f"| {name} | {method} | {rounding:.3f} | {noise:.3f} | {below} of {len(pairs)} |",
                flush=True,
            )
