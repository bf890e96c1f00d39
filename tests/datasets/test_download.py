import io
import zipfile

import numpy as np
import pytest
from mirror import serving_mirror

from fundus_core.datasets.scan import scan

PHOTOGRAPH = np.random.default_rng(0).bytes(400_000)
HYGD = {"Labels.csv": b"Image Name,Label\n1_0.jpg,GON+\n", "Images/1_0.jpg": PHOTOGRAPH}


@pytest.fixture
def mirror(monkeypatch):
    with serving_mirror() as server:
        monkeypatch.setenv("FUNDUS_MIRROR", server.url)
        server.offer_hygd(HYGD)
        yield server


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, PHOTOGRAPH)
    return buffer.getvalue()


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(mirror, command, tmp_path, serves_ranges):
    mirror.break_off, mirror.serves_ranges = "/hygd/Images/1_0.jpg", serves_ranges
    status, _, errors = command("download", "hygd", "--out", tmp_path)
    assert status == 2
    assert "under the terms at" in errors
    assert "start it again" in errors
    assert scan(tmp_path).entries == []

    mirror.break_off, mirror.requests = None, []
    assert command("download", "hygd", "--out", tmp_path)[0] == 0
    (_, (path, start)) = mirror.requests
    assert (path, start > 100_000) == ("/hygd/Images/1_0.jpg", serves_ranges)
    assert (tmp_path / "Images/1_0.jpg").read_bytes() == PHOTOGRAPH
    assert [(e.dataset, e.diagnosis) for e in scan(tmp_path).entries] == [("HYGD", "glaucoma")]


@pytest.mark.parametrize("status", [202, 204, 403])
@pytest.mark.parametrize("path", ["/hygd/SHA256SUMS.txt", "/hygd/Images/1_0.jpg"])
def test_an_answer_without_the_file_is_named_and_loses_nothing(
    mirror, command, tmp_path, path, status
):
    mirror.break_off = "/hygd/Images/1_0.jpg"
    command("download", "hygd", "--out", tmp_path)
    (partial,) = (tmp_path / "Images").iterdir()
    arrived, mirror.empty_answers = partial.read_bytes(), {path: status}
    code, _, errors = command("download", "hygd", "--out", tmp_path)
    assert (code, f"HTTP status {status}" in errors) == (2, True)
    assert partial.read_bytes() == arrived != b""


def test_an_empty_list_is_no_finished_download(mirror, command, tmp_path):
    mirror.offer_hygd({})
    assert "is empty" in command("download", "hygd", "--out", tmp_path)[2]


def test_archives_are_unpacked(mirror, command, tmp_path):
    mirror.files |= {
        "/hrf/healthy.zip": zipped("01_h.jpg"),
        "/hrf/glaucoma.zip": zipped("01_g.jpg"),
    }
    assert command("download", "hrf", "--out", tmp_path)[0] == 0
    assert [entry.diagnosis for entry in scan(tmp_path).entries] == ["glaucoma", "normal"]


@pytest.mark.parametrize(
    ("name", "files"),
    [("papila", {"/papila/35013982": zipped("a.jpg")}), ("hrf", {"/hrf/healthy.zip": b"<html>"})],
)
def test_a_damaged_file_is_not_kept(mirror, command, tmp_path, name, files):
    mirror.files |= files
    assert "arrived damaged" in command("download", name, "--out", tmp_path)[2]
    assert list(tmp_path.iterdir()) == []


def test_nothing_is_written_outside_the_folder(mirror, command, tmp_path):
    mirror.offer_hygd({"../beside.txt": b"x"})
    assert (
        "not a list of the set's own files"
        in command("download", "hygd", "--out", tmp_path / "in")[2]
    )
    assert list(tmp_path.iterdir()) == []
