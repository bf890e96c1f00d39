from types import SimpleNamespace

import pytest

from fundus_core import Prediction
from fundus_core.dashboard.compare import sanity_checks
from fundus_core.models.catalogue import select_model


@pytest.mark.parametrize(
    ("scores", "sisters"),
    [([0.9, 0.1, 0.4, 0.7, 0.9], ["resnet50-4"]), ([0.1, 0.9, 0.6, 0.7, 0.9], [])],
)
def test_the_sister_gives_the_models_answer(monkeypatch, eye, scores, sisters):
    votes = Prediction({f"resnet50-{fold}": score for fold, score in enumerate(scores, 1)})
    monkeypatch.setattr(sanity_checks, "runner", lambda *_: lambda tasks: [votes])
    subject = SimpleNamespace(eye=eye, choice=SimpleNamespace(model=select_model("resnet50-1")))
    assert [model.name for model in sanity_checks._agreeing_sister(subject).values()] == sisters
