import os

import pytest
from support import RETINA

from fundus_core.photos.read import read_photograph


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test reads the user's models or data, or writes to their cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("FUNDUS_MODELS", "FUNDUS_DATA", "FUNDUS_MIRROR"):
            patch.delenv(name, raising=False)
        patch.setitem(os.environ, "FUNDUS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def retina():
    return read_photograph(RETINA).pixels


@pytest.fixture(scope="session")
def eye():
    from fundus_core import read_eye

    return read_eye(RETINA)


@pytest.fixture(scope="session")
def network():
    from fundus_core.networks.catalogue import select_model
    from fundus_core.networks.folds import load_network

    return load_network(select_model("resnet50-1"))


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
