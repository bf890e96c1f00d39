"""How well GRAPE's consecutive visits register, and how much the measures of a stable eye vary.

usage: python benchmarks/visits.py GRAPE

It writes assets/variation.json. An eye is stable if none of GRAPE's three criteria finds progression.
"""

import itertools
import json
import sys
from collections import defaultdict

import numpy as np
from sklearn.model_selection import GroupKFold

from fundus_core.datasets.patients import timeline
from fundus_core.datasets.scan import scan
from fundus_core.models.catalogue import select_models
from fundus_core.tasks import variation
from fundus_core.tasks.batch import read_eyes
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.prediction import predict_each
from fundus_core.tasks.reading import segmenter_version
from fundus_core.tasks.visits import near_disc, registration_task

MODELS = select_models("all")


def series_in(folder):
    eyes = defaultdict(list)
    for entry in scan(folder).entries:
        eyes[entry.patient, entry.side].append(entry)
    return [[x[n] for n in timeline(x)[0]] for x in eyes.values() if len(x) > 1]


def is_stable(entry):
    return [cell for name, cell in entry.columns if name.startswith("Progression")] == ["0"] * 3


def share(flags):
    return f"{sum(flags)} of {len(flags)}, {np.mean(flags):.1%}"


def usual(changes):
    return np.quantile(np.abs(changes), 0.95, axis=0)


def limits_of(changes, same_camera):
    """A photograph does not say which camera took it, so the limit has to hold either way."""
    return np.maximum(usual(changes[same_camera]), usual(changes[~same_camera]))


def main(folder):
    errors, strangers, stable, last = [], [], [], {}
    for series in series_in(folder):
        eyes = [near_disc(x) if isinstance(x, Eye) else None for _, x in read_eyes(series)]
        for one, other in itertools.pairwise(eyes):
            errors.append(registration_task(one, other).result() if one and other else None)
        if eye := next(filter(None, eyes), None):
            if eye.side in last:
                strangers.append(registration_task(last[eye.side], eye).result().holds)
            last[eye.side] = eye
        if is_stable(series[0]):
            scored = predict_each(zip(eyes, eyes, strict=True), MODELS)
            values = [variation.measures_of(x, p.p_glaucoma) if x else {} for x, p in scored]
            for (a, before), (b, after) in itertools.pairwise(zip(series, values, strict=True)):
                if len(before) == len(after) == len(variation.MEASURES):
                    cameras = {dict(x.columns)["Acquisition Device"] for x in (a, b)}
                    changes = [variation.change(x, before[x], after[x]) for x in before]
                    stable.append((a.patient, len(cameras) == 1, b.years - a.years, changes))

    print(
        "Registered:", share([bool(x and x.holds) for x in errors]), "refused:", errors.count(None)
    )
    print(f"Median error: {np.median([x.error for x in errors if x]):.3f} disc diameters")
    print("Another patient's eye passed:", share(strangers))
    patients, same_camera, years, changes = map(np.array, zip(*stable, strict=True))
    print(f"{len(stable)} pairs of {len({*patients})} patients, {np.median(years):.1f} years apart")
    print(variation.MEASURES)
    for name, chosen in {"All": years > -1, "One camera": same_camera, "Two": ~same_camera}.items():
        print(name, chosen.sum(), usual(changes[chosen]).round(3))
    beyond = np.zeros(changes.shape, bool)
    for known, unseen in GroupKFold(5).split(changes, groups=patients):
        beyond[unseen] = np.abs(changes[unseen]) > limits_of(changes[known], same_camera[known])
    print(
        "Beyond the limits of other patients:", beyond.mean(axis=0).round(3), share(beyond.any(1))
    )
    limits = limits_of(changes, same_camera).round(3).tolist()
    record = {
        "format": variation.FORMAT,
        "pairs": len(stable),
        "any_beyond": round(float(beyond.any(axis=1).mean()), 3),
        "limits": dict(zip(variation.MEASURES, limits, strict=True)),
        "segmenter": segmenter_version(),
        "models": {model.name: model.digest for model in MODELS},
    }
    variation.FILE.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
