"""A figure that cannot be judged names what it lacks."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import made_up_study

from fundus_core.study.reading import read_scores
from fundus_core.text import findings


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    return read_scores(made_up_study(tmp_path_factory.mktemp("study"), eyes=10))


def without(scores, *models):
    return scores.part(models=~scores.models["model"].str.fullmatch("|".join(models)).to_numpy())


def check(scores, control="untrained", by="architecture"):
    return findings.of_check(scores, control, by, same_class=False).sentence


def test_one_model_and_one_method_on_enough_eyes(scores):
    alone = scores.part(models=scores.models["model"].to_numpy() == "vgg19-1", methods=["grad"])
    sentences = [figure.sentence for figure in findings.main_findings(alone)]
    assert [sentence.partition(" is missing")[0] for sentence in sentences[:5]] == [
        "A second method",
        "A second fold of the same architecture",
        "A second architecture",
        "The control",
        "The control",
    ]
    assert "only Gradient" in sentences[0]
    assert findings.of_all_models(alone, same_class=False).sentence.startswith("A second model")
    assert not any("Too few eyes" in sentence for sentence in sentences)


@pytest.mark.parametrize("control", findings.CONTROLS)
def test_a_check_names_the_missing_sister_fold(scores, control):
    alone = without(scores, ".*-2.*")
    assert check(alone.part(methods=["grad"]), control).startswith("A sister fold is missing")
    # Maps that equal the control's fail by any yardstick.
    assert check(alone, control).startswith("Cannot be told from the control: Guided")
    partly = check(without(scores, "vgg19-2.*"), control)
    assert "No sister fold to compare with: Grad-CAM (in 1 of 2)" in partly
    assert "Too few eyes" not in partly


def test_a_check_names_the_missing_control(scores):
    sentence = check(without(scores, "vgg19-2-shuffled"), "shuffled", "model")
    assert "No control to compare with: Grad-CAM (in 1 of 4)" in sentence
    computed = scores.computed.copy()
    computed[:, ~scores.is_trained, scores.methods.index("grad")] = False
    assert "no maps from an untrained network for Gradient." in check(
        replace(scores, computed=computed)
    )


def test_missing_cups_and_empty_maps_are_named(scores):
    no_cups = replace(scores, eyes=scores.eyes.assign(thinnest=-1))
    assert findings.of_thinnest_rim(no_cups).sentence.startswith("The cup's outline is missing")
    empty = replace(scores, observed=np.full_like(scores.observed, np.nan))
    assert findings.of_mean_scores(empty).sentence.startswith("Every map is empty")


def test_two_architectures_that_never_agree_on_the_class_lack_eyes(scores):
    is_vgg = np.broadcast_to(scores.models["architecture"] == "vgg19", scores.counted.shape)
    figure = findings.of_architectures(replace(scores, says_glaucoma=is_vgg), same_class=True)
    assert figure.sentence.startswith("Too few eyes")
