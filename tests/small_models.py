"""Small Keras classifiers, put together as people do."""

from pathlib import Path

import numpy as np

from fundus_core.backends.own_network import OwnNetwork
from fundus_core.backends.tensorflow_model import TensorFlowRunner
from fundus_core.models.model import Model
from fundus_core.models.spec import AS_TRAINED, InputSpec, write_notes
from fundus_core.runtime import keras

layers = keras.layers
SHAPE = (64, 64, 3)


def in_a_row(parts, shape=SHAPE):
    x = given = keras.Input(shape)
    for part in parts:
        x = part(x)
    return keras.Model(given, x)


def classifier(form="flat", ending="softmax", before=None):
    """Always the same function of the picture, however it is put together."""
    rng = np.random.default_rng(0)
    backbone = [
        layers.Conv2D(8, 3, 2, "same", name="first"),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.Conv2D(12, 3, 2, activation="relu", name="second"),
        layers.MaxPooling2D(),
    ]
    units = 1 if ending in ("sigmoid", "logit") else 2
    last = layers.Dense(units, ending if ending in ("softmax", "sigmoid") else None)
    top = [layers.GlobalAveragePooling2D(), layers.Dropout(0.5), last]
    top += [layers.Softmax()] * (ending == "layer")
    before = [layers.Rescaling(1 / 127.5, -1)] if before is None else before
    if form == "nested":
        model = in_a_row([*before, layers.RandomFlip(), in_a_row(backbone), *top])
    elif form == "sequential":
        model = keras.Sequential([keras.Input(SHAPE), *before, keras.Sequential(backbone), *top])
    else:
        model = in_a_row([*before, *backbone, *top])
    for layer in (backbone[0], backbone[3]):
        layer.set_weights([rng.normal(0, 0.3, w.shape) for w in layer.weights])
    margin = rng.normal(0, 0.5, (12, 1))
    last.set_weights([margin if units == 1 else margin * [-0.25, 0.75], np.zeros(units)])
    return model


def saved(model, path, **stated):
    """Save a model with its statement, which by default is that of a two-class model of disc crops."""
    model.save(path)
    write_notes(path, AS_TRAINED | stated)
    return path


def network_from(keras_model, **stated):
    """Run a Keras model as if from a file."""
    spec = InputSpec(size=keras_model.input_shape[1:3], **stated)
    model = Model("toy", "toy", "own", "toy", "keras", Path(), 0, spec)
    return OwnNetwork.of(TensorFlowRunner.of_keras(keras_model, model), model)
