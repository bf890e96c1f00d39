"""The four checks of whether a map can be trusted."""

import shutil
from dataclasses import replace

import pytest
from made_up_maps import made_up

from fundus_core import Prediction, explain
from fundus_core.locations import SHIPPED_STUDY
from fundus_core.metrics.agreement import randomization
from fundus_core.models.catalogue import select_model
from fundus_core.saliency.registry import METHODS, other_seed, settings_of
from fundus_core.study.files import Study
from fundus_core.study.reading import read_scores
from fundus_core.study.verdicts import verdicts_task
from fundus_core.tasks.evidence import Evidence, Verdict, gather_evidence
from fundus_core.tasks.provenance import method_provenance
from fundus_core.tasks.result import Display
from fundus_core.text import reliability

PASSED = {"untrained": Verdict("passes", 48), "shuffled": Verdict("passes", 48)}


@pytest.fixture
def sound(eye):
    votes = Prediction({"resnet50-1": 0.9, "vgg19-1": 0.85})
    others = [made_up(eye, "grad"), made_up(eye, "guided")]
    return Evidence(made_up(eye, "vargrad"), votes, others, made_up(eye, "vargrad"), PASSED)


def test_a_sound_map_holds_up(sound):
    found = reliability.statements(sound, Display())
    assert reliability.headline(found) == "No check raises doubt about this map."
    assert "inferior temporal" in found[1].text


def test_each_doubt_is_named_and_what_is_unknown_never_counts_for_a_map(sound, eye):
    failed = PASSED | {"shuffled": Verdict("fails", 48)}
    changes = [
        (
            "votes",
            Prediction({"vgg19-1": 0.1, "vgg19-2": 0.2}),
            "2 of the 2 models lean the other way",
        ),
        ("others", [made_up(eye, "grad", 9), made_up(eye, "guided", None)], "Gradient does not"),
        ("reseeded", made_up(eye, "vargrad", 9), "noise the map favours the nasal sector"),
        ("checks", failed, "hardly change when the model is trained on wrong labels"),
    ]
    for place, (field, value, words) in enumerate(changes):
        found = reliability.statements(replace(sound, **{field: value}), Display())
        assert [n for n, each in enumerate(found) if each.bearing != "supports"] == [place]
        assert words in found[place].text
        assert "1 of 4 checks raises doubt" in reliability.headline(found)
        lacking = replace(sound, **{field: [] if field == "others" else None})
        assert reliability.statements(lacking, Display())[place].bearing == "unknown"


def test_one_passed_sanity_check_is_not_both(sound):
    half = replace(sound, checks={"shuffled": PASSED["shuffled"]})
    assert reliability.statements(half, Display())[3].bearing == "unknown"


def test_only_a_map_with_randomness_has_another_seed():
    def is_random(method, **changes):
        family = METHODS[method].family
        changed = {f"{method}.{name}": value for name, value in changes.items()}
        return other_seed(family, settings_of(family, changed)) is not None

    assert [name for name in METHODS if is_random(name)] == ["smoothgrad", "smoothgrad2", "vargrad"]
    assert is_random("intgrad", baseline="random")
    assert is_random("occlusion", fill="noise")


def test_the_evidence_is_the_same_whatever_else_was_computed(eye, flat):
    explanation = explain(eye, flat, "vargrad", {"vargrad.samples": 2})
    evidence = gather_evidence(explanation, verdicts_task(explanation))
    assert [each.method.id for each in evidence.others] == ["gradcam", "grad", "guided"]
    assert (evidence.reseeded.settings["seed"], len(evidence.votes.models)) == (1, 20)
    assert evidence.is_complete


def test_a_verdict_is_only_for_the_weights_settings_and_version_that_were_studied(
    eye, tmp_path, monkeypatch
):
    explanation = made_up(eye, "smoothgrad")
    model, method = explanation.model, explanation.method
    study = Study(shutil.copytree(SHIPPED_STUDY, tmp_path / "study"))
    about = study.about()
    about["models"][model.name] = model.digest
    about["methods"][method.id] = method_provenance(method.family, explanation.settings)
    study.describe(about)
    monkeypatch.setenv("FUNDUS_STUDY", str(study.folder))

    scores = read_scores(study).part(methods=[method.id])
    table = randomization(scores, "shuffled", "architecture", same_class=False).table
    cell = table.set_index("row").loc["resnet50"]
    assert verdicts_task(explanation).result()["shuffled"] == Verdict(cell["verdict"], cell["eyes"])
    other = shutil.copy(select_model("resnet50-3").path, tmp_path / model.path.name)
    for change in [
        {"model": replace(model, path=other)},
        {"settings": explanation.settings | {"sigma": 25.0}},
        {"method": replace(method, family=replace(method.family, version=99))},
        {"method": METHODS["layercam"], "settings": {}},
    ]:
        assert verdicts_task(replace(explanation, **change)).result() == {}
