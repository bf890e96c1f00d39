"""Models with several classes, several outputs or one channel, in memory, or as plain functions."""

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from small_models import SHAPE, classifier, in_a_row, saved
from support import RETINA, assert_same_map, json_lines, write

from fundus_core import (
    FundusError,
    FundusWarning,
    NotApplicable,
    explain,
    explain_many,
    own_model,
    predict,
    shapley,
)
from fundus_core.backends.loading import load_network
from fundus_core.models.spec import AS_TRAINED
from fundus_core.runtime import keras, tf
from fundus_core.tasks.result import Display, Result
from fundus_core.text.results import summary

layers = keras.layers
THREE = ["amd", "glaucoma", "normal"]
pytestmark = pytest.mark.filterwarnings("ignore")


def trunk(activation="relu"):
    keras.utils.set_random_seed(0)
    return [
        layers.Rescaling(1 / 64, -2),
        layers.Conv2D(6, 8, 8, activation=activation),
        layers.GlobalAveragePooling2D(),
    ]


def own(model, **stated):
    return own_model(model, **AS_TRAINED | stated)


@pytest.mark.parametrize(
    ("ending", "activation"),
    [("softmax", None), ("sigmoid", None), (None, "softmax"), (None, "sigmoid")],
)
def test_any_class_is_explained_by_its_log_odds(eye, tmp_path, ending, activation):
    network = in_a_row([*trunk(), layers.Dense(3, ending)])
    file = saved(network, tmp_path / "three.keras", classes=THREE, activation=activation)
    picture = tf.constant(eye.crop(64)[None], tf.float32)
    for n, name in enumerate(THREE):
        with tf.GradientTape() as tape:
            tape.watch(picture)
            scores = keras.activations.get(activation)(network(picture))[0]
            odds = tf.math.log(scores[n] / (1 - scores[n]))
        explanation = explain(eye, file, "grad", target=name)
        assert_same_map(explanation.map, np.abs(tape.gradient(odds, picture)[0]).max(-1), 1e-3)
        assert explanation.classes == pytest.approx(
            dict(zip(THREE, scores.numpy(), strict=True)), abs=1e-5
        )
        assert (explanation.explained_class, explanation.p_glaucoma) == (
            name,
            pytest.approx(float(scores[1]), abs=1e-5),
        )


def test_logits_of_three_classes_are_ambiguous(eye):
    with pytest.raises(FundusError, match='activation="softmax"'):
        predict(eye, own(in_a_row([*trunk(), layers.Dense(3)]), classes=THREE))


def test_another_disease_is_not_called_normal(eye):
    model = own(lambda x: [[0.9, 0.05, 0.05]] * len(x), classes=THREE, size=32)
    result = Result.of(explain(eye, model), Display())
    assert summary(result).startswith("The model calls this eye not glaucomatous")
    assert (result.explanation.explained_class, "classes" in result.doubts) == (
        "not glaucoma",
        True,
    )


def test_several_outputs_are_named_in_order_and_a_mask_is_passed_over(eye, tmp_path):
    *early, pool = trunk()
    given = keras.Input(SHAPE)
    features = in_a_row(early)(given)
    heads = [layers.Dense(n, x)(pool(features)) for n, x in ((1, None), (2, "softmax"))]
    network = keras.Model(given, [layers.Conv2D(1, 1)(features), *heads])
    file = saved(network, tmp_path / "heads.keras", classes=["cdr", "glaucoma", "normal"])
    expected = network(eye.crop(64)[None].astype("f"))[2][0, 0]
    explanation = explain(eye, file, "hirescam")
    assert explanation.p_glaucoma == pytest.approx(float(expected), abs=1e-5)
    assert explanation.signed_map.any()


def test_one_channel_is_the_stated_one(eye, tmp_path):
    network = in_a_row([*trunk(), layers.Dense(1, "sigmoid")], (64, 64, 1))
    file = saved(network, tmp_path / "green.keras", channel="green")
    expected = network(eye.crop(64)[None, ..., 1:2].astype("f"))[0, 0]
    assert predict(eye, file).p_glaucoma == pytest.approx(float(expected), abs=1e-5)


def test_a_target_of_a_shipped_model_turns_its_map_round(eye, command, tmp_path):
    usual, other = (explain(eye, "resnet50-1", target=x) for x in (None, "glaucoma"))
    assert (usual.explained_class, other.explained_class) == ("normal", "glaucoma")
    assert_same_map(other.map, -usual.map)
    assert_same_map(other.signed_map, usual.signed_map)
    run = ("explain", RETINA, "--model=resnet50-1", "--method=gradcam", "--out", tmp_path, "--json")
    rows = [json_lines(command(*run, *more)[1])[0] for more in ([], ["--target=Glaucoma"])]
    assert [row["explained_class"] for row in rows] == ["normal", "glaucoma"]
    assert rows[0]["map"] != rows[1]["map"]
    assert "no class 'amd'" in command(*run, "--target=amd")[2]


def test_a_model_in_memory_is_a_copy_and_gives_the_maps_of_its_file(eye, flat):
    network = classifier("nested")
    weights = network.get_weights()
    model = own(network, cam_layer="first")
    np.testing.assert_equal(network.get_weights(), weights)
    network.set_weights([0 * x + 1 for x in weights])
    for method in ("gradcam", "guided"):
        from_file = explain(eye, own_model(flat, cam_layer="first"), method)
        assert_same_map(explain(eye, model, method).map, from_file.map, 1e-3)
    assert own(network, cam_layer="first").digest != model.digest
    assert predict(eye, model.controls["untrained"]).p_glaucoma != pytest.approx(
        from_file.p_glaucoma
    )


def test_a_saved_model_is_opened_by_the_line_that_the_error_gives(eye, flat, tmp_path, command):
    classifier().export(tmp_path / "exported", verbose=False)
    line = command("predict", RETINA, "--model", tmp_path / "exported")[2].partition("instead: ")[2]
    model = own(write(tmp_path / "mine.py", line))
    for method in ("gradcam", "guided"):
        assert_same_map(explain(eye, model, method).map, explain(eye, flat, method).map, 1e-3)


def test_guided_backpropagation_needs_a_relu(eye, clinic, command, tmp_path):
    file = saved(in_a_row([*trunk("swish"), layers.Dense(1, "sigmoid")]), tmp_path / "swish.keras")
    with pytest.raises(NotApplicable, match="has no ReLU"):
        explain(eye, file, "guided")
    with pytest.warns(FundusWarning, match="Guided Backpropagation does not apply"):
        assert [x.method.id for x in explain_many(eye, file, ["guided", "grad"])] == ["grad"]
    both = ("--method=guided", "--method=grad", "--eyes=1", "--no-known-answers")
    errors = command("study", clinic, "--model", file, *both, "--out", tmp_path / "study")[2]
    assert ("has no ReLU" in errors, "2 maps to compute" in errors) == (True, True)


@pytest.mark.parametrize(
    ("scores_of", "stated"),
    [
        (lambda z: expit(z), {}),
        (lambda z: softmax(np.c_[0 * z, z], axis=1), {}),
        (lambda z: np.c_[0 * z, z], {"activation": "softmax"}),
        (lambda z: [np.c_[expit(z)], np.c_[expit(-z / 2)]], {"classes": ["glaucoma", "amd"]}),
    ],
)
def test_a_function_gets_what_needs_no_gradient(eye, flat, scores_of, stated):
    model = own(
        lambda x: scores_of(load_network(own_model(flat)).margins(x).astype(float)),
        size=64,
        **stated,
    )
    few = {"occlusion.squares": 3}
    ours, theirs = explain(eye, model, settings=few), explain(eye, flat, "occlusion", few)
    assert logit(ours.p_glaucoma) == pytest.approx(logit(theirs.p_glaucoma), abs=1e-4)
    assert_same_map(ours.map, theirs.map, 1e-3)
    assert shapley(eye, model) == pytest.approx(shapley(eye, flat), abs=1e-3)
    with pytest.raises(NotApplicable, match="plain function"):
        explain(eye, model, "scorecam")
