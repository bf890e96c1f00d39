"""Measure models on labelled photographs, for the API and for `fundus evaluate`."""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from fundus_core.api.entries import Paths, find_entries, path_list, say
from fundus_core.datasets.entry import ACCURACY_FACTS
from fundus_core.errors import FundusError, FundusWarning
from fundus_core.metrics.evaluation import SUFFIX, Evaluation, Row, accuracy_table, roc_curve
from fundus_core.models.catalogue import ModelNames, select_models
from fundus_core.tasks.evaluation import evaluation_of, score_entries, unseen_labelled
from fundus_core.tasks.own_checks import warn_if_backwards
from fundus_core.text.evaluation import backwards_note, left_out_reasons, left_out_summary


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy:
    """How well models tell glaucoma from normal eyes, as `evaluate` gives it."""

    evaluation: Evaluation

    def rows(self, dataset: str) -> list[Row]:
        """Give one dataset's table, with a warning for each model that ranks its eyes backwards."""
        rows, models = accuracy_table(self.evaluation, dataset), self.evaluation.models
        for row in rows:
            is_own = any(x.name == row["model"] == x.group for x in models)
            if is_own and (note := backwards_note(row)):
                said = f"{row['model']} has an AUC of {row['auc']:.2f}. {note}"
                warnings.warn(said, FundusWarning, stacklevel=1)
        return rows

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each dataset and model, with the keys of `fundus evaluate --json`."""
        return pd.DataFrame([row for x in self.evaluation.datasets for row in self.rows(x)])

    def plot(self) -> Any:
        """Draw the ROC curve of each dataset, for each group of models together."""
        from fundus_core.figures.plots import lines_plot

        curves = {}
        for dataset in self.evaluation.datasets:
            labels, scores, _ = self.evaluation.of_dataset(dataset)
            for group, columns in self.evaluation.groups.items():
                curves[f"{group}, {dataset}"] = roc_curve(labels, scores[:, columns].mean(axis=1))
        return lines_plot(curves, "1 - specificity", "Sensitivity", None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keep the scores for the Models page, in a file whose name ends in `.evaluation.json`."""
        self.evaluation.save(checked_name(Path(path)))

    def __repr__(self) -> str:
        eyes, models = len(self.evaluation.eyes), len(self.evaluation.models)
        return f"<Accuracy: {models} model{'s' * (models > 1)} on {eyes:,} eyes>"

    def _repr_html_(self) -> str:
        return self.to_frame().iloc[:, :10].round(3).to_html(index=False)


def evaluate(
    paths: Paths, models: ModelNames = "all", *, columns: Mapping[str, str] | None = None
) -> Accuracy:
    """Measure models on labelled photographs, leaving out those that they learned from.

    Parameters
    ----------
    paths : path, or several
        Folders with a table of diagnoses, or with folders `normal` and `glaucoma` inside.
    models : str, path, Model, or a list of them
        As for `predict`.
    columns : dict, optional
        A table's headers by role, such as {"diagnosis": "Dx"}.

    Returns
    -------
    Accuracy
        It has `to_frame()`, `plot()` and `save(path)`.

    Examples
    --------
    >>> table = evaluate(labelled_folder, keras_file).to_frame()
    >>> int(table.loc[0, "eyes"]), "auc" in table
    (10, True)
    """
    accuracy = measure(paths, models, [f"{k}={x}" for k, x in (columns or {}).items()])
    for dataset in accuracy.evaluation.datasets:
        with suppress(FundusError):  # of a dataset with one class, which `to_frame` reports
            accuracy.rows(dataset)
    return accuracy


def measure(paths: Paths, names: ModelNames, columns: list[str] | None) -> Accuracy:
    """Score the photographs, and say which of them do not count."""
    warn_if_backwards(models := select_models(names))
    entries = find_entries(paths, columns, needs=ACCURACY_FACTS)
    fresh = unseen_labelled(entries, models)
    scored = zip(fresh, score_entries(tqdm(fresh, "Scoring", leave=False), models), strict=True)
    evaluation, left_out = evaluation_of(entries, {e.path: x for e, x in scored}, models)
    for file, reason in left_out_reasons(left_out, str).items():
        say(f"Left out: {file}: {reason}")
    say(f"{', '.join(map(str, path_list(paths)))}: {left_out_summary(len(entries), left_out)}")
    if not evaluation.eyes:
        raise FundusError("No photograph is left to measure.")
    return Accuracy(evaluation)


def checked_name(path: Path) -> Path:
    if not path.name.endswith(SUFFIX):
        raise FundusError(f"The name of a saved evaluation must end in {SUFFIX}.")
    return path
