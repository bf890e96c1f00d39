"""Files that Keras 2 wrote."""

import numpy as np
import pytest
from support import assert_same_map, write

from fundus_core import FundusError, explain, own_model, predict
from fundus_core.models.spec import AS_TRAINED
from fundus_core.runtime import tf

pytestmark = pytest.mark.filterwarnings("ignore")
LONG = ("Xception", "EfficientNetB0", "DenseNet121")


@pytest.fixture(scope="module")
def keras():
    import tf_keras

    tf_keras.utils.set_random_seed(0)
    return tf_keras


def nested(keras, backbone):
    """A backbone as tutorials use it: with its preprocessing before it, and a new top."""
    given = keras.Input((96, 96, 3))
    features = backbone(keras.applications.xception.preprocess_input(given), training=False)
    top = keras.layers.Dense(1, "sigmoid")
    return keras.Model(given, top(keras.layers.GlobalAveragePooling2D()(features)))


def small(keras):
    layers = keras.layers
    first = layers.SeparableConv2D(4, 3, 2, input_shape=(96, 96, 3))
    return keras.Sequential(
        [first, layers.BatchNormalization(), layers.ReLU(6), layers.DepthwiseConv2D(3, 2)]
    )


def assert_gradient_is_keras_2s(eye, network, model):
    picture = tf.constant(eye.crop(96)[None], tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(picture)
        score = network(picture, training=False)[0, 0]
    explanation, expected = explain(eye, model, "grad"), tape.gradient(score, picture)[0]
    assert explanation.p_glaucoma == pytest.approx(float(score), abs=1e-5)
    assert_same_map(explanation.map, np.abs(expected).max(-1) / float(score * (1 - score)), 0.01)
    assert explain(eye, model, "hirescam").map.any()


@pytest.mark.parametrize(
    "name", ["MobileNetV2", *(pytest.param(x, marks=pytest.mark.long) for x in LONG)]
)
def test_an_application_in_an_h5_file(eye, keras, tmp_path, name):
    options = {"alpha": 0.35} if name == "MobileNetV2" else {}
    backbone = getattr(keras.applications, name)(
        include_top=False, weights=None, input_shape=(96, 96, 3), **options
    )
    # Without trained statistics, the signal would vanish on its way through.
    for layer in backbone.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    backbone(np.random.default_rng(0).uniform(-1, 1, (4, 96, 96, 3)), training=True)
    (network := nested(keras, backbone)).save(tmp_path / "old.h5")
    assert_gradient_is_keras_2s(eye, network, own_model(tmp_path / "old.h5", **AS_TRAINED))


@pytest.mark.parametrize("form", ["h5", "keras", "tf", "memory"])
def test_every_way_to_save(eye, keras, tmp_path, form):
    network = given = nested(keras, small(keras))
    if form != "memory":
        network.save(given := tmp_path / {"tf": "old"}.get(form, f"old.{form}"))
    if form == "tf":
        given = write(
            tmp_path / "old.py", "import tensorflow as tf; model = tf.saved_model.load('old')"
        )
    model = own_model(given, **AS_TRAINED)
    assert_gradient_is_keras_2s(eye, network, model)
    assert predict(eye, model.controls["untrained"]).p_glaucoma != predict(eye, model).p_glaucoma


def test_a_call_that_is_no_arithmetic_is_refused(keras, tmp_path):
    given = keras.Input((32, 32, 3))
    keras.Model(given, tf.strings.to_number(tf.strings.as_string(given))).save(tmp_path / "odd.h5")
    with pytest.raises(FundusError, match=r"a call of tf\.strings"):
        own_model(tmp_path / "odd.h5", **AS_TRAINED)
