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
from fundus_core.text.words import listed, region_label

CONTROLS = {"untrained": "an untrained network", "shuffled": "a model trained on shuffled labels"}
_REFERENCES = (
    "Area only is the same maps, moved and turned at random. Other eye is the same pair, from two "
    "different eyes. Only agreement above both shows that the maps follow the eye itself."
)
SHARING_NOISE = [m.id for m in METHODS.values() if m.family == METHODS["smoothgrad"].family]
_NOT_PASSED = {
    "fails": "Cannot be told from the control",
    "unclear": "Unclear",
    "too few eyes": "Too few eyes to tell",
    "no sister fold": "No sister fold to compare with",
    "no control": "No control to compare with",
}
_SHARED = (
    "Sister folds are models of one architecture, each trained on a different part of the data. "
    "The shipped ones share their early layers, so they agree more than separate networks would."
)
_DISTILLED = (
    "The shipped VGG19 and Xception learned from ResNet50, which raises their agreement with it."
)
_CHECK = (
    f"A method passes if its rho with the control is over {agreement.CLEAR_GAP} below that between sister "
    "folds, on the same eyes, and fails if it is not; it is unclear where the interval allows both. "
    "Passing rules nothing in: pure noise passes too (Binder et al. 2023). "
    f"{_SHARED} The controls trained on shuffled labels share those layers too, with all that the "
    "layers learned from outlines."
)
_DISC_BIAS = (
    "Specialists expect early loss of rim at TI and TS, then T, and nasally last, NI before NS. The "
    "shipped recipe favours the disc as a whole. Area only is what maps moved at random would give. "
    "The intervals do not allow for picking the best of six sectors."
)


_TOO_FEW = (
    f"Too few eyes to tell: a finding needs {FEWEST_EYES} that have all of this figure's maps."
)


@dataclass(frozen=True, eq=False)
class StudyFigure:
    """One figure of a study: its cells, the sentence that sums them up, and what to beware of."""

    title: str
    estimates: Estimates
    sentence: str
    caveats: str

    @property
    def basis(self) -> str:
        """How many eyes and maps the figure rests on."""
        scores = self.estimates.scores
        empty = f"{scores.empty_maps:,} of {scores.maps:,} maps are empty and left out"
        return f"{len(scores.eyes):,} eyes; {empty}."

    def rows(self) -> list[dict[str, Any]]:
        """Give a row for each cell, with None where it has no value."""
        return list(json.loads(self.estimates.table.to_json(orient="records", double_precision=4)))


def name_of(key: str) -> str:
    """Give the name that readers see for a method, an architecture, a model or a region."""
    if key in METHODS:
        return METHODS[key].title
    architecture, dash, rest = key.partition("-")
    if architecture in ARCHITECTURES:
        return f"{ARCHITECTURES[architecture].title}{' ' * len(dash)}{rest}"
    return region_label(key)


def budget_note(about: dict[str, Any], methods: Collection[str]) -> str:
    """Say so if Score-CAM is among the methods and was estimated. `about` is `Study.about()`."""
    masks = about["methods"]["scorecam"]["masks"] if "scorecam" in methods else "all"
    return "" if masks == "all" else "Score-CAM is estimated from a budget of masks."


def main_findings(scores: StudyScores) -> Iterator[StudyFigure]:
    """Make the figures that `fundus findings` reports."""
    yield of_methods(scores)
    for architecture in scores.models["architecture"].unique():
        yield of_folds(scores, architecture, same_class=False)
    yield of_architectures(scores, same_class=False)
    for control in CONTROLS:
        yield of_check(scores, control, "architecture", same_class=False)
    yield from (of_mean_scores(scores), of_first_places(scores), of_thinnest_rim(scores))


def of_methods(scores: StudyScores) -> StudyFigure:
    noisy = [name_of(name) for name in scores.methods if name in SHARING_NOISE]
    shared = f"{listed(noisy)} come from the same noisy copies, which raises their agreement. "
    caveats = f"{shared * (len(noisy) > 1)}{_REFERENCES}"
    missing = _needs_second("method", scores.methods)
    estimates = agreement.between_methods(scores)
    return _figure("Method against method", estimates, _pairs, caveats, missing)


def of_folds(scores: StudyScores, architecture: str, *, same_class: bool) -> StudyFigure:
    sisters = scores.part(models=scores.models["architecture"].to_numpy() == architecture)
    estimates = agreement.between_models(sisters, "model", same_class=same_class)
    title = f"Fold against fold, {name_of(architecture)}"
    missing = _needs_second("fold of the same architecture", estimates.scores.models["model"])
    return _figure(title, estimates, _pairs, f"{_SHARED} {_REFERENCES}", missing)


def of_architectures(scores: StudyScores, *, same_class: bool) -> StudyFigure:
    estimates = agreement.between_models(scores, "architecture", same_class=same_class)
    caveats = f"The diagonal is between sister folds. {_SHARED} {_DISTILLED} {_REFERENCES}"
    missing = _needs_second("architecture", set(estimates.scores.models["architecture"]))
    return _figure("Architecture against architecture", estimates, _pairs, caveats, missing)


def of_all_models(scores: StudyScores, *, same_class: bool) -> StudyFigure:
    estimates = agreement.between_models(scores, "model", same_class=same_class)
    caveats = f"{_SHARED} {_DISTILLED} {_REFERENCES}"
    missing = _needs_second("model", estimates.scores.models["model"])
    return _figure("Model against model", estimates, _pairs, caveats, missing)


def of_check(scores: StudyScores, control: str, by: str, *, same_class: bool) -> StudyFigure:
    estimates = agreement.randomization(scores, control, by, same_class=same_class)
    of_control = scores.computed[:, scores.models["control"] == control]
    lacking = [name_of(x) for k, x in enumerate(scores.methods) if not of_control[..., k].any()]
    missing = None
    if lacking and len(scores.eyes):
        missing = (
            f"The control is missing: these eyes have no maps from {CONTROLS[control]} for "
            f"{listed(lacking)}. `fundus study --control-eyes` adds them, if the model has that control."
        )
    elif set(estimates.table["verdict"]) == {"no sister fold"}:
        missing = (
            "A sister fold is missing. A verdict needs two trained models of one architecture, "
            "whose agreement is the yardstick for the control's."
        )
    title = f"Against {CONTROLS[control]}"
    return _figure(title, estimates, lambda _: _verdicts(estimates.table), _CHECK, missing)


def of_mean_scores(scores: StudyScores) -> StudyFigure:
    return _figure("Mean score", places.mean_scores(scores), _leading_sectors, _DISC_BIAS)


def of_first_places(scores: StudyScores) -> StudyFigure:
    estimates = places.first_places(scores)
    return _figure("How often a region ranks first", estimates, _leading_sectors, _DISC_BIAS)


def of_thinnest_rim(scores: StudyScores) -> StudyFigure:
    caveats = (
        "Other eye pairs each map with another eye's thinnest sector: a method that always marks the "
        "temporal side would do well without reading this eye. Eyes without a cup are left out. "
        "The intervals do not allow for trying several methods."
    )
    missing = None
    if scores.eyes["thinnest"].max() < 0:
        missing = "The cup's outline is missing from all of these eyes, so no rim was measured."
    estimates = places.on_thinnest_rim(scores)
    return _figure("Top sector on the thinnest rim", estimates, _rim_hits, caveats, missing)


def _needs_second(kind: str, present: Collection[str]) -> str | None:
    if len(present) > 1:
        return None
    there = f"only {listed(map(name_of, present))}" if len(present) else "none"
    return f"A second {kind} is missing: there is {there} to compare."


def _figure(
    title: str,
    estimates: Estimates,
    say: Callable[[pd.DataFrame], str],
    caveats: str,
    missing: str | None = None,
) -> StudyFigure:
    """`missing` names what the figure lacks that more eyes would not give it."""
    if missing is None and 0 < estimates.scores.maps == estimates.scores.empty_maps:
        missing = "Every map is empty, so there is nothing to score."
    usable = estimates.table[estimates.table["eyes"] >= FEWEST_EYES]
    sentence = missing or (say(usable) if len(usable) else _TOO_FEW)
    return StudyFigure(title, estimates, sentence, caveats)


def _pairs(table: pd.DataFrame) -> str:
    pairs = table[table["row"] < table["column"]].sort_values("value")
    if pairs.empty:
        return _TOO_FEW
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
    said = "".join(f"{words}: {listed(names)}. " for words, names in doubts.items() if names)
    if (table["verdict"] == "no sister fold").any() and not passing:
        return said.strip()
    return f"{said}Clearly different from the control every time: {listed(passing)}."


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
