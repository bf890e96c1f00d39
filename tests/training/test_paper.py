"""The paper's recipe for a few epochs. A small network stands in for Keras's ResNet50 in most tests."""

import numpy as np
import pytest
from support import RETINA, json_lines, write

from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.model import card_of
from fundus_core.runtime import keras
from fundus_core.training import paper
from fundus_core.training.recipes import RECIPES

layers = keras.layers


def small_backbone(*, include_top, weights, input_shape):
    keras.utils.set_random_seed(0)
    given = keras.Input(input_shape)
    x = layers.Conv2D(4, 16, 16, name="convolution")(layers.Rescaling(1 / 64)(given))
    return keras.Model(given, layers.ReLU()(layers.BatchNormalization(name="norm")(x)))


@pytest.fixture
def train(command, clinic, monkeypatch):
    monkeypatch.setattr(keras.applications, "ResNet50", small_backbone)

    def run(out, *more, **numbers):
        numbers = {"folds": 2, "top_epochs": 2, "epochs": 2, "learning_rate": 1e-3} | numbers
        changes = [f"--set={name}={value}" for name, value in numbers.items()]
        return command(
            "train", "resnet50", "--recipe=paper", "--data", clinic, "--out", out, *changes, *more
        )

    return run


def weights_in(path):
    return {x.name: x.get_weights() for x in keras.saving.load_model(path).layers if x.weights}


def test_the_numbers_are_the_papers():
    recipe = RECIPES["paper"]
    assert (recipe.top_epochs, recipe.top_learning_rate) == (200, 1e-6)
    assert (recipe.epochs, recipe.learning_rate, recipe.batch, recipe.folds) == (250, 1e-5, 8, 5)


def test_the_top_trains_first_and_batch_norm_never(train, tmp_path):
    start = small_backbone(include_top=False, weights=None, input_shape=(224, 224, 3))
    for name, epochs in {"top": (2, 0), "whole": (0, 2)}.items():
        assert train(tmp_path / name, top_epochs=epochs[0], epochs=epochs[1])[0] == 0
        weights = weights_in(tmp_path / name / "resnet50-1.keras")
        np.testing.assert_equal(weights["norm"], start.get_layer("norm").get_weights())
        moved = (weights["convolution"][0] != start.get_layer("convolution").get_weights()[0]).any()
        assert moved == (name == "whole")


def test_all_folds_keep_the_epoch_that_is_best_on_average(train, tmp_path, monkeypatch):
    truth = np.arange(8) % 2
    # Fold 1 is best at epoch 1 and fold 2 at epoch 4, but together they are at epoch 3.
    wrong = iter([0, 4, 3, 3, 1, 1, 3, 0, 0, 0])

    def scores(self, eyes):
        return truth[eyes] ^ (np.arange(len(eyes)) < next(wrong))

    monkeypatch.setattr(paper._Trainer, "scores", scores)
    assert train(tmp_path)[0] == 0
    assert [card_of(tmp_path / f"resnet50-{fold}.keras")["epoch"] for fold in (1, 2)] == [3, 3]


def test_a_killed_run_ends_with_the_same_weights(train, tmp_path, monkeypatch):
    monkeypatch.setattr(paper, "SECONDS_A_CHECKPOINT", 0)
    epoch, ran = paper._Trainer._epoch, []

    def dying(self, split, number, **options):
        ran.append(number)
        if len(ran) == 8:
            raise KeyboardInterrupt
        epoch(self, split, number, **options)

    assert train(tmp_path / "whole", top_epochs=0, epochs=5)[0] == 0
    monkeypatch.setattr(paper._Trainer, "_epoch", dying)
    assert train(tmp_path / "killed", top_epochs=0, epochs=5)[0] != 0
    assert train(tmp_path / "killed", top_epochs=0, epochs=5)[0] == 0
    assert ran[8:] == [4, 4, 5, 5]
    np.testing.assert_equal(
        *(weights_in(tmp_path / x / "resnet50-2.keras") for x in ("whole", "killed"))
    )
    assert not list((tmp_path / "killed").glob("unfinished*"))


def test_its_folder_serves_as_the_shipped_one_does(train, command, clinic, tmp_path, monkeypatch):
    assert train(tmp_path, "--controls", "--set=twin.learning_rate=1e-3")[0] == 0
    other = ("train", "resnet50", "--set=classifier.folds=2", "--data", clinic, "--out", tmp_path)
    assert "other data or settings" in command(*other)[2]
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    twins = json_lines(command("models", "--controls", "--json")[1])
    assert [row["fit"] for row in twins if row["base"].startswith("Keras")] == [1, 1]
    (row,) = json_lines(command("predict", RETINA, "--model=resnet50", "--json")[1])
    assert list(row["models"]) == ["resnet50-1", "resnet50-2"]
    assert command("explain", RETINA, "--model=resnet50-1", "--out", tmp_path / "maps")[0] == 0
    assert command("export", "resnet50-2", tmp_path / "maps/flat.keras")[0] == 0


def test_it_starts_from_a_weights_file_with_keras_preprocessing(eye, tmp_path):
    application = keras.applications.VGG19(
        include_top=False, weights=None, input_shape=(224, 224, 3)
    )
    application.save_weights(file := tmp_path / "vgg.weights.h5")
    model, crop = paper._classifier(ARCHITECTURES["vgg19"], file), eye.crop(224)[None].astype("f")
    features = keras.Model(model.input, model.layers[-5].input)(crop)
    expected = application(keras.applications.vgg19.preprocess_input(crop.copy()))
    np.testing.assert_allclose(features, expected, atol=1e-4 * np.max(expected))
    assert [layer.rate for layer in model.layers if isinstance(layer, layers.Dropout)] == [0.5, 0.5]


def test_a_wrong_weights_file_is_named(command, clinic, tmp_path):
    wrong = write(tmp_path / "wrong.weights.h5", "no weights")
    train = (
        "train",
        "vgg19",
        "--recipe=paper",
        "--set=folds=2",
        "--data",
        clinic,
        "--out",
        tmp_path,
    )
    assert "wrong.weights.h5 does not hold" in command(*train, "--weights", wrong)[2]
