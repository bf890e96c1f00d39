import os

import numpy as np
import pytest
from support import RETINA, round_mask, write

from fundus_core.anatomy.frame import Frame
from fundus_core.photos.read import read_photograph
from fundus_core.records.store import saved_store


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reads the user's models or data, or writes to their cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in (
            "FUNDUS_MODELS",
            "FUNDUS_MODEL_FILES",
            "FUNDUS_DATA",
            "FUNDUS_MIRROR",
            "FUNDUS_STUDY",
        ):
            patch.delenv(name, raising=False)
        patch.setitem(os.environ, "FUNDUS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setitem(os.environ, "FUNDUS_RECORDS", str(tmp_path_factory.mktemp("records")))
        patch.delenv("FUNDUS_PRECISION", raising=False)
        yield


@pytest.fixture(autouse=True)
def _no_records(_own_settings):
    """Tests share dashboards, so none may leave its corrections to the next."""
    yield
    saved_store().file.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def retina():
    return read_photograph(RETINA).pixels


@pytest.fixture(scope="session")
def eye():
    from fundus_core import read_eye

    return read_eye(RETINA)


@pytest.fixture(scope="session")
def network():
    from fundus_core.backends.loading import load_network
    from fundus_core.models.catalogue import select_model

    return load_network(select_model("resnet50-1"))


@pytest.fixture(scope="session")
def flat(tmp_path_factory):
    """The file of a small Keras model."""
    from small_models import classifier, saved

    return saved(classifier(), tmp_path_factory.mktemp("own") / "flat.keras")


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `fundus` in this process, and give its status, output and errors."""
    from fundus_core.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["fundus", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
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
        picture[(cup > 0) & bool(number % 2)] = [255, 235, 200]
        write(folder / f"{number}.png", picture)
        rows.append(
            f"{number}.png,{number % 2},OS,{'test' if number > 7 else 'train'},disc.png,cup.png"
        )
    write(folder / "labels.csv", "\n".join(rows))
    return folder
