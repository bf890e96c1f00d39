"""Which photographs the disc finder and the segmenter never learn from."""

import numpy as np

from fundus_core.datasets import hygd, refuge
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.patients import patient_groups

_SHARES = {refuge.NAME: 0.25, hygd.NAME: 0.27}
UNSEEN_CAMERA = "ACRIMA"


def held_out(entries: list[Entry]) -> list[Entry]:
    """Every test split, all of ACRIMA, and a seeded quarter of REFUGE's and HYGD's patients."""
    held = [entry for entry in entries if entry.split == "test" or entry.dataset == UNSEEN_CAMERA]
    for dataset, share in _SHARES.items():
        members = [entry for entry in entries if entry.dataset == dataset]
        groups = patient_groups(members)
        chosen: list[Entry] = []
        for group in np.random.default_rng(0).permutation(sorted(set(groups))):
            if len(chosen) >= share * len(members):
                break
            chosen += [entry for entry, own in zip(members, groups, strict=True) if own == group]
        held += chosen
    return held
