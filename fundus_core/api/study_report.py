"""A study in Python: its table, and every figure of the Analysis page."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fundus_core.anatomy.sectors import DEFAULT_SCHEME, SCHEMES
from fundus_core.errors import FundusError, FundusWarning
from fundus_core.figures import study_charts
from fundus_core.figures.ranking_charts import ranking_table
from fundus_core.figures.saving import Caption
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.bins import THRESHOLDS
from fundus_core.metrics.known_answers import ALL, RIM, SCORES
from fundus_core.metrics.sector_scores import DEFAULT_THRESHOLD
from fundus_core.metrics.study_scores import MEASURES, StudyScores
from fundus_core.study.files import Study
from fundus_core.study.outdated import outdated_warning
from fundus_core.study.ranking import DEFAULT_SCORE, Ranking, read_ranking
from fundus_core.study.reading import read_scores
from fundus_core.text import findings
from fundus_core.text import ranking as words

_REFERENCES = {"area_only": "Area only", "other_eye": "Other eye", "folds": "Sister folds"}
_OF_PAIRS = ("folds", "architectures", "all_models")
_OF_SCORES = (
    "methods",
    *_OF_PAIRS,
    *findings.CONTROLS,
    "mean_scores",
    "first_places",
    "thinnest_rim",
)
FIGURES = ("ranking", *words.TESTS, *_OF_SCORES, "thresholds")


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """One figure of a study. `sentence` says what it shows, and `notes` what it rests on."""

    title: str
    sentence: str
    notes: list[str]
    table: pd.DataFrame
    draw: Callable[[Any, Caption | None], Any]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def plot(self, *, bare: bool = False) -> Any:
        """Draw it as a Matplotlib figure: under its words, or `bare`."""
        from fundus_core.figures import plots

        if not self.table["value"].notna().any():
            raise FundusError(f"There is nothing to draw. {self.sentence}")
        return self.draw(
            plots, None if bare else Caption("", self.title, [self.sentence, *self.notes])
        )

    def __repr__(self) -> str:
        return f"<{self.title}. {self.sentence}>"

    def _repr_png_(self) -> bytes | None:
        return self.plot()._repr_png_() if self.table["value"].notna().any() else None


@dataclass(frozen=True, repr=False)
class StudyReport:
    """A study, as `open_study` and `run_study` give it."""

    study: Study

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each eye, model and method, with the paper's scores."""
        names = [x.name for x in self.study.schema if x.type != pa.binary()]
        rows = pa.Table.from_batches(list(self.study.batches(names))).to_pandas()
        return rows.drop_duplicates(self.study.key).sort_values(self.study.key, ignore_index=True)

    def plot(self, *, bare: bool = False) -> Any:
        """Draw the ranking of the methods or, if there is none, their agreement."""
        return self._first().plot(bare=bare)

    def figure(
        self,
        name: str,
        *,
        score: str | None = None,
        scheme: str = DEFAULT_SCHEME,
        threshold: float = DEFAULT_THRESHOLD,
        methods: list[str] | None = None,
        architecture: str | None = None,
        same_class: bool = False,
    ) -> Chart:
        """Make one of FIGURES. Without `methods`, it has the most that enough eyes share."""
        if name not in FIGURES:
            raise FundusError(f"There is no figure {name!r}. Choose from {', '.join(FIGURES)}.")
        is_known = name == "ranking" or name in words.TESTS
        if warning := outdated_warning(self.study, of_ranking=is_known):
            warnings.warn(warning, FundusWarning, stacklevel=2)
        if is_known:
            return self._of_known_answers(
                name, score or DEFAULT_SCORE, architecture or ALL, warning
            )

        def scores_at(threshold: float) -> StudyScores:
            whole = read_scores(self.study, score or "paper", scheme, threshold)
            groups = whole.models["architecture"]
            _check(methods or [], whole.methods)
            _check([architecture] if architecture else [], list(groups.unique()))
            models = (groups == architecture).to_numpy() if architecture else None
            return whole.part(models=models, methods=methods or next(iter(whole.scopes)))

        scores = scores_at(threshold)
        notes = [
            warning or "",
            f"Score: {MEASURES[score or 'paper']}. Sectors: {SCHEMES[scheme].title}.",
            findings.budget_note(self.study.about(), scores.methods),
        ]
        if name == "thresholds":
            return _of_thresholds({x: scores_at(x) for x in THRESHOLDS}, notes)
        return _of_scores(name, scores, same_class, [*notes, f"Threshold: {threshold:.0%}."])

    def _of_known_answers(
        self, name: str, score: str, architecture: str, warning: str | None
    ) -> Chart:
        _check([score], list(SCORES))
        rankings = {x: ranking for x in SCORES if (ranking := read_ranking(self.study, x))}
        if not rankings:
            raise FundusError(words.NOT_RUN)
        ranking = rankings[score]
        notes = [warning or "", words.SCORE_NOTES[score], words.basis(ranking)]
        if name != "ranking":
            return _of_test(ranking, name, architecture, notes)
        return Chart(
            words.TITLE,
            words.headline(ranking),
            [*notes, words.POINTS, words.exclusions(ranking), *words.gaps(ranking)],
            pd.DataFrame(words.ranking_rows(ranking) or {"value": []}),
            lambda plots, caption: plots.heatmap_plot(ranking_table(rankings, score), caption),
        )

    def _first(self) -> Chart:
        return self.figure("ranking" if self.study.known_answers.files else "methods")

    def __repr__(self) -> str:
        counts = (len({*values}) for values in zip(*self.study.keys(), strict=True))
        return "<Study: {:,} eyes, {} models with controls, {} methods>".format(
            *counts,
            0,
            0,
        )

    def _repr_png_(self) -> bytes | None:
        return self._first()._repr_png_()


def open_study(folder: str | os.PathLike[str] | None = None) -> StudyReport:
    """Open a study that was run earlier.

    Parameters
    ----------
    folder : path, optional
        By default, the shipped study.

    Returns
    -------
    StudyReport
        It has `to_frame()`, `plot()`, and `figure(name)` for each figure of the Analysis page.

    Examples
    --------
    >>> chart = open_study().figure("notch")
    >>> chart.title, "value" in chart.to_frame()
    ('Planted notch', True)
    """
    study = Study(Path(folder).expanduser() if folder else SHIPPED_STUDY)
    study.about()
    return StudyReport(study)


def _check(names: list[str], known: list[str]) -> None:
    if unknown := {*names} - {*known}:
        raise FundusError(f"This study has no {min(unknown)!r}. Choose from {', '.join(known)}.")


def _of_scores(name: str, scores: StudyScores, same_class: bool, notes: list[str]) -> Chart:
    if name in findings.CONTROLS:
        made = findings.of_check(scores, name, "architecture", same_class=same_class)
    elif name == "folds":
        made = findings.of_folds(scores, scores.models["architecture"][0], same_class=same_class)
    else:
        options = {"same_class": same_class} if name in _OF_PAIRS else {}
        made = getattr(findings, f"of_{name}")(scores, **options)
    table = made.estimates.table

    def draw(plots: Any, caption: Caption | None) -> Any:
        if name == "thinnest_rim":
            return plots.dots_plot(
                table.assign(label=table["row"].map(findings.name_of)), _REFERENCES, caption
            )
        top = table["value"].max() if name in ("mean_scores", "first_places") else 1
        return plots.heatmap_plot(study_charts.heatmap(table, top), caption)

    references = [title for column, title in _REFERENCES.items() if column in table]
    legend = f"In small print: {' · '.join(references).lower()}." * (name != "thinnest_rim")
    notes = [*notes, legend * study_charts.has_small_print(table), made.basis, made.caveats]
    return Chart(made.title, made.sentence, notes, table, draw)


def _of_thresholds(scores: dict[float, StudyScores], notes: list[str]) -> Chart:
    """The table has every method, and the plot the first."""
    each = {threshold: findings.of_mean_scores(x) for threshold, x in scores.items()}
    table = pd.concat(x.estimates.table.assign(threshold=t) for t, x in each.items())
    first = scores[THRESHOLDS[0]].methods[0]
    lines = {
        findings.name_of(str(region)): (rows["threshold"], rows["value"])
        for region, rows in table[table["row"] == first].groupby("column", sort=False)
    }
    up = f"Mean score of {findings.name_of(first)}"
    sentence = " ".join(f"At {t:.0%}: {x.sentence}" for t, x in each.items())
    return Chart(
        "Mean score at each threshold",
        sentence,
        notes,
        table.reset_index(drop=True),
        lambda plots, caption: plots.lines_plot(lines, "Threshold", up, caption),
    )


def _of_test(ranking: Ranking, test: str, architecture: str, notes: list[str]) -> Chart:
    cells = ranking.scores.cells.query("test == @test")
    _check([architecture], [ALL, *ranking.rows["architecture"].unique()])
    table = cells[cells["architecture"].isin([architecture, RIM])].drop_duplicates("method")
    table = table.sort_values("value", ascending=False, ignore_index=True)
    labelled = table.assign(label=table["method"].map(words.method_title))
    return Chart(
        words.TESTS[test].title,
        words.result_sentence(ranking, test, architecture),
        [words.TESTS[test].question, *notes],
        table,
        lambda plots, caption: plots.dots_plot(labelled, {"chance": "Chance"}, caption),
    )
