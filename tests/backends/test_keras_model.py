"""Keras files as people save them."""

import json
import zipfile

import numpy as np
import pytest
from scipy.special import expit
from small_models import SHAPE, classifier, in_a_row, saved
from support import RETINA, assert_same_map, json_lines, write

from fundus_core import FundusError, explain, explain_many, own_model, predict
from fundus_core.backends.loading import load_network
from fundus_core.backends.receptive import grids
from fundus_core.models.architectures import ARCHITECTURES, Grid
from fundus_core.models.catalogue import select_model
from fundus_core.models.spec import InputSpec
from fundus_core.runtime import keras, tf

layers = keras.layers
QUICK = {"smoothgrad.samples": 4, "intgrad.steps": 4, "occlusion.squares": 3}
pytestmark = pytest.mark.filterwarnings("ignore")


def maps_of(eye, model):
    return {e.method.id: e for e in explain_many(eye, model, "all", QUICK)}


@pytest.mark.parametrize(
    ("form", "ending", "suffix"),
    [
        ("nested", "softmax", ".keras"),
        ("nested", "sigmoid", ".h5"),
        ("sequential", "sigmoid", ".keras"),
        ("sequential", "layer", ".h5"),
        ("flat", "logit", ".keras"),
    ],
)
def test_every_form_gives_the_same_nine_maps(eye, flat, tmp_path, form, ending, suffix):
    model = classifier(form, ending)
    theirs, ours = maps_of(eye, flat), maps_of(eye, saved(model, tmp_path / f"model{suffix}"))
    assert len(ours) == 9
    for method, explanation in ours.items():
        assert_same_map(explanation.map, theirs[method].map, 1e-3)
    output = float(model(eye.crop(64)[None].astype("f"), training=False)[0, -1])
    assert ours["grad"].p_glaucoma == pytest.approx(
        expit(output) if ending == "logit" else output, abs=1e-5
    )
    assert np.abs(ours["grad"].map - ours["guided"].map).max() > 0.1 * ours["grad"].map.max()


@pytest.mark.long
def test_an_export_is_explained_as_its_source_is(eye, command, tmp_path):
    command("export", "xception-2", file := tmp_path / "exported.keras")
    for method in ("gradcam", "guided", "layercam"):
        ours, theirs = (explain(eye, model, method).map for model in (file, "xception-2"))
        assert_same_map(ours, theirs, 0.01)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_states_where_its_cells_look(name):
    architecture = ARCHITECTURES[name]
    model = in_a_row(architecture.stages, (architecture.size, architecture.size, 3))
    graph = tf.function(model).get_concrete_function(tf.TensorSpec(model.input_shape)).graph
    found = grids(graph.inputs[0])[graph.outputs[0].name]
    assert model.layers[-1].name == architecture.cam_layer
    assert (found.first, found.stride) == pytest.approx(
        (architecture.grid.first, architecture.grid.stride), abs=1
    )


@pytest.mark.parametrize(
    ("parts", "grid"),
    [
        ([layers.Conv2D(2, 3, 2, "same")], Grid(1, 2)),
        ([layers.ZeroPadding2D(3), layers.Conv2D(2, 7, 2)], Grid(0, 2)),
        ([layers.Resizing(32, 32), layers.Conv2D(2, 3, dilation_rate=2)], Grid(4.5, 2)),
        ([layers.AveragePooling2D(4), layers.SeparableConv2D(2, 3, 2)], Grid(5.5, 8)),
    ],
)
def test_cams_are_placed_by_the_models_own_padding(tmp_path, parts, grid):
    model = in_a_row([*parts, layers.Flatten(), layers.Dense(1, "sigmoid")])
    assert load_network(own_model(saved(model, tmp_path / "model.keras"))).grid == grid


@pytest.mark.parametrize("mode", ["tf", "caffe", "torch"])
def test_preprocessing_is_what_keras_calls_so(eye, mode):
    crop, (matrix, offset) = eye.crop(8).astype(float), InputSpec(mode).affine
    expected = keras.applications.imagenet_utils.preprocess_input(crop.copy(), mode=mode)
    np.testing.assert_allclose(crop @ matrix + offset, expected, atol=1e-4)


def test_preprocessing_may_be_inside_stated_or_beside(eye, flat, command, tmp_path, monkeypatch):
    expected = pytest.approx(predict(eye, flat).p_glaucoma, abs=1e-5)
    inside = classifier(before=[keras.applications.xception.preprocess_input])
    assert predict(eye, saved(inside, tmp_path / "inside.keras")).p_glaucoma == expected
    bare = saved(classifier(before=[]), tmp_path / "bare.h5")
    (row,) = json_lines(
        command("predict", RETINA, "--model", bare, "--preprocessing=tf", "--json")[1]
    )
    assert row["models"] == {"bare.h5": expected}

    write(
        tmp_path / "bare.json",
        '\ufeff{"preprocessing": "xception", "positive": "normal", "framing": "disc"}',
    )
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    assert 1 - predict(eye, "bare.h5").p_glaucoma == expected
    assert select_model("bare.h5").digest != own_model(bare, preprocessing="unit").digest


def test_the_cam_layer_can_be_named(flat):
    assert load_network(own_model(flat)).grid == Grid(3, 4)
    assert load_network(own_model(flat, cam_layer="first")).grid == Grid(1, 2)
    with pytest.raises(FundusError, match="no convolutional layer third"):
        load_network(own_model(flat, cam_layer="third"))


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_code_in_a_file_is_never_run(eye, tmp_path, suffix):
    marker = str(tmp_path / "ran")
    layer = layers.Lambda(lambda x, to: open(to, "w").close() or x, arguments={"to": marker})
    file = saved(classifier("sequential", before=[layer]), tmp_path / f"model{suffix}")
    (tmp_path / "ran").unlink()
    with pytest.raises(FundusError, match="Lambda layer"):
        predict(eye, file)
    assert not (tmp_path / "ran").exists()


def test_a_class_from_outside_keras_is_refused(eye, flat, tmp_path):
    with zipfile.ZipFile(flat) as source, zipfile.ZipFile(tmp_path / "odd.keras", "w") as odd:
        config = json.loads(source.read("config.json"))
        config["config"]["layers"][1] |= {"module": "my_layers", "class_name": "Mine"}
        odd.writestr("config.json", json.dumps(config))
        odd.writestr("metadata.json", source.read("metadata.json"))
    with pytest.raises(FundusError, match="custom class Mine"):
        predict(eye, tmp_path / "odd.keras")


@pytest.mark.parametrize(
    ("shape", "last", "message"),
    [
        (SHAPE, layers.Dense(3, "softmax"), "gives 3 scores for a picture, but classes has 2"),
        (SHAPE, layers.Dense(1, "softmax"), "softmax over one class"),
        (SHAPE, layers.Dense(2, "tanh"), "ends in Tanh"),
        ((64, 64, 1), layers.Dense(2), "which one channel"),
        ((64, 64, 4), layers.Dense(2), "1 or 3 channels"),
        ((None, None, 3), layers.Dense(2), "the size of its input"),
    ],
)
def test_other_kinds_of_model_get_a_reason(command, tmp_path, shape, last, message):
    model = in_a_row([layers.Conv2D(2, 8, 8), layers.GlobalAveragePooling2D(), last], shape)
    status, _, errors = command("predict", RETINA, "--model", saved(model, tmp_path / "m.keras"))
    assert status == 2
    assert message in errors


def test_files_that_are_no_model_get_a_reason(eye, flat, tmp_path):
    classifier().save_weights(tmp_path / "only.weights.h5")
    for file in (
        tmp_path / "only.weights.h5",
        write(tmp_path / "cut.keras", flat.read_bytes()[:999]),
    ):
        with pytest.raises(FundusError, match="not a whole Keras model"):
            predict(eye, file)
    write(tmp_path / "cut.json", '{"preprocess": "tf"}')
    with pytest.raises(FundusError, match="no setting 'preprocess'"):
        own_model(tmp_path / "cut.keras")
