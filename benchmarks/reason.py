"""Measure how often the default headline is right, and write the trust panel's track record.

Notches and evenly enlarged cups are planted in RIM-ONE DL's normal test eyes. GRAPE gives eyes with
glaucoma at two visits, and OCT. Maps go to the dashboard's cache, so a run can be resumed.

usage: python benchmarks/reason.py RIM_ONE_DL GRAPE
"""

import random
import sys
from collections import Counter, defaultdict
from statistics import fmean

from scipy import stats
from tqdm import tqdm

from fundus_core import FundusError, simulate
from fundus_core.anatomy.sectors import SECTORS
from fundus_core.datasets import grape
from fundus_core.datasets.scan import scan
from fundus_core.locations import cache_folder
from fundus_core.metrics.locating import half_of
from fundus_core.models.catalogue import ensemble
from fundus_core.saliency.registry import DEFAULT_METHOD, METHODS
from fundus_core.study.known_cases import NOTCH
from fundus_core.tasks.explanation import explanations
from fundus_core.tasks.reading import eyes_of, only_eye, open_case
from fundus_core.tasks.track_record import Rate, save_track_records
from fundus_core.worker.cache import Results

HEALTHY_EYES, PAIRS = 60, 100
EVEN = (0.4, 0.6)  # the parts of the rim's width that an even enlargement takes
METHOD = METHODS[DEFAULT_METHOD]
MODELS = [ensemble(), *(model for model in ensemble().members if model.fold == 1)]
CACHE = Results(cache_folder())


def cached(tasks):
    results = []
    for task in tasks:
        if (result := CACHE.get(task)) is None:
            CACHE.put(task, result := task.result())
        results.append(result)
    return results


def sided_eye(entry):
    try:
        eye = only_eye(eyes_of(open_case(entry), cached))
    except FundusError:
        return None
    return eye if eye.side else None


def located(eye):
    """Give each model's location for the eye."""
    maps = explanations(eye, [(model, METHOD, {}) for model in MODELS], cached)
    return {each.model: each.location() for each in maps}


def shuffled(items):
    return random.Random(0).sample(items, len(items))


def planted_cases(folder):
    """Yield (test, patient, answer, locations). RIM-ONE DL names no patients, so an eye is one."""
    entries = [x for x in scan(folder).entries if (x.split, x.diagnosis) == ("test", "normal")]
    eyes = filter(None, map(sided_eye, shuffled(entries)))
    for n, eye in zip(tqdm(range(HEALTHY_EYES), "RIM-ONE DL"), eyes, strict=False):
        yield "healthy", n, None, located(eye)
        yield "even", n, None, located(simulate(eye, {"all": EVEN[n % len(EVEN)]}))
        for sector in (SECTORS[x % len(SECTORS)] for x in (n, n + 2)):
            yield "notch", n, sector, located(simulate(eye, {sector: NOTCH}))


def real_cases(folder):
    """Yield (patient, worse half by OCT, locations at the first visit, those at the next)."""
    entries, series = scan(folder).entries, defaultdict(list)
    for entry in sorted(entries, key=grape.visit_of):
        series[entry.patient, entry.side].append(entry)
    worse = grape.worse_halves(entries)
    pairs = shuffled([visits[:2] for _, visits in sorted(series.items()) if len(visits) > 1])
    for first, second in tqdm(pairs[:PAIRS], "GRAPE"):
        if all(eyes := [sided_eye(first), sided_eye(second)]):
            yield first.patient, first in worse and worse[first].by_oct, *map(located, eyes)


def outcomes(model, planted, real):
    """Yield (measure, patient, whether it holds) for each case that a measure counts."""
    for test, patient, sector, locations in planted:
        place = locations[model]
        yield f"{test}_sector", patient, place.extent == "sector"
        yield f"{test}_all_round", patient, place.extent == "all round"
        yield f"{test}_none", patient, place.extent == "none"
        if sector and place.leader:
            yield "sector_right", patient, place.leader == sector
        if sector and place.half:
            yield "half_right_of_any_notch", patient, place.half == half_of(sector)
            if half_of(sector):
                yield "half_right", patient, place.half == half_of(sector)
    for patient, by_oct, firsts, seconds in real:
        first, second = firsts[model], seconds[model]
        yield (
            "glaucoma_named",
            patient,
            bool(first.leader or first.half) or first.extent == "all round",
        )
        yield "glaucoma_on_rim", patient, bool(first.sectors)
        yield "glaucoma_none", patient, first.extent == "none"
        if not first.half:
            continue
        yield "next_visit_names_half", patient, bool(second.half)
        if second.half:
            others = [x[model].half for who, _, _, x in real if who != patient and x[model].half]
            yield "next_visit", patient, first.half == second.half
            yield "other_eye", patient, fmean(first.half == half for half in others)
        if by_oct:
            yield "oct", patient, first.half == by_oct


def rates(outcomes):
    """Give each measure's share. Its Jeffreys interval counts a patient's cases as one."""
    cases = defaultdict(list)
    for measure, patient, holds in outcomes:
        cases[measure].append((patient, holds))
    found = {}
    for measure, own in sorted(cases.items()):
        share, patients = fmean(holds for _, holds in own), len({who for who, _ in own})
        low, high = stats.beta(share * patients + 0.5, (1 - share) * patients + 0.5).interval(0.95)
        bounds = (share, min(low, share), max(high, share))
        found[measure] = Rate(*(round(float(x), 3) for x in bounds), len(own))
    return found


if __name__ == "__main__":
    planted, real = list(planted_cases(sys.argv[1])), list(real_cases(sys.argv[2]))
    records = {model: rates(outcomes(model, planted, real)) for model in MODELS}
    save_track_records(records, METHOD)
    for model, record in records.items():
        print(f"\n{model.title}. GRAPE: {dict(Counter(x[model].extent for _, _, x, _ in real))}")
        for measure, (share, low, high, cases) in record.items():
            print(f"  {measure:24} {share:4.0%} ({low:.0%} to {high:.0%}) of {cases}")
