"""Check on real eyes that a CAM and its mirror image's, flipped back, have the same centroid.

usage: python benchmarks/maps.py FOLDER
"""

import sys
from collections import deque

import numpy as np
from scipy import ndimage, stats

from fundus_core import read_eye
from fundus_core.datasets.scan import scan
from fundus_core.metrics.sector_scores import is_empty
from fundus_core.models.catalogue import DEFAULT_MODEL, select_model
from fundus_core.saliency.registry import METHODS
from fundus_core.tasks.explanation import compute_maps
from fundus_core.tasks.placement import picture_for


def mirror_test(eyes):
    model, gaps = select_model(DEFAULT_MODEL), []
    for crop in (picture_for(eye, model.input) for eye in eyes):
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


if __name__ == "__main__":
    mirror_test([read_eye(entry.path) for entry in scan(sys.argv[1]).entries])
