"""Compare augmentations on validation eyes with shifted colour, blur and resolution.

usage: python benchmarks/augmentation.py RIM-ONE-DL [PRECISION]

Each augmentation trains the linear probe that ResNet50's folds start from. No test eye is read.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from fundus_core.datasets.scan import scan
from fundus_core.metrics.classification import auc
from fundus_core.models.catalogue import select_model
from fundus_core.tasks.batch import read_eyes
from fundus_core.training.adapter import Neutral
from fundus_core.training.augmentation import Camera
from fundus_core.training.fold import fit_probe
from fundus_core.training.labelled import Labelled
from fundus_core.training.recipes import ClassifierRecipe
from fundus_core.training.splits import make_splits
from fundus_core.training.trunk_outputs import TrunkOutputs

SHIPPED = ClassifierRecipe(copies=3, resaved_copies=1)
CAMERAS = {
    "pose only": (Camera(1, 1, 1, 1, 1, shading=1, blur=0, noise=0),),
    "shipped": SHIPPED.cameras,
    "harsher": (Camera(1.6, 1.6, 1.4, 1.6, 2.0, shading=1.25, blur=3.5, noise=6),),
}


def coarse(rng, crop):
    side = int(rng.integers(48, 96))
    return cv2.resize(cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA), crop.shape[:2])


SHIFTS = {
    "plain": lambda rng, crop: crop,
    "colour": Camera(1.3, 1.3, 1.35, 1.4, 1.7, shading=1, blur=0, noise=0).apply,
    "blur": lambda rng, crop: cv2.GaussianBlur(crop, (0, 0), rng.uniform(1, 3)),
    "resolution": coarse,
}


def outputs_of(eyes, recipe):
    with tempfile.TemporaryDirectory() as work:
        base, precision = select_model("resnet50-1").base, [*sys.argv, "float32"][2]
        return TrunkOutputs.of(base, eyes, recipe, precision, Path(work))


if __name__ == "__main__":
    entries = [entry for entry in scan(sys.argv[1]).entries if entry.split == "train"]
    eyes = [
        Labelled.of(entry, eye.photograph.pixels, eye.outlines, 224)
        for entry, eye in read_eyes(entries, find_side=False)
    ]
    rng = np.random.default_rng(1)
    shifted = [replace(eye, crop=shift(rng, eye.crop)) for shift in SHIFTS.values() for eye in eyes]
    views = outputs_of(shifted, replace(SHIPPED, copies=0, resaved_copies=0)).pooled
    views = views.reshape(len(SHIFTS), len(eyes), -1)
    print("| Augmentation |", " | ".join(SHIFTS), "|")
    for name, cameras in CAMERAS.items():
        outputs, aucs = outputs_of(eyes, replace(SHIPPED, cameras=cameras)), []
        for split in make_splits(entries, SHIPPED.folds, SHIPPED.seed, controls=False):
            labels = split.labels[split.training]
            neutral = Neutral.of(outputs.mean_activations[split.training], labels)
            probe, _ = fit_probe(outputs, neutral, split, SHIPPED)
            scores = neutral.coordinates(views[:, split.validation]) @ probe
            aucs.append([auc(split.labels[split.validation], view) for view in scores])
        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in np.mean(aucs, axis=0)), "|", flush=True)
