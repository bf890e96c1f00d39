import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import json_lines, write

from fundus_core import FundusError
from fundus_core.locations import ROOT, SHIPPED_MODELS
from fundus_core.metrics.evaluation import (
    Evaluation,
    ModelRecord,
    ScoredEye,
    accuracy_table,
    calibration,
    roc_curve,
)


def made_up(seed, eyes=80, copies=1):
    rng = np.random.default_rng(seed)
    labels = rng.random(eyes) < 0.4
    scores = np.clip(0.3 * labels[:, None] + rng.uniform(0, 0.7, (eyes, 4)), 0, 1).round(1)
    judged = [ScoredEye("set", bool(labels[n]), n, scores[n].tolist()) for n in range(eyes)]
    models = [ModelRecord(name, name[0], "") for name in ("a-1", "a-2", "b-1", "b-2")]
    return labels, scores, Evaluation(models, [*judged * copies, ScoredEye("set", True, -1, None)])


@pytest.mark.parametrize("seed", range(3))
def test_the_table_matches_scikit_learn(seed):
    labels, scores, evaluation = made_up(seed)
    rows = {row["model"]: row for row in accuracy_table(evaluation, "set")}
    for name, column in {"a-2": scores[:, 1], "together": scores.mean(axis=1)}.items():
        expected = {
            "auc": metrics.roc_auc_score(labels, column),
            "sensitivity": metrics.recall_score(labels, column > 0.5),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, column > 0.5),
            "brier": metrics.brier_score_loss(labels, column),
            "eyes": 80,
            "refused": 1,
        }
        assert {key: rows[name][key] for key in expected} == pytest.approx(expected)
    assert rows["mean of b"]["auc"] == pytest.approx((rows["b-1"]["auc"] + rows["b-2"]["auc"]) / 2)
    best, other = sorted((rows["a-1"], rows["a-2"]), key=lambda row: not row["best"])
    assert (best["best"], other["best"]) == (True, False)
    assert best["balanced_accuracy"] >= other["balanced_accuracy"]
    theirs = metrics.roc_curve(labels, scores[:, 0], drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(labels, scores[:, 0]), theirs)


def test_the_interval_matches_scipy_and_counts_patients():
    labels, scores, evaluation = made_up(0)
    theirs = stats.bootstrap(
        (labels, scores[:, 0]), metrics.roc_auc_score, paired=True, method="percentile",
        n_resamples=1000, vectorized=False, rng=1,
    )  # fmt: skip
    for one in (evaluation, made_up(0, copies=4)[2]):
        row = accuracy_table(one, "set")[0]
        assert (row["auc_low"], row["auc_high"]) == pytest.approx(
            theirs.confidence_interval, abs=0.015
        )


def test_calibration_error_by_hand():
    labels, scores = np.array([True, False, True, True]), np.array([0.11, 0.19, 1.0, 0.9])
    assert calibration(labels, scores)["calibration_error"] == pytest.approx(0.2)


def test_a_saved_evaluation_of_format_1_opens(tmp_path, command):
    eyes = [{"dataset": "d", "glaucoma": bool(n), "patient": n, "scores": [n]} for n in (0, 1)]
    stored = {"format": 1, "models": [{"name": "m", "group": "m", "sha256": ""}], "eyes": eyes}
    file = write(tmp_path / "old.evaluation.json", json.dumps(stored))
    assert json_lines(command("evaluate", file, "--json")[1])[0]["auc"] == 1
    with pytest.raises(FundusError, match="newer"):
        Evaluation.load(write(file, json.dumps(stored | {"format": 2})))


def test_saving_keeps_the_table_and_no_name(command, clinic, tmp_path):
    file = tmp_path / "mine.evaluation.json"
    status, table, _ = command("evaluate", clinic, "--model=resnet50", "--save", file)
    assert (status, command("evaluate", file)[1]) == (0, table)
    assert ".png" not in file.read_text()


def manual_lines(rows):
    """The lines of the manual's three tables, from the rows that `fundus evaluate` prints."""
    for row in rows:
        if row["model"] == "together":
            spread = "{auc:.3f} ({auc_low:.2f} to {auc_high:.2f})".format(**row)
            yield (
                f"| {row['dataset']} | {row['eyes']} | {row['refused']} | {spread} "
                f"| {row['sensitivity']:.2f} | {row['specificity']:.2f} |"
            )
            shares = (
                f"{row[f'right_{call}']} of {row[f'called_{call}']}"
                for call in ("glaucoma", "normal", "borderline")
            )
            yield f"| {row['dataset']} | {' | '.join(shares)} |"
    for group in dict.fromkeys(row["model"] for row in rows if "mean of" in row["model"]):
        if group != "mean of these":
            aucs = (f"{row['auc']:.3f}" for row in rows if row["model"] == group)
            yield f"| `{group.removeprefix('mean of ')}` | {' | '.join(aucs)} |"


def test_the_manuals_tables_are_the_commands_output(command):
    status, out, _ = command("evaluate", SHIPPED_MODELS / "classifiers.evaluation.json", "--json")
    lines, manual = (
        list(manual_lines(json_lines(out))),
        (ROOT / "docs/accuracy.md").read_text("utf-8"),
    )
    assert (status, len(lines)) == (0, 14)
    assert [line for line in lines if line not in manual] == []
