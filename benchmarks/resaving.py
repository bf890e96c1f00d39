"""How far lossy saving moves a score, from the photograph alone.

usage: python benchmarks/resaving.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from saved_forms import LOSSY
from support import encoded

from fundus_core import Refused, read_eye
from fundus_core.datasets.scan import scan
from fundus_core.networks.catalogue import select_models
from fundus_core.photos.read import read_photograph
from fundus_core.pipeline.prediction import predict_each

EYES = 24
FORMS = {
    "JPEG 92": lambda pixels: encoded(pixels, "JPEG", quality=92),
    "palette": LOSSY["png palette"],
}


def scores(pictures, form, models):
    def eye(pixels):
        try:
            return read_eye(form(pixels))
        except Refused:
            return None

    predictions = predict_each(enumerate(map(eye, pictures)), models)
    return np.array([[*p.models.values()] if p else [np.nan] * len(models) for _, p in predictions])


if __name__ == "__main__":
    entries, models = (
        [e for e in scan(sys.argv[1]).entries if e.split != "train"],
        select_models("all"),
    )
    chosen = np.random.default_rng(0).permutation(len(entries))[:EYES]
    pictures = [read_photograph(entries[n].path).pixels for n in chosen]
    clean, families = scores(pictures, encoded, models), np.array([m.family for m in models])
    groups = {family: families == family for family in families} | {"all": families != ""}
    for name, form in FORMS.items():
        changes = scores(pictures, form, models) - clean
        for group, members in groups.items():
            shifts = np.abs(changes[np.isfinite(changes[:, 0])][:, members].mean(axis=1))
            print(
                f"{name}, {group}: {(shifts <= 0.05).sum()} of {len(shifts)} within 0.05, "
                f"worst {shifts.max():.2f}"
            )
