import threading

import pytest

from fundus_core.errors import FundusError
from fundus_core.models import read_ahead as module
from fundus_core.models.catalogue import select_models
from fundus_core.models.hub import HubWeights
from fundus_core.models.read_ahead import read_ahead, take_weights


@pytest.fixture
def reads(monkeypatch):
    """For each reading of a base's weights, whether the main thread did it."""
    reads = []

    def read(base):
        reads.append(threading.current_thread() is threading.main_thread())
        if base.architecture.name == "xception":
            raise FundusError("damaged")
        return base.architecture.name

    monkeypatch.setattr(module, "base_weights", read)
    monkeypatch.setattr(module, "_waiting", {})
    monkeypatch.setattr(module, "_seen", set())
    return reads


def test_a_base_is_read_once_in_the_background_and_not_kept(reads):
    read_ahead(folds := select_models("vgg19"))
    assert (take_weights(folds[0].base), reads) == ("vgg19", [False])
    assert (take_weights(folds[0].base), reads) == ("vgg19", [False, True])


def test_an_error_reaches_whoever_needs_that_base_and_no_other(reads):
    read_ahead(models := select_models(["xception-1", "vgg19-1"]))
    assert take_weights(models[1].base) == "vgg19"
    with pytest.raises(FundusError, match="damaged"):
        take_weights(models[0].base)


def test_reading_ahead_starts_no_download(reads, monkeypatch):
    monkeypatch.setattr(HubWeights, "on_disk", lambda self: None)
    read_ahead(models := select_models("resnet50-1"))
    assert (take_weights(models[0].base), reads) == ("resnet50", [True])


def test_a_base_that_is_in_use_is_not_read_again(reads):
    (model,) = select_models("vgg19-1")
    take_weights(model.base)
    read_ahead([model])
    assert not module._waiting
