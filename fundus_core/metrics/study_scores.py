"""A study's scores as arrays over eyes, models and methods, and estimates made from them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fundus_core.metrics.sector_scores import SCORES

MEASURES = {"paper": SCORES["paper"], "smoothed": SCORES["smoothed"], "per-area": "Divided by area"}
FEWEST_EYES = 8
_RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class StudyScores:
    """The score of every map of a study.

    `observed` is (eyes, models, methods, regions), and NaN where a map is empty or missing.
    `moved` has the same after each random move, on a first axis. `area` is (eyes, models, regions).
    `says_glaucoma` and `counted` are (eyes, models); a filter clears the second. `eyes` has the
    columns number, dataset, image, label, photograph (its file's hash) and thinnest (a sector's index, or
    -1). `models` has model, architecture and control, which is "" for a trained one.
    """

    eyes: pd.DataFrame
    models: pd.DataFrame
    methods: list[str]
    computed: np.ndarray
    observed: np.ndarray
    moved: np.ndarray
    area: np.ndarray
    says_glaucoma: np.ndarray
    counted: np.ndarray

    @property
    def is_trained(self) -> np.ndarray:
        return self.models["control"].to_numpy() == ""

    @property
    def maps(self) -> int:
        return int((self.computed & self.counted[..., None]).sum())

    @property
    def empty_maps(self) -> int:
        return int(
            (self.computed & self.counted[..., None] & np.isnan(self.observed[..., 0])).sum()
        )

    @property
    def scopes(self) -> dict[tuple[str, ...], int]:
        """Sets of methods and the eyes that have them all, from the most methods to the most eyes.

        Sets with too few eyes are left out, unless every one has too few.
        """
        trained = self.is_trained
        is_counted = self.counted[:, trained].any(axis=1, keepdims=True)
        has: np.ndarray = np.asarray(self.computed[:, trained].all(axis=1) & is_counted)
        counts = has.sum(axis=0)
        scopes = {
            tuple(itertools.compress(self.methods, counts >= least)): int(
                has[:, counts >= least].all(axis=1).sum()
            )
            for least in np.unique(counts)
        }
        enough = {methods: eyes for methods, eyes in scopes.items() if eyes >= FEWEST_EYES}
        return enough or {tuple(self.methods): int(has.all(axis=1).sum())}

    def part(
        self,
        *,
        eyes: np.ndarray | None = None,
        models: np.ndarray | None = None,
        methods: Sequence[str] | None = None,
    ) -> StudyScores:
        """Keep the eyes and models that those masks mark, and those methods."""
        e, m = (
            np.arange(len(table)) if mask is None else np.flatnonzero(mask)
            for table, mask in ((self.eyes, eyes), (self.models, models))
        )
        names = [name for name in self.methods if methods is None or name in methods]
        k = np.flatnonzero([name in names for name in self.methods])
        maps, pairs = np.ix_(e, m, k), np.ix_(e, m)
        return StudyScores(
            self.eyes.iloc[e].reset_index(drop=True),
            self.models.iloc[m].reset_index(drop=True),
            names,
            self.computed[maps],
            self.observed[maps],
            self.moved[np.ix_(np.arange(len(self.moved)), e, m, k)],
            self.area[pairs],
            self.says_glaucoma[pairs],
            self.counted[pairs],
        )

    def complete(self, models: np.ndarray) -> StudyScores:
        """Keep those models, on only the eyes that have every one of their maps."""
        has_all = np.asarray(self.computed[:, models].all(axis=(1, 2)))
        return self.part(
            eyes=has_all & self.counted[:, models & self.is_trained].any(axis=1), models=models
        )

    def where_predicted(self, *, right: bool) -> StudyScores:
        """Count only the maps of right, or of wrong, predictions. The controls' all stay."""
        labels = self.eyes["label"].to_numpy()[:, None]
        called = np.where(self.says_glaucoma, "glaucoma", "normal")
        wanted = np.isin(labels, ["normal", "glaucoma"]) & ((called == labels) == right)
        return replace(self, counted=self.counted & (wanted | ~self.is_trained))

    def per_area(self) -> StudyScores:
        """Divide each region's score by its share of the crop's area."""
        area = self.area[:, :, None]
        return replace(
            self,
            observed=self.observed / area,
            moved=self.moved / area,
            area=np.ones_like(self.area),
        )


@dataclass(frozen=True, eq=False)
class Estimates:
    """A figure's cells. `table` has row, column, value, low, high, eyes, and the references.

    `by_eye` is (eyes of `scores`, cells), and NaN where an eye gives a cell nothing.
    """

    scores: StudyScores
    table: pd.DataFrame
    by_eye: np.ndarray

    @classmethod
    def of(
        cls,
        scores: StudyScores,
        cells: Sequence[tuple[str, str]],
        by_eye: np.ndarray,
        **references: np.ndarray,
    ) -> Estimates:
        """Average each cell over the eyes. A reference rests on the same eyes as its cell."""
        table = pd.DataFrame(cells, columns=["row", "column"])
        table["value"] = mean_over(by_eye, axis=0)
        table["low"], table["high"] = interval(by_eye)
        table["eyes"] = np.isfinite(by_eye).sum(axis=0)
        for name, values in references.items():
            table[name] = mean_over(np.where(np.isnan(by_eye), np.nan, values), axis=0)
        return cls(scores, table, by_eye)


def mean_over(values: np.ndarray, axis: int) -> np.ndarray:
    """Average along an axis, leaving out NaN. The mean of nothing is NaN."""
    known = np.isfinite(values)
    return ratio(np.where(known, values, 0).sum(axis=axis), known.sum(axis=axis))


def ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where the count is 0."""
    return sums / np.where(counts > 0, counts, np.nan).astype(np.float32)


def interval(by_eye: np.ndarray) -> np.ndarray:
    """The 95% bootstrap interval of each column's mean: (2, cells). NaN with under two eyes."""
    known, eyes = np.isfinite(by_eye), len(by_eye)
    bounds, enough = np.full((2, by_eye.shape[1]), np.nan), known.sum(axis=0) > 1
    if enough.any():
        draws = np.random.default_rng(0).multinomial(eyes, np.full(eyes, 1 / eyes), _RESAMPLES)
        weights = draws.astype(np.float32)
        means = ratio(weights @ np.nan_to_num(by_eye[:, enough]), weights @ known[:, enough])
        bounds[:, enough] = np.nanpercentile(means, [2.5, 97.5], axis=0)
    return bounds
