import contextvars
import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import skimage.data
from support import RETINA, copied, fundus, json_lines, write

from fundus_core import FundusError, explain, predict
from fundus_core.backends.loading import load_network
from fundus_core.backends.shared_trunk import folds, passes
from fundus_core.backends.shared_trunk.plan import INPUT
from fundus_core.locations import SHIPPED_MODELS, shows_own_files
from fundus_core.models.architectures import ARCHITECTURES, resnet50
from fundus_core.models.catalogue import catalogue, select_model, select_models, unusable_files
from fundus_core.models.weights import random_weights
from fundus_core.runtime import keras
from fundus_core.storage import load_weights, read_card
from fundus_core.tasks.evaluation import saved_evaluations
from fundus_core.tasks.placement import picture_for
from fundus_core.training.runs import manifest

# From timm 1.0.32, for that part of skimage.data.chelsea(): the logits of a few classes.
CLASSES = [0, 281, 282, 285, 500, 999]
TIMM = {
    "resnet50": (
        np.s_[40:264, 100:324],
        [-9.73972, -0.01212, 0.18523, 0.51937, -11.98108, -9.12565],
    ),
    "inceptionv3": (np.s_[:299, 80:379], [0.26823, 7.36841, 7.34671, 10.39245, -0.18472, 0.50592]),
}


@pytest.mark.parametrize("name", TIMM)
def test_imagenet_networks_match_timm(name):
    architecture, (part, expected) = ARCHITECTURES[name], TIMM[name]
    cat = skimage.data.chelsea()[part].astype(np.float32)
    weights = resnet50.imagenet_weights() if name == "resnet50" else architecture.starting_weights()
    model = folds.build(cat.shape, architecture.stages, weights)
    stored = architecture.start.load()
    logits = stored["fc.weight"] @ model(cat[None]).numpy().mean((0, 1, 2)) + stored["fc.bias"]
    assert logits[CLASSES] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["vgg19", "xception"])
def test_distilled_networks_have_the_kernels_of_kerass(name):
    architecture = ARCHITECTURES[name]
    shape = (architecture.size, architecture.size, 3)
    ours = folds.assemble(shape, architecture.stages)
    theirs = getattr(keras.applications, architecture.title)(False, None, input_shape=shape)
    kernels = [sorted(tuple(w.shape) for w in x.weights if w.ndim == 4) for x in (ours, theirs)]
    assert kernels[0] == kernels[1]
    assert ours.output_shape == theirs.get_layer(architecture.cam_layer).output.shape


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_untrained_network_neither_vanishes_nor_overflows(eye, name):
    model = select_model(f"{name}-untrained")
    network, crop = load_network(model), eye.crop(model.size).astype(np.float32)
    trunk = network.graphs.trunk
    values = passes.forward(trunk, network.graphs.weights, {INPUT: crop[None]})
    for name in (*passes.needed_backward(trunk, values), trunk[-1].name):
        assert 0.1 < np.sqrt(np.mean(np.square(values[name]))) < 10
    assert 1e-3 < abs(network.margin(crop)) < 10
    assert not explain(eye, model, "grad").is_empty


def test_untrained_weights_are_the_same_in_every_release():
    kernel, bias = random_weights({"layer": [(1, 1, 3, 1), (1,)]}, seed=0)["layer"]
    assert (*kernel.ravel(), *bias) == pytest.approx((-0.981461, -0.298752, -0.15773, 0), abs=1e-6)


def test_the_twenty_and_their_controls_are_shipped():
    assert [len(select_models(name)) for name in ("all", "shuffled", "untrained")] == [20, 20, 4]
    assert all(control.card["fit"] >= 0.9 for control in select_models("shuffled"))
    sizes = [path.stat().st_size for path in SHIPPED_MODELS.iterdir()]
    assert max(sizes) <= 50e6
    assert sum(sizes) <= 200e6
    for controls in (False, True):
        (evaluation,) = saved_evaluations(controls=controls).by_name.values()
        assert len(evaluation.models) == 20 + 4 * controls


def test_an_export_is_a_flat_model_with_the_same_answer(eye, command, tmp_path):
    assert command("export", "resnet50-3", tmp_path / "fold.keras")[0] == 0
    model = keras.saving.load_model(tmp_path / "fold.keras")
    top = [type(layer).__name__ for layer in model.layers[-5:]]
    assert top == ["Dropout", "Flatten", "Dense", "Dropout", "Dense"]
    assert not any(isinstance(layer, keras.Model) for layer in model.layers)
    p_glaucoma = predict(eye, "resnet50-3").p_glaucoma
    exported = model(
        picture_for(eye, select_model("resnet50-3").input)[None].astype(np.float32)
    ).numpy()[0]
    assert exported == pytest.approx([1 - p_glaucoma, p_glaucoma], abs=1e-4)
    assert predict(eye, tmp_path / "fold.keras").p_glaucoma == pytest.approx(p_glaucoma, abs=1e-4)
    assert "exists already" in command("export", "resnet50-1", tmp_path / "fold.keras")[2]


def test_models_are_named_singly_by_architecture_or_all():
    assert [model.fold for model in select_models("resnet50")] == [1, 2, 3, 4, 5]
    assert [model.fold for model in select_models(["ResNet50-4", "resnet50"])] == [4, 1, 2, 3, 5]
    with pytest.raises(FundusError, match="Choose from vgg19-1"):
        select_models("resnet5")
    with pytest.raises(FundusError, match="several models"):
        select_model("resnet50")


def test_the_anatomy_models_fit_in_ten_megabytes():
    files = [SHIPPED_MODELS / f"{name}.safetensors" for name in ("disc-finder", "segmenter")]
    assert sum(file.stat().st_size for file in files) < 10**7


def test_the_manifest_describes_the_shipped_files():
    assert (SHIPPED_MODELS / "manifest.json").read_text() == manifest(SHIPPED_MODELS)


def test_weights_of_format_1_open_and_newer_ones_say_so(tmp_path):
    for version in (1, 2):
        header = {"card": json.dumps({"format": version})}
        write(tmp_path / str(version), safetensors.numpy.save({"w": np.float16([0.5])}, header))
    assert load_weights(tmp_path / "1") == {"w": [0.5]}
    with pytest.raises(FundusError, match="newer"):
        read_card(tmp_path / "2")


def test_supplied_weights_must_have_the_pinned_hash(tmp_path, monkeypatch):
    write(tmp_path / resnet50.ARCHITECTURE.start.file_name, b"other weights")
    monkeypatch.setenv("FUNDUS_WEIGHTS", str(tmp_path))
    with pytest.raises(FundusError, match="SHA-256"):
        resnet50.ARCHITECTURE.start.load()


def test_without_a_network_it_says_what_is_missing_and_takes_a_folder(tmp_path, monkeypatch):
    weights = resnet50.ARCHITECTURE.start.fetch()
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("FUNDUS_WEIGHTS", str(tmp_path))
    missing = fundus("predict", RETINA, "--model=resnet50-1")
    assert missing.returncode == 2
    assert "resnet50.a1_in1k.safetensors, and start again with FUNDUS_WEIGHTS" in missing.stderr
    assert "Traceback" not in missing.stderr

    (tmp_path / "resnet50.a1_in1k.safetensors").symlink_to(weights)
    supplied = fundus("predict", RETINA, "--model=resnet50-1")
    assert (supplied.returncode, supplied.stderr) == (0, "")


def test_an_own_model_can_be_named_but_does_not_vote(flat, command, tmp_path, monkeypatch):
    copied(flat, tmp_path / "mine.keras")
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    assert [model.is_shipped for model in select_models("all")] == [True] * 20
    assert select_models("own") == select_models("mine.keras") == [catalogue()["mine.keras"]]
    listed = {row["model"]: row["votes"] for row in json_lines(command("models", "--json")[1])}
    assert (len(listed), listed["mine.keras"], listed["vgg19-1"]) == (21, False, True)


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [
        ("bad.keras", "no model", "bad.keras is not a whole Keras model"),
        ("bad.h5", "no model", "bad.h5 is not a whole Keras model"),
        ("resnet50-1.safetensors", "no model", "resnet50-1.safetensors is not a model"),
        ("other.json", "{", "other.json is not a JSON object"),
        ("other.json", '{"preprocessing": "x"}', "In other.json, preprocessing must be"),
        ("other.json", '{"cam_layer": []}', "In other.json, cam_layer must be"),
        ("other.json", '{"card": 3}', "The card in other.json"),
        ("other.json", '{"format": 1, "size": 100}', "other.keras takes 64 by 64 pixels"),
        ("other.json", '{"positive": "normal"}', "For other.keras, state whether it takes a crop"),
    ],
)
def test_a_bad_file_is_named_and_blocks_no_other(
    flat, command, tmp_path, monkeypatch, file, content, named
):
    for name in ("mine.keras", "other.keras"):
        copied(flat, tmp_path / name)
    write(tmp_path / file, content)
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    status, listed, warnings = command("models")
    assert (status, "mine.keras" in listed, named in warnings) == (0, True, True)
    assert len(select_models("all")) == 20
    stranger = contextvars.copy_context()
    stranger.run(shows_own_files.set, False)
    assert stranger.run(unusable_files) == {}
    ((left_out, _),) = unusable_files().items()
    with pytest.raises(FundusError, match=named):
        select_model(left_out.removesuffix(".safetensors"))


def test_a_fold_without_its_base_is_left_out(tmp_path, monkeypatch):
    shutil.copy(SHIPPED_MODELS / "resnet50-2.safetensors", tmp_path)
    monkeypatch.setenv("FUNDUS_MODELS", str(tmp_path))
    assert "resnet50-base.safetensors is missing" in unusable_files()["resnet50-2.safetensors"]
    write(tmp_path / "resnet50-base.safetensors", "another")
    assert "trained on another" in unusable_files()["resnet50-2.safetensors"]
    assert len(select_models("all")) == 20
