import json

import numpy as np
import pytest
import safetensors.numpy
import skimage.data
from support import RETINA, fundus, write

from fundus_core import FundusError, predict
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.networks import hub, resnet50
from fundus_core.networks.catalogue import select_model, select_models
from fundus_core.runtime import keras
from fundus_core.storage import load_weights, read_card
from fundus_core.training.runs import manifest

# From timm 1.0.32, for skimage.data.chelsea()[40:264, 100:324].
TIMM_LOGITS = {
    0: -9.73972,
    281: -0.01212,
    282: 0.18523,
    285: 0.51937,
    500: -11.98108,
    999: -9.12565,
}


def test_resnet50_matches_timm():
    rgb = keras.Input((224, 224, 3))
    model = keras.Model(rgb, resnet50.last_stage(resnet50.middle_stage(resnet50.stem(rgb))))
    for name, weights in resnet50.imagenet_weights().items():
        model.get_layer(name).set_weights(weights)
    stored = hub.RESNET50.load()
    features = model(skimage.data.chelsea()[None, 40:264, 100:324].astype(np.float32)).numpy()
    logits = stored["fc.weight"] @ features.mean((0, 1, 2)) + stored["fc.bias"]
    assert logits[list(TIMM_LOGITS)] == pytest.approx(list(TIMM_LOGITS.values()), abs=1e-4)


def test_an_export_is_a_flat_model_with_the_same_answer(eye, command, tmp_path):
    assert command("export", "resnet50-3", tmp_path / "fold.keras")[0] == 0
    model = keras.saving.load_model(tmp_path / "fold.keras")
    top = [type(layer).__name__ for layer in model.layers[-5:]]
    assert top == ["Dropout", "Flatten", "Dense", "Dropout", "Dense"]
    assert not any(isinstance(layer, keras.Model) for layer in model.layers)
    p_glaucoma = predict(eye, "resnet50-3").p_glaucoma
    exported = model(eye.crop(224)[None].astype(np.float32)).numpy()[0]
    assert exported == pytest.approx([1 - p_glaucoma, p_glaucoma], abs=1e-4)
    assert "exists already" in command("export", "resnet50-1", tmp_path / "fold.keras")[2]


def test_models_are_named_singly_by_architecture_or_all():
    assert [model.fold for model in select_models("resnet50")] == [1, 2, 3, 4, 5]
    assert [model.fold for model in select_models(["ResNet50-4", "all"])] == [4, 1, 2, 3, 5]
    with pytest.raises(FundusError, match="Choose from resnet50-1"):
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
    write(tmp_path / hub.RESNET50.file_name, b"other weights")
    monkeypatch.setenv("FUNDUS_WEIGHTS", str(tmp_path))
    with pytest.raises(FundusError, match="SHA-256"):
        hub.RESNET50.load()


def test_without_a_network_it_says_what_is_missing_and_takes_a_folder(tmp_path, monkeypatch):
    weights = hub.RESNET50.fetch()
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("FUNDUS_WEIGHTS", str(tmp_path))
    missing = fundus("predict", RETINA)
    assert missing.returncode == 2
    assert "resnet50.a1_in1k.safetensors, and start again with FUNDUS_WEIGHTS" in missing.stderr
    assert "Traceback" not in missing.stderr

    (tmp_path / "resnet50.a1_in1k.safetensors").symlink_to(weights)
    supplied = fundus("predict", RETINA)
    assert (supplied.returncode, supplied.stderr) == (0, "")
