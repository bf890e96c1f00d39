import numpy as np
import pytest
from made_up_maps import made_up

from fundus_core.metrics.ranks import agreement_table
from fundus_core.tasks.causal import Curves
from fundus_core.tasks.result import Display, Result
from fundus_core.text.comparisons import (
    consensus_sentence,
    curves_sentence,
    reference_warning,
    sanity_sentence,
    shapley_sentence,
)


def test_their_mean_rho_is_that_of_the_group_that_the_sentence_is_about(eye):
    hours = {"a": 9, "b": 9, "c": 3, "d": 5.2}
    results = {name: Result.of(made_up(eye, hour=hour), Display()) for name, hour in hours.items()}
    table = agreement_table({name: result.ranks() for name, result in results.items()})
    assert table["value"].mean() < 0.5
    sentence = consensus_sentence({x: results[x].shares for x in "ab"}, table, "models")
    assert sentence.startswith("2 of 2 models favour the nasal sector.")
    assert "Among all 2, the mean agreement (rho) is 1.00" in sentence


def test_the_methods_that_share_their_noise_have_one_vote(eye):
    nasal, temporal = (Result.of(made_up(eye, hour=hour), Display()).shares for hour in (9, 3))
    group = dict.fromkeys(["SmoothGrad", "SmoothGrad squared", "VarGrad"], nasal)

    def finding(**others):
        return consensus_sentence(group | others, agreement_table({}), "methods")

    assert "no region has a majority, when SmoothGrad, " in finding(a=temporal)
    assert finding(a=temporal, b=nasal) == "4 of 5 methods favour the nasal sector."
    assert "2 of 5 methods favour the temporal sector. That is a majority, when" in finding(
        a=temporal, b=temporal
    )


@pytest.mark.parametrize(
    ("control", "sister", "verdict"),
    [
        (0.2, (0.8, 0.4), "That is clearly below the 0.80"),
        (0.75, (0.8, 0.4), "A warning"),
        (-0.08, (-0.61, 0.3), "There is no verdict: even with a sister"),
        (-0.6, (0.45, 0.4), "There is no verdict: even with a sister"),
        (-0.6, (0.0, -0.2), "There is no verdict: even with a sister"),
        (0.2, None, "needs a sister model that gives the same answer"),
        (0.2, (np.nan, np.nan), "needs a sister model that gives the same answer"),
        (np.nan, (0.8, 0.4), "nothing to compare"),
    ],
)
def test_a_sanity_verdict_needs_a_sister_that_agrees_beyond_chance(control, sister, verdict):
    sentence = sanity_sentence({"a control's": control}, sister)
    assert verdict in sentence
    assert ("warning" in sentence) == ("warning" in verdict)


def test_the_causal_verdict_waits_for_every_method():
    flat = np.zeros((1, 15))
    curves, at_random = (
        {"good": Curves(flat - 1, flat + 1), "bad": Curves(flat, flat)},
        Curves(flat, flat),
    )
    assert curves_sentence(curves, at_random, 2).endswith("in both tests: good.")
    assert curves_sentence(curves, at_random, 9).startswith("Methods done: 2 of 9.")
    assert "good" not in curves_sentence(curves, at_random, 9)


def test_the_causal_tests_warn_when_the_reference_gets_the_same_answer():
    assert "calls the reference glaucoma too" in reference_warning(0.3, "glaucoma")
    assert reference_warning(-0.3, "glaucoma") == ""
    assert shapley_sentence({"N": 2.5, "B": -0.3}, "glaucoma").endswith("nasal sector: +2.5.")
