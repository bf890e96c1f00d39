"""How far bfloat16 moves each map, beside the method's own noise.

usage: python benchmarks/precision.py FOLDER [EYES]

Eyes that no model learned from are drawn by seed, and go to the folds in turn. A distance is the norm
of two maps' difference over the norm of the float32 map. A processor without bfloat16 emulates it.
"""

import itertools
import os
import sys
from collections import deque
from dataclasses import replace

import numpy as np
from budget import drawn_eyes

from fundus_core import precision
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import select_models
from fundus_core.runtime import tf
from fundus_core.saliency.registry import METHODS, other_seed, settings_of
from fundus_core.tasks.explanation import compute_maps
from fundus_core.tasks.placement import picture_for

FAMILIES = list(
    dict.fromkeys(
        replace(x.family, float32_on=())
        for x in METHODS.values()
        if x.family.precision != "float32"
    )
)


def emulate():
    """Convolve as the processor's instructions do: bfloat16 in and out, and sums in float32."""

    def emulated(convolve):
        def call(x, kernel, *others):
            wide = convolve(tf.cast(x, tf.float32), tf.cast(kernel, tf.float32), *others)
            return tf.cast(wide, x.dtype)

        return call

    precision.__cpu_features__["AVX512BF16"] = True
    for name in ("conv2d", "conv2d_transpose", "depthwise_conv2d"):
        setattr(tf.nn, name, emulated(getattr(tf.nn, name)))


def shifted(crop):
    return np.concatenate([crop[:, :1], crop[:, :-1]], axis=1)


def maps(crop, model, family, settings, asked):
    os.environ["FUNDUS_PRECISION"] = asked
    last = deque(compute_maps(crop, model, family, settings), 1)[0]
    assert (last.precision == "float32") == (asked == "float32")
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
    if not precision.may_round():
        emulate()
    eyes = drawn_eyes(sys.argv[1])[: int(sys.argv[2]) if sys.argv[2:] else None]
    print("| Eye | Model | Method | Distance: bfloat16 | The method's own noise |")
    for (number, eye), name in itertools.product(enumerate(eyes), ARCHITECTURES):
        model = select_models(name)[number % 5]
        crop, found = picture_for(eye, model.input), {}
        for family in FAMILIES:
            found |= distances(crop, model, family)
        for method, (rounding, noise) in found.items():
            print(
                f"| {number + 1} | {model.name} | {method} | {rounding:.3f} | {noise:.3f} |",
                flush=True,
            )
