"""How true the edit of the rim is on real photographs, and how quick.

usage: python benchmarks/whatif.py EYES FOLDER...    (that many test eyes from each folder)
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from importlib import resources

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import disk, skeletonize

from fundus_core import Refused, predict, read_eye, simulate
from fundus_core.anatomy import rim_edit
from fundus_core.anatomy.finder import segmenter
from fundus_core.anatomy.measures import vertical_cdr
from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.cli.output import print_table
from fundus_core.datasets.scan import scan
from fundus_core.photos.photograph import Photograph
from fundus_core.text.whatif import BELIEVABLE_RATIO

MODEL = "resnet50-1"
EDITS = [
    *({"all": share} for share in (-0.4, -0.2, 0.2, 0.4, 0.6, 0.8)),
    *({sector: 0.8} for sector in ("TI", "TS")),
]


def test_eyes(folder, count):
    """Read from bytes, so that the segmenter draws the outlines, as it does for most users."""
    entries = [entry for entry in scan(folder).entries if entry.split != "train"]
    for index in np.random.default_rng(0).permutation(len(entries))[:count]:
        try:
            eye = read_eye(entries[index].path.read_bytes())
        except Refused:
            continue
        if eye.side and eye.vcdr:
            yield eye


def measured_ratio(eye):
    found = segmenter().outline(eye.photograph.pixels, eye.outlines.center, eye.outlines.diameter)
    return (found.outlines and vertical_cdr(found.outlines)) or 0


def calibres(eye, thin):
    """Move a mask of the vessels as the edit moves them, and give their widths, after over before."""
    shares = rim_edit.ray_shares(eye.outlines, eye.side, SCHEMES[DEFAULT_SCHEME], thin)
    frame, shift, _ = rim_edit.movement(eye.photograph.pixels, eye.outlines, shares)
    size = 3 * frame.size
    shift = cv2.resize(3 * shift, (size, size))
    green = replace(frame, size=size).cut(eye.photograph.pixels)[..., 1] + np.float32(16)
    green = cv2.GaussianBlur(green, (0, 0), 2)
    darkness = 1 - green / cv2.morphologyEx(green, cv2.MORPH_CLOSE, disk(25))

    def moved(values):
        return cv2.remap(values, shift, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)

    def widths(mask):
        return ndimage.maximum_filter(ndimage.distance_transform_edt(mask), 5).astype(np.float32)

    vessels, before = moved(darkness) > 0.1, moved(widths(darkness > 0.1))
    counted = skeletonize(vessels) & (np.linalg.norm(shift, axis=-1) > 2) & (before > 4)
    return widths(vessels)[counted] / before[counted]


def changed_outside(eye, edited):
    changed = np.argwhere((eye.photograph.pixels != edited.photograph.pixels).any(axis=-1))
    inside = np.zeros(eye.photograph.pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(16 * eye.outlines.disc).astype(np.int32)], 1, shift=4)
    return int((inside[*changed.T] == 0).sum())


def measures(eye):
    before = predict(eye, MODEL).p_glaucoma
    for thin in EDITS:
        edited, sham = simulate(eye, thin), simulate(eye, thin, sham=True)
        after, control = (predict(each, MODEL).p_glaucoma - before for each in (edited, sham))
        yield {
            "edit": " ".join(f"{place}={share}" for place, share in thin.items()),
            "asked": edited.vcdr,
            "error": measured_ratio(edited) - edited.vcdr,
            "calibres": calibres(eye, thin),
            "outside": changed_outside(eye, edited) + changed_outside(eye, sham),
            "after": after,
            "sham": control,
        }


def summary(name, cases):
    errors, widths = [x["error"] for x in cases], np.concatenate([x["calibres"] for x in cases])
    return {
        "edit": name,
        "cases": len(cases),
        "within 0.05": np.mean(np.abs(errors) <= 0.05),
        "median error": np.median(errors),
        "calibre, 5% to 95%": "{:.2f} to {:.2f}".format(*np.percentile(widths, [5, 95])),
        "pixels outside": sum(x["outside"] for x in cases),
        "score": np.mean([x["after"] for x in cases]),
        "sham": np.mean([x["sham"] for x in cases]),
        "sham, either way": np.mean([abs(x["sham"]) for x in cases]),
    }


def milliseconds(scale):
    eye = read_eye(resources.files("skimage") / "data/retina.jpg")
    pixels = cv2.resize(eye.photograph.pixels, None, fx=scale, fy=scale)
    eye = replace(
        eye, photograph=Photograph(pixels), outlines=eye.outlines.moved(lambda x: scale * x)
    )
    took = []
    for _ in range(7):
        start = time.perf_counter()
        simulate(eye, {"TI": 0.8})
        took.append(time.perf_counter() - start)
    return {"megapixels": round(pixels.size / 3e6), "ms an edit": round(1000 * np.median(took))}


if __name__ == "__main__":
    groups = defaultdict(list)
    for folder in sys.argv[2:]:
        for eye in test_eyes(folder, int(sys.argv[1])):
            for case in measures(eye):
                groups[case["edit"]].append(case)
    every = [case for cases in groups.values() for case in cases]
    for case in every:
        side = "up to" if case["asked"] <= BELIEVABLE_RATIO else "over"
        groups[f"asked {side} {BELIEVABLE_RATIO}"].append(case)
    print_table([summary(*group) for group in groups.items()])
    print_table([milliseconds(scale) for scale in (1, 5)])
