"""Measure how true the maps are on real eyes: the mirror test, and Integrated Gradients' sum.

usage: python benchmarks/maps.py FOLDER
"""

import sys
from collections import deque

import numpy as np
from scipy import ndimage, stats

from fundus_core import explain, read_eye
from fundus_core.datasets.scan import scan
from fundus_core.metrics.sector_scores import is_empty
from fundus_core.models.catalogue import DEFAULT_MODEL, select_model
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.explanation import compute_maps

FEW = 5


def mirror_test(eyes):
    model, gaps = select_model(DEFAULT_MODEL), []
    for crop in (eye.crop(model.size) for eye in eyes):
        runs = (
            compute_maps(view, model, METHODS["gradcam"].family, {})
            for view in (crop, crop[:, ::-1])
        )
        plain, mirrored = (deque(run)[-1].step.maps["gradcam"] for run in runs)
        if not (is_empty(plain) or is_empty(mirrored)):
            gaps.append(
                ndimage.center_of_mass(plain)[1] - ndimage.center_of_mass(mirrored[:, ::-1])[1]
            )
    print(
        f"Mirror test, {len(gaps)} eyes: centroids {np.mean(gaps):+.1f} ± {stats.sem(gaps):.1f} px apart"
    )


def completeness(eyes):
    for steps in (32, 256):
        notes = [
            explain(eye, method="intgrad", settings={"intgrad.steps": steps}).notes for eye in eyes
        ]
        error = np.median([note["completeness_error"] for note in notes])
        print(f"Integrated Gradients, {steps} steps: median completeness error {error:.2f} logits")


if __name__ == "__main__":
    found = [read_eye(entry.path) for entry in scan(sys.argv[1]).entries]
    sided = [eye for eye in found if eye.side]
    few = [sided[index] for index in np.random.default_rng(0).permutation(len(sided))[:FEW]]
    mirror_test(found)
    completeness(few)
