"""Studies of made-up maps, whose answers are known. Nothing here is a result."""

import itertools

import numpy as np
import pyarrow as pa

from fundus_core.anatomy.sectors import REGIONS, SCHEMES, SECTORS
from fundus_core.metrics import bins
from fundus_core.photos.read import file_digest
from fundus_core.saliency.registry import METHODS, settings_of
from fundus_core.study.files import FORMAT, Study
from fundus_core.study.rows import COUNT, SCHEMA, WIDTH
from fundus_core.tasks.provenance import method_provenance

_BINS, _WIDE = 2 * bins.WEDGES + 1, len(bins.regions_of_wide_wedges(SCHEMES["90-45-90"]))
_COUNTED = {n: n.split("_")[0] for n in SCHEMA.names if n.startswith(("kept_", "moved_"))}


def made_up_study(
    folder,
    eyes,
    families=("resnet50", "vgg19"),
    folds=2,
    methods=("gradcam", "guided", "grad"),
    first=None,
    last_method_on=None,
):
    """Guided depends on the eye alone. Grad is noise. Any other method follows the eye's thinnest rim
    on a trained model, and is noise on a control."""
    study, rng = Study(folder), np.random.default_rng(0)
    models = [(f"{f}-untrained", f, "untrained") for f in families]
    for family, fold in itertools.product(families, range(1, folds + 1)):
        models += [
            (f"{family}-{fold}", family, ""),
            (f"{family}-{fold}-shuffled", family, "shuffled"),
        ]

    def noise():
        return (1000 * rng.random(_BINS) ** 40 + (np.arange(_BINS) == 0)).astype(COUNT)

    with study.writing():
        settings = _provenance([*methods, "scorecam"])
        study.describe({"format": FORMAT, "left_out": {}, "models": {}, "methods": settings})
        for eye in range(eyes):
            wedge = rng.choice([0, 13, 21, 36, 51, 59])  # the middle of each sector
            rim = np.ones(bins.WEDGES, WIDTH)
            rim[wedge] = 0
            own, on_rim, rows = noise(), noise(), []
            on_rim[wedge] = 10**5
            computed = methods if eye < (last_method_on or eyes) else methods[:-1]
            for (model, family, control), method in itertools.product(models, computed):
                is_noise = method == "grad" or control
                kept = own if method == "guided" else noise() if is_noise else on_rim
                moved = rng.integers(1, 99, (bins.MOVES, _WIDE)).astype(COUNT)
                counts = {"kept": kept.tobytes(), "moved": moved.tobytes()}
                rows.append(
                    {
                        "dataset": f"set {eye % 3 // 2}",
                        "image": first.name if first and not eye else f"{eye}.jpg",
                        "label": ("normal", "glaucoma")[eye % 2],
                        "photograph": file_digest(first) if first and not eye else str(eye),
                        "model": model,
                        "architecture": family,
                        "control": control,
                        "method": method,
                        "explained_class": "glaucoma",
                        "rim": rim.tobytes(),
                        "area": np.ones(_BINS, COUNT).tobytes(),
                    }
                    | {name: counts[counted] for name, counted in _COUNTED.items()}
                )
            study.add(pa.Table.from_pylist(rows, SCHEMA))
    return study


def made_up_known_answers(study, cases, methods=("gradcam", "guided", "grad", "occlusion")):
    """Grad is noise, and every other method always gives the known answer."""
    results, rng, rows = study.known_answers, np.random.default_rng(0), []
    falling, even = 4 - 8 * np.linspace(0, 1, 15) ** 0.25, np.linspace(4, -4, 15)
    for n, family, method in itertools.product(range(cases), ("resnet50", "vgg19"), methods):
        sector, half = SECTORS[n % 6], ("superior", "inferior")[n % 2]
        planted = {"planted": sector, "margin_before": -3}
        deletion = even if method == "grad" else falling
        curves = {"deletion": deletion, "insertion": -deletion}
        curves |= {"random_deletion": even, "random_insertion": -even}
        for test, top, more in [
            ("notch", sector, planted),
            ("marker", sector, planted | {"model": f"{family}-marker"}),
            ("oct", ("TS", "NI")[n % 2], {"worse_half": half}),
            ("field", ("NS", "TI")[n % 2], {"worse_half": half}),
            ("repeat", sector, {"visit": 1}),
            ("repeat", sector, {"visit": 2, "photograph": f"{n} again"}),
            ("removal", sector, curves),
        ]:
            answer = np.array([region == top for region in REGIONS], float)
            scores = rng.dirichlet(np.ones(7)) if method == "grad" else answer
            rows.append(
                {"test": test, "planted": "", "photograph": str(n), "patient": str(n), "eye": "OD"}
                | {"model": f"{family}-1", "architecture": family, "method": method}
                | {"explained_class": "glaucoma", "margin": 4, "has_map": True}
                | {"rim": 0.2 - 0.1 * answer[:6], "mean": scores, "paper": scores}
                | more
            )
    about = {
        "models": dict.fromkeys(("resnet50-marker", "vgg19-marker"), ""),
        "methods": _provenance(methods),
        "edits": {method: METHODS[method].edit for method in methods},
    }
    with results.writing():
        results.describe(results.check(about))
        results.add(pa.Table.from_pylist(rows, results.schema))
    return study


def _provenance(methods):
    families = {method: METHODS[method].family for method in methods}
    return {method: method_provenance(x, settings_of(x, {})) for method, x in families.items()}
