"""Methods from outside the package, written as the manual shows."""

import re
import runpy

import numpy as np
import pytest
from support import OWN_METHOD, assert_same_map, write

from fundus_core import FundusError, Option, Step, explain, saliency_method
from fundus_core.saliency.registry import METHODS, select_methods


@pytest.fixture(autouse=True)
def _forget_own_methods():
    yield
    for name in [name for name, method in METHODS.items() if method.is_own]:
        del METHODS[name]


def test_the_manuals_method_runs_and_an_edit_makes_a_new_version(eye, flat, tmp_path):
    runpy.run_path(write(tmp_path / "mine.py", OWN_METHOD))
    first = explain(eye, flat, "gradinput")
    assert first.scores().paper.pixels > 0
    assert len(select_methods("all")) == 9
    runpy.run_path(write(tmp_path / "mine.py", re.sub(r"return ", "return 2 * ", OWN_METHOD)))
    second = explain(eye, flat, "gradinput")
    assert_same_map(second.map, 2 * first.map)
    assert first.method.family.version != second.method.family.version


def test_a_method_can_have_settings_and_steps(eye, flat):
    @saliency_method("Power", "sensitivity", "Shows red.", [Option("to", "To", 2, (1, 3))])
    def power(network, image, to):
        for step in range(1, to + 1):
            yield Step(step / to, {"power": image[..., 0] ** step})

    assert_same_map(explain(eye, flat, "power", {"power.to": 3}).map, eye.crop(64)[..., 0] ** 3.0)


@pytest.mark.parametrize(
    "result",
    [np.ones((64, 64, 3)), np.full((64, 64), np.nan), iter([Step(0.5, {"bad": np.eye(64)})])],
)
def test_a_wrong_map_is_an_error(eye, flat, result):
    @saliency_method("Bad", "contribution", "")
    def bad(network, image):
        return result

    with pytest.raises(FundusError, match=r"bad must"):
        explain(eye, flat, "bad")


def test_a_method_cannot_replace_a_shipped_one():
    def gradcam(network, image):
        return image

    with pytest.raises(FundusError, match="free name"):
        saliency_method("Mine", "contribution", "")(gradcam)
