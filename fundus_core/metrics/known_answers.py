"""How each method did in the tests with a known answer, and the ranking that joins the tests.

Every statistic takes weights, (draws, cases), and gives a value and its chance level for each draw.
The first draw is the data as they are, and the others resample the patients.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fundus_core.anatomy.sectors import SECTORS
from fundus_core.metrics.study_scores import FEWEST_EYES, mean_over, ratio

SCORES = {"mean": "Mean per sector", "paper": "Paper's score"}
# Each test's weight. OCT and the visual field are two views of one test, real damage.
TESTS = {"notch": 1, "marker": 1, "oct": 0.5, "field": 0.5, "repeat": 1, "removal": 1}
RIM = "rim"  # stands among the methods for a reference: the thinnest rim, by the outlines
ALL = "all"
_RESAMPLES = 1000
_POINT = 0.01  # a smaller gap between two methods does not show on the screen
_SUPERIOR, _INFERIOR = ([SECTORS.index(x) for x in half] for half in (("TS", "NS"), ("TI", "NI")))
Draws = np.ndarray  # (value or chance, draws)


@dataclass(frozen=True, eq=False)
class KnownScores:
    """The results by one of SCORES.

    `cells` has a row for each test, method and architecture or ALL: its cases, value, 95% interval
    (low, high), chance, and `lead` with its interval. A lead is 0 at chance and 1 if always right.
    A cell is `ranked` if it counts towards `overall`, which has each method's mean lead with its
    interval, best first, and whether that is `below_best` beyond doubt.
    """

    cells: pd.DataFrame
    overall: pd.DataFrame


def score_known_answers(
    rows: pd.DataFrame, score: str, edits: Mapping[str, str | None], last: Collection[str] = ()
) -> KnownScores:
    """Score a study's rows. `edits` names, by method, the test that must not rank it.

    The methods in `last` come after all others.
    """
    patients, names = pd.factorize(rows["patient"], sort=True)
    even = np.full(len(names), 1 / len(names))
    resampled = np.random.default_rng(0).multinomial(len(names), even, _RESAMPLES)
    weights = np.vstack([np.ones(len(names)), resampled]).astype(np.float32)
    rows = rows.assign(patient=patients, sectors=[_sectors(x) for x in rows[score]])

    cells, leads = [], {}
    for test, method, by_model in _groups(rows):
        drawn = {
            name: _STATISTICS[test](cases, weights[:, cases["patient"].tolist()])
            for name, cases in by_model.items()
        }
        # An architecture with too few cases would add only noise to the mean.
        enough = [name for name, cases in by_model.items() if len(cases) >= FEWEST_EYES]
        pooled = enough or list(drawn)
        drawn[ALL] = mean_over(np.array([drawn[name] for name in pooled]), axis=0)
        counts = {name: len(cases) for name, cases in by_model.items()}
        counts[ALL] = min(counts[name] for name in pooled)
        is_ranked = bool(enough) and method != RIM and edits.get(method) != test
        for name, (value, chance) in drawn.items():
            lead = ((value - chance) / np.maximum(1 - chance, 1e-6)).clip(-1, 1)
            cell = {"test": test, "method": method, "architecture": name, "cases": counts[name]}
            cell |= _estimate(value, "value", "") | {"chance": chance[0]}
            cells.append(cell | _estimate(lead, "lead", "lead_") | {"ranked": is_ranked})
            if name in enough and is_ranked and np.isfinite(lead[0]):
                leads[(test, name), method] = lead
    columns = "test method architecture cases value low high chance lead lead_low lead_high ranked"
    return KnownScores(pd.DataFrame(cells, columns=columns.split()), _overall(leads, last))


def counted(rows: pd.DataFrame) -> pd.Series:
    """Mark the rows whose case has a known answer for its model.

    The model must have responded to a notch. A marker control must answer by the mark alone, and
    the reference for removal must get the other answer.
    """
    follows_mark = (rows["margin_before"] < 0) & (rows["margin"] > 0)
    is_removed = rows["deletion"].map(lambda curve: curve is not None and curve[-1] < 0)
    is_fit = (follows_mark | (rows["test"] != "marker")) & (
        is_removed | (rows["test"] != "removal")
    )
    return rows["has_map"] & is_fit


def removal_areas(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each method's mean areas under its curves, and those of random orders as "random"."""
    cases = rows[(rows["test"] == "removal") & counted(rows)]
    at_random = cases.drop_duplicates(["photograph", "model"]).assign(
        method="random",
        deletion=lambda x: x["random_deletion"],
        insertion=lambda x: x["random_insertion"],
    )
    each = [
        {"method": method, "explained_class": explained, "cases": len(part)}
        | {
            kind: _area(part, kind, np.ones((1, len(part))))[0]
            for kind in ("deletion", "insertion")
        }
        for (method, explained, _), part in pd.concat([cases, at_random]).groupby(
            ["method", "explained_class", "model"]
        )
    ]
    table = pd.DataFrame(each, columns=["method", "explained_class", "deletion", "insertion"])
    return table.groupby(["method", "explained_class"], as_index=False).mean()


def _groups(rows: pd.DataFrame) -> Iterator[tuple[str, str, dict[str, pd.DataFrame]]]:
    """Each test and method, with its cases for each architecture."""
    usable = rows[counted(rows)].astype(object)  # which is several times faster to split
    for test in TESTS:
        cases = usable[usable["test"] == test]
        if test in ("oct", "field", "repeat"):
            eyes = cases.dropna(subset="rim").drop_duplicates("photograph")
            # The thinner the rim, the larger the value. None is 0, which would mean no top sector.
            thinness = [1 - np.asarray(widths) for widths in eyes["rim"]]
            rims = eyes.assign(method=RIM, architecture=RIM, sectors=thinness)
            cases = pd.concat([cases, rims], ignore_index=True)
        if test == "repeat":
            cases = _with_next_visit(cases)
        by_method: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        for (method, architecture), part in cases.groupby(["method", "architecture"]):
            by_method[str(method)][str(architecture)] = part
        yield from ((test, *each) for each in by_method.items())


def _with_next_visit(rows: pd.DataFrame) -> pd.DataFrame:
    series = rows.sort_values("visit").groupby(["patient", "eye", "architecture", "method"])
    return rows.assign(following=series["sectors"].shift(-1)).dropna(subset="following")


def _sectors(regions: np.ndarray | None) -> np.ndarray:
    return np.zeros(len(SECTORS)) if regions is None else regions[: len(SECTORS)]


def _top(sectors: pd.Series) -> np.ndarray:
    """Each map's top sector, or NaN, which equals nothing, if all six are alike."""
    values = np.stack(sectors.tolist())
    return np.where(np.ptp(values, axis=1) > 0, values.argmax(axis=1), np.nan)


def _planted(cases: pd.DataFrame, weights: np.ndarray) -> Draws:
    planted = np.array([SECTORS.index(sector) for sector in cases["planted"]])
    return _matches(_top(cases["sectors"]), planted, cases, weights)


def _repeated(cases: pd.DataFrame, weights: np.ndarray) -> Draws:
    return _matches(_top(cases["sectors"]), _top(cases["following"]), cases, weights)


def _matches(
    top: np.ndarray, answer: np.ndarray, cases: pd.DataFrame, weights: np.ndarray
) -> Draws:
    """How often the top sector is the case's answer, and how often it is another patient's."""
    same, patients = top[:, None] == answer, cases["patient"].to_numpy()
    hits = ratio(weights @ same.diagonal(), weights.sum(axis=1))
    return np.array([hits, _over_pairs(same, patients[:, None] != patients, weights)])


def _worse_half(cases: pd.DataFrame, weights: np.ndarray) -> Draws:
    """The AUC of the map's lean towards the inferior half. A fixed lean gains nothing by it."""
    values = np.stack(cases["sectors"].tolist())
    gap = values[:, _INFERIOR].sum(axis=1) - values[:, _SUPERIOR].sum(axis=1)
    lean = np.nan_to_num(ratio(gap, np.abs(values).sum(axis=1)))
    inferior = cases["worse_half"].to_numpy() == "inferior"
    in_order = (np.sign(lean[:, None] - lean) + 1) / 2
    auc = _over_pairs(in_order, inferior[:, None] & ~inferior, weights)
    return np.array([auc, np.full_like(auc, 0.5)])


def _removed(cases: pd.DataFrame, weights: np.ndarray) -> Draws:
    """The insertion area less the deletion area, in the map's order and in random ones."""
    return np.array(
        [
            _area(cases, f"{order}insertion", weights) - _area(cases, f"{order}deletion", weights)
            for order in ("", "random_")
        ]
    )


def _area(cases: pd.DataFrame, column: str, weights: np.ndarray) -> np.ndarray:
    """The mean curve's mean height, where the reference eye is 0 and the eye itself is 1."""
    curves, (eye, reference) = (
        np.stack(cases[column].tolist()),
        np.stack(cases["deletion"].tolist())[:, [0, -1]].T,
    )
    heights = np.trapezoid(curves, dx=1 / (curves.shape[1] - 1)) - reference
    return ratio(weights @ heights, weights @ (eye - reference))


def _over_pairs(values: np.ndarray, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of a (cases, cases) matrix over the marked pairs."""
    sums, counts = (
        ((weights @ x.astype(np.float32)) * weights).sum(axis=1) for x in (values * pairs, pairs)
    )
    return ratio(sums, counts)


def _overall(
    leads: Mapping[tuple[tuple[str, str], str], np.ndarray], last: Collection[str]
) -> pd.DataFrame:
    """Join the leads, which are by (test, architecture) and method.

    A method that lacks a test or an architecture gains or loses nothing by its being hard or easy.
    """
    tests = list(dict.fromkeys(test for test, _ in leads))
    methods = list(dict.fromkeys(method for _, method in leads))
    columns = ["method", "lead", "low", "high", "below_best"]
    if not leads:
        return pd.DataFrame(columns=columns)
    unknown = np.full(_RESAMPLES + 1, np.nan)
    table = np.array([[leads.get((t, m), unknown) for m in methods] for t in tests])
    architectures = Counter(test for test, _ in tests)
    shares = np.array([TESTS[test] / architectures[test] for test, _ in tests])[:, None, None]

    def over_tests(values: np.ndarray) -> np.ndarray:
        return ratio(np.nansum(shares * values, axis=0), (shares * np.isfinite(values)).sum(axis=0))

    typical = mean_over(table, axis=1)[:, None]
    overall = over_tests(table - typical) + over_tests(typical)
    order = sorted(range(len(methods)), key=lambda n: (methods[n] in last, -overall[n, 0]))
    each = [
        {"method": methods[n], **_estimate(overall[n], "lead", "")}
        | {"below_best": _estimate(overall[order[0]] - overall[n], "gap", "")["low"] > _POINT}
        for n in order
    ]
    return pd.DataFrame(each, columns=columns)


def _estimate(draws: np.ndarray, name: str, prefix: str) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all may be NaN
        low, high = np.nanpercentile(draws[1:], [2.5, 97.5])
    return {name: float(draws[0]), f"{prefix}low": float(low), f"{prefix}high": float(high)}


_STATISTICS: dict[str, Callable[[pd.DataFrame, np.ndarray], Draws]] = {
    "notch": _planted,
    "marker": _planted,
    "oct": _worse_half,
    "field": _worse_half,
    "repeat": _repeated,
    "removal": _removed,
}
