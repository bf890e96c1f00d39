"""Finding the pinned weights in Hugging Face's cache. Nothing is downloaded."""

import hashlib

import pytest
from support import write

from fundus_core.models.hub import HubWeights

PINNED, LATER = "a" * 40, "b" * 40
WEIGHTS = HubWeights("maker/net", PINNED, hashlib.sha256(b"weights").hexdigest())


@pytest.mark.parametrize(
    ("revision", "content", "is_found"),
    [(PINNED, b"weights", True), (LATER, b"weights", True), (LATER, b"retrained", False)],
)
def test_a_cached_main_branch_serves_if_it_holds_the_pinned_file(
    tmp_path, monkeypatch, revision, content, is_found
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, revision: revision)
    write(tmp_path / "models--maker--net/refs/main", revision)
    file = write(tmp_path / f"models--maker--net/snapshots/{revision}/model.safetensors", content)
    assert str(WEIGHTS.fetch()) == (str(file) if is_found else PINNED)
