"""Training, in miniature, on pictures made from the sample photograph."""

import shutil

import numpy as np
import pytest
import tiny_architecture
from sklearn.metrics import roc_auc_score
from support import fundus, round_mask, write

from fundus_core import FundusError, explain, predict, read_eye
from fundus_core.anatomy.finder import Segmenter
from fundus_core.anatomy.outlines import Outlines, centroid, circle, trace
from fundus_core.backends.shared_trunk import folds
from fundus_core.datasets.entry import Entry
from fundus_core.datasets.scan import scan
from fundus_core.figures.model_charts import votes
from fundus_core.metrics.classification import auc
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.catalogue import catalogue, select_models
from fundus_core.models.model import file_hash, read_folder
from fundus_core.models.spec import PREPROCESSING, InputSpec
from fundus_core.runtime import keras
from fundus_core.storage import load_weights, read_card
from fundus_core.tasks.evaluation import saved_evaluations
from fundus_core.text.evaluation import group_title
from fundus_core.training import anatomy, recipes, views
from fundus_core.training.splits import make_splits
from fundus_core.training.student import as_student

TINY = {"folds": 2, "copies": 2, "resaved_copies": 1, "batch": 4, "base_epochs": 1}
TINY = [f"--set=classifier.{name}={value}" for name, value in TINY.items()]


@pytest.fixture(scope="module")
def trained(clinic, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    done = fundus("train", "resnet50", "--data", clinic, "--out", out, "--controls", *TINY)
    assert done.returncode == 0, done.stderr
    assert "100%" in done.stderr
    return out


@pytest.mark.long
def test_trained_folds_replace_the_shipped_ones(trained, clinic, command, monkeypatch):
    monkeypatch.setenv("FUNDUS_MODELS", str(trained))
    normal, painted = (predict(read_eye(clinic / f"{n}.png"), "resnet50").models for n in (8, 9))
    assert list(normal) == ["resnet50-1", "resnet50-2"]
    assert max(normal.values()) < 0.5 < min(painted.values())
    assert len(select_models("all")) == len(select_models("shuffled")) == 17
    assert '"eyes": 2' in command("evaluate", clinic, "--model=resnet50", "--json")[1]
    assert all(
        "resnet50" not in one.groups for one in saved_evaluations(controls=False).by_name.values()
    )


@pytest.mark.long
def test_a_control_trains_on_until_it_fits_its_labels(trained):
    card = read_card(trained / "resnet50-1-shuffled.safetensors")
    assert (card["kind"], card["fit"], len(card["seen"])) == ("shuffled", 1, 8)


@pytest.mark.long
def test_training_resumes_its_own_work_only(trained, clinic, command, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    first, second = (tmp_path / f"resnet50-{fold}.safetensors" for fold in (1, 2))
    finished, weights = first.stat().st_mtime_ns, load_weights(second)
    second.unlink()
    train = ("train", "resnet50", "--data", clinic, "--out", tmp_path, *TINY)
    assert command(*train)[0] == 0
    assert first.stat().st_mtime_ns == finished
    np.testing.assert_allclose(
        load_weights(second)["down.kernel"], weights["down.kernel"], atol=1e-4
    )
    assert "other data or settings" in command(*train, "--set=classifier.seed=1")[2]


@pytest.mark.long
def test_a_base_without_imagenet_weights_is_distilled(trained, clinic, command, tmp_path):
    shutil.copy(trained / "resnet50-base.safetensors", tmp_path)
    train = ("train", "xception", "--data", clinic, "--out", tmp_path, *TINY)
    assert command(*train, "--set=distillation=0.0003")[0] == 0
    card = read_card(tmp_path / "xception-base.safetensors")
    assert card["teacher_sha256"] == file_hash(trained / "resnet50-base.safetensors")
    assert not list(tmp_path.glob("unfinished*"))
    models = [model for model in read_folder(tmp_path).models if model.fold]
    normal, painted = (predict(read_eye(clinic / f"{n}.png"), models).p_glaucoma for n in (8, 9))
    assert normal < painted


@pytest.mark.long
def test_a_new_architecture_takes_one_file_and_one_registry_line(
    trained, clinic, eye, command, tmp_path, monkeypatch
):
    monkeypatch.setitem(ARCHITECTURES, "tiny", tiny_architecture.ARCHITECTURE)
    shutil.copy(trained / "resnet50-base.safetensors", tmp_path)
    train = ("train", "tiny", "--data", clinic, "--out", tmp_path, "--controls", *TINY)
    assert command(*train, "--set=twin.fit=0")[0] == 0
    assert read_card(tmp_path / "tiny-base.safetensors")["distillation"]["lessons"][0]["steps"] == 3

    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    first, second = select_models("all")[20:]
    assert (first.title, first.size, first.sisters) == ("Tiny, fold 1", 96, [second])
    assert [x.name for x in first.controls.values()] == ["tiny-1-shuffled", "tiny-untrained"]
    for model in (first, *first.cascade.values()):
        assert explain(eye, model, "gradcam").map.shape == (96, 96)
    dots = votes(predict(eye, "tiny"), catalogue(), first).data[0]
    assert (dots.marker.color, group_title("tiny")) == (("#123456",) * 2, "Tiny")
    assert InputSpec("tiny").affine is PREPROCESSING["torch"]


def test_a_student_folds_into_the_same_function():
    layers, rng = keras.layers, np.random.default_rng(0)
    stages = [
        layers.Conv2D(6, 3, 2, activation="relu"),
        layers.SeparableConv2D(6, 3, padding="same"),
    ]
    plain = folds.assemble((17, 17, 3), stages)
    student, pictures = as_student(plain, rng), rng.normal(2, 3, (8, 17, 17, 3)).astype(np.float32)
    for _ in range(300):  # until the running statistics are the batch's
        learning = student(pictures)
    folds.with_weights(plain, {x.name: [w.numpy() for w in x.folded()] for x in student.layers[1:]})
    np.testing.assert_allclose(plain(pictures), learning, atol=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_patient_stays_in_one_fold_and_half_of_each_class_is_flipped(tmp_path, seed):
    rng = np.random.default_rng(seed)
    patients = rng.integers(40, size=90)
    entries = [
        Entry(write(tmp_path / str(n), str(n)), None, ("normal", "glaucoma")[p % 2], patient=str(p))
        for n, p in enumerate(patients.tolist())
    ]
    splits = make_splits(entries, 5, seed, controls=True)
    for fold, twin in zip(splits[:5], splits[5:], strict=True):
        assert not set(patients[fold.training]) & set(patients[fold.validation])
        assert (twin.training == fold.training).all()
        assert (twin.labels == splits[5].labels).all()
        for kind in (fold.labels, ~fold.labels):
            assert (twin.labels != fold.labels)[kind].sum() == kind.sum() // 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set=epochs=1"], "no number 'epochs'. It has classifier.folds"),
        (["--recipe=paper", "--set=folds=1"], "whole number from 2 up"),
        (["--recipe=paper", "--set=learning_rate=nan"], "a number from 0 up"),
        (["--weights=nothing.h5"], "--recipe paper"),
    ],
)
def test_mistakes_in_a_recipe_are_named(command, tmp_path, arguments, message):
    assert message in command("train", "vgg19", "--data=.", "--out", tmp_path, *arguments)[2]


def test_too_few_eyes_are_refused(clinic, command, tmp_path):
    errors = command("train", "resnet50", "--data", clinic, "--out", tmp_path)[2]
    assert "4 normal and 4 glaucoma patients" in errors


@pytest.mark.long
def test_the_anatomy_networks_learn(clinic, tmp_path):
    recipe = recipes.AnatomyRecipe(steps=((40, 40),), lookalikes=(0.2,), batch=2, discless_share=0)
    anatomy.train_anatomy(scan(clinic).entries, tmp_path, recipe, "float32")
    trained = Segmenter.load(
        tmp_path / "disc-finder.safetensors", tmp_path / "segmenter.safetensors"
    )
    found = trained.find(read_eye(clinic / "9.png").photograph.pixels).outlines
    assert (*found.center, found.diameter) == pytest.approx((100, 100, 120), abs=20)
    with pytest.raises(FundusError, match="has outlines"):
        anatomy.train_anatomy([], tmp_path, recipe, "float32")


@pytest.mark.parametrize("view", [views.close_view, views.wide_view])
def test_targets_move_with_their_picture(view):
    picture = np.full((400, 500, 3), 40, np.uint8)
    picture[round_mask(picture.shape, (300, 180), 70) > 0] = 220
    outlines = Outlines(
        circle(np.array([300, 180]), 70), circle(np.array([275, 180]), 20), "dataset"
    )
    example, rng = views.Example.of(picture, outlines, "OD", "any"), np.random.default_rng(0)
    for drawn in (view(rng, example) for _ in range(20)):
        grey, disc = drawn.picture.mean(axis=-1), drawn.masks[..., 0] > 0.5
        bright = grey > 0.6 * np.median(grey[disc]) + 0.4 * np.median(grey[~disc])
        assert (bright & disc).sum() / (bright | disc).sum() > 0.85
        if view is views.close_view:  # the cup marks the temporal side
            cup_is_left = centroid(trace(drawn.masks[..., 1]))[0] < centroid(trace(disc))[0]
            assert drawn.facts[1] == cup_is_left


def test_auc_matches_scikit_learn_with_ties():
    rng = np.random.default_rng(0)
    labels, scores = rng.random(60) < 0.3, rng.integers(0, 5, 60) / 5
    assert auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))
