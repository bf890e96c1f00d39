"""What becomes of real photographs that are exposed, saved or laid out in other ways.

usage: python benchmarks/pictures.py EYES FOLDER...    (that many test eyes from each folder)
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import spoiled
from support import encoded

from fundus_core import Eye, Refused, predict, read_eye
from fundus_core.cli.output import print_table
from fundus_core.datasets.scan import scan
from fundus_core.photos.read import read_photograph

SCORED = {
    "gain 0.4": lambda p: spoiled.scaled(p, 0.4),
    "gain 0.7": lambda p: spoiled.scaled(p, 0.7),
    "red -15%": lambda p: spoiled.scaled(p, (0.85, 1, 1)),
    "red +15%": lambda p: spoiled.scaled(p, (1.15, 1, 1)),
    "green -15%": lambda p: spoiled.scaled(p, (1, 0.85, 1)),
    "green +15%": lambda p: spoiled.scaled(p, (1, 1.15, 1)),
    "blue +15%": lambda p: spoiled.scaled(p, (1, 1, 1.15)),
    "JPEG 92": lambda p: read_photograph(encoded(p, "JPEG", quality=92)).pixels,
    "on a page": spoiled.on_a_page,
}
CAUGHT = {
    "red-free": spoiled.red_free,
    "overexposed": spoiled.overexposed,
    "squashed to 2:3": spoiled.squashed,
    "two eyes": lambda p: spoiled.side_by_side(p[:, ::-1], p),
    "on its side": np.rot90,
    "upside down": lambda p: np.rot90(p, 2),
}


def outcome(pixels):
    try:
        return read_eye(encoded(np.ascontiguousarray(pixels), "BMP"))
    except Refused as refusal:
        return refusal


def clean_eyes(folder, count):
    entries = [entry for entry in scan(folder).entries if entry.split != "train"]
    for index in np.random.default_rng(0).permutation(len(entries))[:count]:
        if isinstance(eye := outcome(read_photograph(entries[index].path).pixels), Eye):
            yield eye.photograph.pixels, predict(eye).p_glaucoma


if __name__ == "__main__":
    counts = {name: Counter(eyes=0, refused=0, asked=0) for name in SCORED | CAUGHT}
    shifts = {name: [] for name in SCORED}
    for folder in sys.argv[2:]:
        for pixels, score in clean_eyes(folder, int(sys.argv[1])):
            for name, change in (SCORED | CAUGHT).items():
                counts[name]["eyes"] += 1
                if isinstance(eye := outcome(change(pixels)), Refused):
                    counts[name]["refused"] += 1
                    print(f"{folder}, {name}: {eye}", file=sys.stderr)
                    continue
                counts[name]["asked"] += bool(eye.question)
                if name in SCORED:
                    shifts[name].append(abs(predict(eye).p_glaucoma - score))
                elif not eye.question:
                    print(f"{folder}, {name}: scored", file=sys.stderr)
    rows = {name: {"change": name, **counted} for name, counted in counts.items()}
    for name, moved in shifts.items():
        rows[name] |= {"within 0.05": sum(x <= 0.05 for x in moved), "worst": max(moved)}
    print_table(list(rows.values()))
