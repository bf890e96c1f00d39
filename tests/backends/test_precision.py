"""bfloat16. TensorFlow computes it on any processor, if slowly, so every machine tests it."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from support import assert_same_map

from fundus_core import FundusError, explain, precision
from fundus_core.backends.loading import load_network
from fundus_core.export.rows import score_row
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.registry import METHODS, settings_of
from fundus_core.tasks.explanation import maps_task
from fundus_core.tasks.placement import picture_for
from fundus_core.tasks.result import Display, Result
from fundus_core.text.results import settings_note

FOLD = select_model("resnet50-1")


@pytest.fixture(autouse=True)
def _a_processor_with_bfloat16(monkeypatch):
    monkeypatch.setitem(precision.__cpu_features__, "AVX512BF16", True)
    monkeypatch.delenv("FUNDUS_PRECISION", raising=False)


@pytest.fixture(scope="module")
def crop(eye):
    return picture_for(eye, FOLD.input).astype(np.float32)


def precision_of(method, model=FOLD, **changes):
    family = METHODS[method].family
    settings = settings_of(family, {f"{method}.{name}": x for name, x in changes.items()})
    return family.precision_for(model, settings)


def test_only_what_was_measured_is_rounded():
    rounded = {method for method in METHODS if precision_of(method) == "bfloat16"}
    assert rounded == {"smoothgrad", "smoothgrad2", "vargrad", "scorecam"}
    assert precision_of("occlusion", select_model("vgg19-2")) == "bfloat16"
    assert precision_of("scorecam", select_model("xception-2")) == "float32"
    assert precision_of("smoothgrad", seed=5) == "bfloat16"
    assert precision_of("intgrad", steps=32) == "bfloat16 backward"
    assert precision_of("vargrad", sigma=0.1) == precision_of("scorecam", masks="all") == "float32"
    retrained = replace(FOLD, path=FOLD.path.parent / "mine" / FOLD.path.name)
    others = [retrained, FOLD.marker_control, *FOLD.controls.values(), *FOLD.cascade.values()]
    assert {precision_of("scorecam", model) for model in others} == {"float32"}


def test_the_user_or_the_processor_can_rule_it_out(monkeypatch, eye):
    task = functools.partial(maps_task, eye, FOLD, METHODS["occlusion"].family, {})
    key = task().key
    monkeypatch.setenv("FUNDUS_PRECISION", "Float32")
    assert precision_of("scorecam") == "float32"
    assert task().key != key
    monkeypatch.setenv("FUNDUS_PRECISION", "half")
    with pytest.raises(FundusError, match="auto or float32"):
        precision_of("scorecam")
    monkeypatch.delenv("FUNDUS_PRECISION")
    monkeypatch.setitem(precision.__cpu_features__, "AVX512BF16", False)
    assert precision_of("scorecam") == "float32"


def test_batches_are_rounded_and_a_score_is_not(network, crop):
    rounded, images = load_network(FOLD, "bfloat16"), np.stack([crop, crop])
    images[0, :30, :30] = images[1, 100:130, 60:90] = 90
    exact = network.margins(images)
    for near in (None, crop):
        margins = rounded.margins(images := images[::-1], near=near)
        assert 1e-4 < np.abs(margins - (exact := exact[::-1])).max() < 0.4
    assert rounded.margin(crop) == network.margin(crop)


def test_rounding_only_the_way_back_keeps_the_margin_and_nearly_the_gradient(network, crop):
    rounded = load_network(FOLD, "bfloat16 backward").opposite
    margins, gradients = rounded.margins_and_gradients(crop[None])
    exact_margins, exact = network.opposite.margins_and_gradients(crop[None])
    assert_same_map(margins, exact_margins)
    # It is 1% with the processor's instructions, 3% without, and 70% if both ways are rounded.
    assert 0 < np.linalg.norm(gradients - exact) < 0.05 * np.linalg.norm(exact)


def test_a_result_says_its_precision(eye, monkeypatch):
    family = METHODS["occlusion"].family
    quick = tuple(replace(x, default=2) if x.name == "squares" else x for x in family.options)
    method = replace(METHODS["occlusion"], family=replace(family, options=quick, float32_on=()))
    monkeypatch.setitem(METHODS, "occlusion", method)
    rounded = explain(eye, FOLD, "occlusion")
    monkeypatch.setenv("FUNDUS_PRECISION", "float32")
    exact = explain(eye, FOLD, "occlusion")
    rows = [score_row(Result.of(each, Display())) for each in (rounded, exact)]
    assert [row["precision"] for row in rows] == ["bfloat16", "float32"]
    assert ["bfloat16" in settings_note(each) for each in (rounded, exact)] == [True, False]
    assert rounded.p_glaucoma == exact.p_glaucoma
    assert_same_map(rounded.map, exact.map, 0.1)
