"""The scores of the tests with a known answer, on made-up rows."""

import numpy as np
import pandas as pd
import pytest
from made_up import made_up_known_answers
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from fundus_core.metrics.known_answers import TESTS, removal_areas, score_known_answers
from fundus_core.study.files import Study


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    return made_up_known_answers(Study(tmp_path_factory.mktemp("known")), 36).known_answers.rows()


def cells_of(rows, architecture="all", edits=None):
    cells = score_known_answers(rows, "mean", edits or {}).cells
    return cells[cells["architecture"] == architecture].set_index(["method", "test"])


def test_a_right_method_leads(rows):
    cells = cells_of(rows)
    assert cells.loc["gradcam", "lead"].drop("removal").tolist() == pytest.approx([1] * 5)
    assert cells.loc[("gradcam", "notch"), "chance"] == pytest.approx(5 / 35)
    assert cells.loc["rim", "value"].to_dict() == {"oct": 1, "field": 1, "repeat": 1}
    assert not cells.loc["rim", "ranked"].any()
    overall = score_known_answers(rows, "mean", {}).overall.set_index("method")
    assert overall["below_best"].to_dict() == {x: x == "grad" for x in overall.index}


def test_noise_is_seldom_called_better_than_chance(rows):
    rng, cases = np.random.default_rng(0), rows.query("method == 'grad'")
    noise = [
        cases.assign(method=str(n), mean=list(rng.dirichlet(np.ones(7), len(cases))))
        for n in range(20)
    ]
    overall = score_known_answers(pd.concat(noise, ignore_index=True), "mean", {}).overall
    assert abs(overall["lead"].mean()) < 0.02
    assert (overall["low"] > 0).sum() <= 2


def test_a_map_that_is_the_same_for_every_eye_gains_nothing(rows):
    fixed = rows.assign(mean=[np.array([0, 0, 0, 0, 0.2, 1, 0])] * len(rows))
    fixed = fixed[fixed["planted"].isin(["", "TI", "NI"])]  # and half of the notches are there
    cells = cells_of(fixed).loc["gradcam"]
    assert cells.loc["notch", ["value", "chance"]].tolist() == pytest.approx([0.5, 0.5])
    assert cells.loc[["oct", "field"], "lead"].tolist() == [0, 0]
    assert cells.loc["repeat", ["value", "chance", "lead"]].tolist() == [1, 1, 0]


def test_an_empty_map_is_a_miss(rows):
    cells = cells_of(rows.assign(mean=None)).loc["gradcam"]
    assert cells.loc[["notch", "repeat", "oct"], "value"].tolist() == [0, 0, 0.5]


def test_the_auc_is_that_of_scikit_learn(rows):
    cases = rows.query("method == 'grad' and test == 'oct' and architecture == 'vgg19'")
    values = np.stack(cases["mean"])
    lean = (values[:, [4, 5]].sum(axis=1) - values[:, [1, 2]].sum(axis=1)) / values[:, :6].sum(
        axis=1
    )
    expected = roc_auc_score(cases["worse_half"] == "inferior", lean)
    assert cells_of(rows, "vgg19").loc[("grad", "oct"), "value"] == pytest.approx(expected)


def test_only_cases_with_a_known_answer_count(rows):
    spoiled, first = rows.copy(), rows["patient"].astype(int) < 6
    spoiled.loc[first & (rows["test"] == "notch"), "has_map"] = False
    spoiled.loc[first & (rows["test"] == "marker"), "margin_before"] = 1
    spoiled["deletion"] = [
        x if x is None or not y else x + 5 for x, y in zip(rows["deletion"], first, strict=True)
    ]
    counts = cells_of(spoiled).loc["gradcam", "cases"].to_dict()
    assert counts == dict.fromkeys(TESTS, 36) | {"notch": 30, "marker": 30, "removal": 30}


def test_a_test_does_not_rank_a_method_that_is_built_on_its_edit(rows):
    def points(table):
        overall = score_known_answers(table, "mean", {"occlusion": "removal"}).overall
        return overall.set_index("method")["lead"].to_dict()

    worse = rows.copy()
    its_own = (rows["method"] == "occlusion") & (rows["test"] == "removal")
    worse.loc[its_own, "insertion"] = rows.loc[its_own, "deletion"]
    assert points(worse) == points(rows)
    assert cells_of(worse).loc[("occlusion", "removal"), "value"] == 0


def test_areas_run_from_the_reference_to_the_eye(rows):
    areas = removal_areas(rows).set_index("method")
    assert areas.loc["random", ["deletion", "insertion"]].tolist() == pytest.approx([0.5, 0.5])
    assert areas.loc["gradcam", "deletion"] == pytest.approx(1 - 0.8, abs=0.02)
