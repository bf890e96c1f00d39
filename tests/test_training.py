"""Training, in miniature, on pictures made from the sample photograph."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import round_mask, write

from fundus_core import FundusError, predict, read_eye
from fundus_core.anatomy.finder import Anatomist
from fundus_core.anatomy.frame import Frame
from fundus_core.anatomy.outlines import Outlines, centroid, circle, trace
from fundus_core.datasets.scan import scan
from fundus_core.storage import read_card
from fundus_core.training import anatomy, recipes, views
from fundus_core.training.metrics import auc

TINY = recipes.ClassifierRecipe(folds=2, copies=2, resaved_copies=1, batch=4, base_epochs=1)


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, eye):
    """Crops in which "glaucoma" is a painted white cup. The last two are a test split."""
    folder, rng = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0)
    disc, cup = (round_mask((200, 200), (100, 100), radius) for radius in (60, 45))
    write(folder / "disc.png", disc)
    write(folder / "cup.png", cup)
    rows = ["file,diagnosis,eye,split,disc mask,cup mask"]
    for number in range(10):
        center = eye.outlines.center + rng.uniform(-9, 9, 2)
        picture = Frame.at(center, 310, 200).cut(eye.photograph.pixels)
        picture[(cup > 0) & bool(number % 2)] = [255, 250, 220]
        write(folder / f"{number}.png", picture)
        rows.append(
            f"{number}.png,{number % 2},OS,{'test' if number > 7 else 'train'},disc.png,cup.png"
        )
    write(folder / "labels.csv", "\n".join(rows))
    return folder


def test_folds_learn_resume_and_can_be_used(clinic, command, tmp_path, monkeypatch):
    monkeypatch.setattr(recipes, "ClassifierRecipe", lambda: TINY)
    train = ("train", "resnet50", "--data", clinic, "--out", tmp_path)
    assert command(*train)[0] == 0
    _, first, second, _ = sorted(tmp_path.iterdir())
    assert len(read_card(first)["seen"]) == 8

    finished, weights = first.stat().st_mtime_ns, second.read_bytes()
    second.unlink()
    assert command(*train)[0] == 0
    assert (first.stat().st_mtime_ns, len(second.read_bytes())) == (finished, len(weights))

    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    normal, painted = (predict(read_eye(clinic / f"{number}.png")).models for number in (8, 9))
    assert list(normal) == ["resnet50-1", "resnet50-2"]
    assert max(normal.values()) < 0.5 < min(painted.values())
    assert '"eyes": 2' in command("evaluate", clinic, "--json")[1]

    monkeypatch.setattr(recipes, "ClassifierRecipe", lambda: replace(TINY, seed=1))
    assert "other data or settings" in command(*train)[2]


def test_too_few_eyes_are_refused(clinic, command, tmp_path):
    errors = command("train", "resnet50", "--data", clinic, "--out", tmp_path)[2]
    assert "4 normal and 4 glaucoma patients" in errors


def test_the_anatomy_networks_learn(clinic, tmp_path):
    recipe = recipes.AnatomyRecipe(steps=((40, 40),), lookalikes=(0.2,), batch=2, discless_share=0)
    anatomy.train_anatomy(scan(clinic).entries, tmp_path, recipe, "float32")
    trained = Anatomist.load(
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
