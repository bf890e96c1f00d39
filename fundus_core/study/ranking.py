"""A study's ranking of the methods: its tests with a known answer, and its randomization checks."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from fundus_core.metrics.known_answers import KnownScores, score_known_answers
from fundus_core.study.files import Study
from fundus_core.study.standings import Standing, Verdict, write_standings
from fundus_core.study.verdicts import Verdicts, row_files, study_verdicts

DEFAULT_SCORE = "mean"


@dataclass(frozen=True, eq=False)
class Ranking:
    """The ranking by one `score`. `standings` is by method, best first.

    `rows` and `about` are the stored tests'. `checks` has each method's verdicts, by architecture.
    """

    score: str
    rows: pd.DataFrame
    about: dict[str, Any]
    scores: KnownScores
    checks: dict[str, dict[str, Verdicts]]
    standings: dict[str, Standing]


def read_ranking(study: Study, score: str = DEFAULT_SCORE) -> Ranking | None:
    """Rank the methods by one of SCORES. The result is None if the tests were not run."""
    if (rows := study.known_answers.rows()).empty:
        return None
    about, files = study.known_answers.about(), row_files(study.folder)
    studied = study.about() if files else {"methods": {}, "models": {}}
    # Checks of other weights say nothing about the models that were tested.
    is_alike = all(studied["models"].get(name, x) == x for name, x in about["models"].items())
    checks = {
        method: study_verdicts(study.folder, files, method)
        for method in rows["method"].unique()
        if is_alike and studied["methods"].get(method) == about["methods"][method]
    }
    failing = {method for method, verdicts in checks.items() if _fails(verdicts)}
    with threadpool_limits(1, "blas"):  # its many small products only lose by threads
        scores = score_known_answers(rows, score, about["edits"], failing)
    standings = {}
    for place, row in enumerate(ranked := scores.overall.to_dict("records"), 1):
        verdict: Verdict = "above chance" if row["low"] > 0 else "chance"
        if row["method"] in failing:
            verdict = "fails check"
        elif verdict == "above chance" and len(ranked) > 1 and not row["below_best"]:
            verdict = "best"
        version = about["methods"][row["method"]]["version"]
        standings[row["method"]] = Standing(verdict, place, len(ranked), version)
    return Ranking(score, rows, about, scores, checks, standings)


def update_standings(study: Study) -> Ranking | None:
    """Rank the methods, and save their standings for the method picker."""
    if ranking := read_ranking(study):
        write_standings(study.folder, ranking.standings)
    return ranking


def _fails(by_architecture: dict[str, Verdicts]) -> bool:
    """Whether the maps are like one control's in at least half of the architectures."""
    of_control = defaultdict(list)
    for verdicts in by_architecture.values():
        for control, verdict in verdicts.items():
            of_control[control].append(verdict.word)
    return any(2 * words.count("fails") >= len(words) for words in of_control.values())
