"""A study's figures in words: what each shows, what it rests on, and what to beware of."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fundus_core.anatomy.sectors import SECTORS
from fundus_core.metrics import agreement, places
from fundus_core.metrics.study_scores import FEWEST_EYES, Estimates, StudyScores
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.saliency.registry import METHODS
from fundus_core.text.sentences import listed

CONTROLS = {"untrained": "an untrained network", "shuffled": "a twin with shuffled labels"}
_REFERENCES = (
    "Area only is the same maps, moved and turned at random. Other eye is the same pair, from two "
    "different eyes. Agreement says something about this eye only where it passes both."
)
_SHARING_NOISE = [m.id for m in METHODS.values() if m.family == METHODS["smoothgrad"].family]
_NOT_PASSED = {
    "fails": "Cannot be told from the control",
    "unclear": "Unclear",
    "too few eyes": "Too few eyes to tell",
}
_SHARED = "The shipped folds share a trunk, so they agree more than separate networks would."
_DISTILLED = (
    "The shipped VGG19 and Xception learned from ResNet50, which raises their agreement with it."
)
_CHECK = (
    f"A method passes if its rho with the control is over {agreement.CLEAR_GAP} below that between sister "
    "folds, on the same eyes, and fails if it is not; it is unclear where the interval allows both. "
    "Passing rules nothing in: pure noise passes too (Binder et al. 2023). "
    f"{_SHARED} Their twins share it too, with all that it learned from outlines."
)
_DISC_BIAS = (
    "Specialists expect early loss of rim at TI and TS, then T, and nasally last, NI before NS. The "
    "shipped recipe favours the disc as a whole. Area only is what maps moved at random would give. "
    "The intervals do not allow for picking the best of six sectors."
)


@dataclass(frozen=True, eq=False)
class Finding:
    title: str
    estimates: Estimates
    sentence: str
    caveats: str

    @property
    def basis(self) -> str:
        cube = self.estimates.cube
        return f"{len(cube.eyes):,} eyes; {cube.empty_maps:,} of {cube.maps:,} maps are empty and left out."

    def rows(self) -> list[dict[str, Any]]:
        """Where a cell has no value, None."""
        return list(json.loads(self.estimates.table.to_json(orient="records", double_precision=4)))


def name_of(key: str) -> str:
    """Of a method, an architecture, a model or a region."""
    if key in METHODS:
        return METHODS[key].title
    family, dash, rest = key.partition("-")
    if family in ARCHITECTURES:
        return f"{ARCHITECTURES[family].title}{' ' * len(dash)}{rest}"
    return "Outside" if key == "B" else key


def budget_note(about: dict[str, Any], methods: Collection[str]) -> str:
    """`about` is what the study says of itself."""
    masks = about["methods"]["scorecam"]["masks"] if "scorecam" in methods else "all"
    return "" if masks == "all" else "Score-CAM is estimated from a budget of masks."


def main_findings(cube: StudyScores) -> Iterator[Finding]:
    yield of_methods(cube)
    for family in cube.models["architecture"].unique():
        yield of_folds(cube, family, same_class=False)
    yield of_architectures(cube, same_class=False)
    for control in CONTROLS:
        yield of_check(cube, control, "architecture", same_class=False)
    yield from (of_mean_scores(cube), of_first_places(cube), of_thinnest_rim(cube))


def of_methods(cube: StudyScores) -> Finding:
    noisy = [name_of(name) for name in cube.methods if name in _SHARING_NOISE]
    shared = f"{listed(noisy)} come from the same noisy copies, which raises their agreement. "
    caveats = f"{shared * (len(noisy) > 1)}{_REFERENCES}"
    return _finding("Method against method", agreement.between_methods(cube), _pairs, caveats)


def of_folds(cube: StudyScores, family: str, *, same_class: bool) -> Finding:
    sisters = cube.part(models=cube.models["architecture"].to_numpy() == family)
    estimates = agreement.between_models(sisters, "model", same_class=same_class)
    return _finding(
        f"Fold against fold, {name_of(family)}", estimates, _pairs, f"{_SHARED} {_REFERENCES}"
    )


def of_architectures(cube: StudyScores, *, same_class: bool) -> Finding:
    estimates = agreement.between_models(cube, "architecture", same_class=same_class)
    caveats = f"The diagonal is between sister folds. {_SHARED} {_DISTILLED} {_REFERENCES}"
    return _finding("Architecture against architecture", estimates, _pairs, caveats)


def of_all_models(cube: StudyScores, *, same_class: bool) -> Finding:
    estimates = agreement.between_models(cube, "model", same_class=same_class)
    return _finding(
        "Model against model", estimates, _pairs, f"{_SHARED} {_DISTILLED} {_REFERENCES}"
    )


def of_check(cube: StudyScores, control: str, by: str, *, same_class: bool) -> Finding:
    estimates = agreement.randomization(cube, control, by, same_class=same_class)
    title = f"Against {CONTROLS[control]}"
    return _finding(title, estimates, lambda _: _verdicts(estimates.table), _CHECK)


def of_mean_scores(cube: StudyScores) -> Finding:
    return _finding("Mean score", places.mean_scores(cube), _leading_sectors, _DISC_BIAS)


def of_first_places(cube: StudyScores) -> Finding:
    return _finding(
        "How often a region ranks first", places.first_places(cube), _leading_sectors, _DISC_BIAS
    )


def of_thinnest_rim(cube: StudyScores) -> Finding:
    caveats = (
        "Other eye pairs each map with another eye's thinnest sector: a method that always marks the "
        "temporal side would do well without reading this eye. Eyes without a cup are left out. "
        "The intervals do not allow for trying several methods."
    )
    return _finding(
        "Top sector on the thinnest rim", places.on_thinnest_rim(cube), _rim_hits, caveats
    )


def _finding(
    title: str, estimates: Estimates, say: Callable[[pd.DataFrame], str], caveats: str
) -> Finding:
    usable = estimates.table[estimates.table["eyes"] >= FEWEST_EYES]
    sentence = say(usable) if len(usable) else f"Too few eyes to tell: that takes {FEWEST_EYES}."
    return Finding(title, estimates, sentence, caveats)


def _pairs(table: pd.DataFrame) -> str:
    pairs = table[table["row"] < table["column"]].sort_values("value")
    if pairs.empty:
        return "There is no second one to compare with."
    least, most = (
        f"{name_of(pair['row'])} and {name_of(pair['column'])} (rho {_with_interval(pair)})"
        for pair in (pairs.iloc[0], pairs.iloc[-1])
    )
    beyond = (pairs["low"] > pairs[["area_only", "other_eye"]].max(axis=1)).sum()
    return (
        f"Agreement is highest between {most}, and lowest between {least}. "
        f"In {beyond} of {len(pairs)} pairs it is clearly above both references, which average "
        f"{pairs['area_only'].mean():.2f} for area only and {pairs['other_eye'].mean():.2f} for another eye."
    )


def _verdicts(table: pd.DataFrame) -> str:
    if (table["verdict"] == "too few eyes").all():
        return "A verdict needs two trained folds of an architecture."
    by_method = {name_of(str(key)): v for key, v in table.groupby("column", sort=False)["verdict"]}
    doubts = {
        words: [
            f"{name} (in {count} of {len(verdicts)})"
            for name, verdicts in by_method.items()
            if (count := (verdicts == verdict).sum())
        ]
        for verdict, words in _NOT_PASSED.items()
    }
    passing = [name for name, verdicts in by_method.items() if (verdicts == "passes").all()]
    return (
        "".join(f"{words}: {listed(names)}. " for words, names in doubts.items() if names)
        + f"Clearly different from the control every time: {listed(passing)}."
    )


def _leading_sectors(table: pd.DataFrame) -> str:
    sectors = table[table["column"].isin(SECTORS)].assign(lead=lambda t: t["low"] - t["area_only"])
    best = sectors.loc[sectors.groupby("row", sort=False)["lead"].idxmax()]
    clear = best[best["lead"] > 0].groupby("column")["row"]
    leaders = "; ".join(
        f"{sector} for {listed(map(name_of, methods))}" for sector, methods in clear
    )
    if not leaders:
        return "No sector is clearly above what area alone gives."
    return f"The sector most clearly above what area alone gives is {leaders}." + (
        f" None is clearly above it for {listed(map(name_of, rest))}."
        if len(rest := best[best["lead"] <= 0]["row"])
        else ""
    )


def _rim_hits(table: pd.DataFrame) -> str:
    clear = table[table["gap_low"] > 0]["row"]
    return (
        f"The top sector is the thinnest in {table['value'].min():.0%} to {table['value'].max():.0%} of "
        f"maps, by method. Clearly more often than both references: {listed(map(name_of, clear))}."
    )


def _with_interval(cell: pd.Series) -> str:
    return f"{cell['value']:.2f}, {cell['low']:.2f} to {cell['high']:.2f}"
