"""What a model states about itself."""

import json
from dataclasses import replace

import pytest
from support import write

from fundus_core import own_model

STATED = {"preprocessing": "vgg19", "positive": "normal", "cam_layer": "last", "size": 96}


@pytest.mark.parametrize(
    ("stated", "randomized", "digest"),
    [
        ({}, 0, "5c9c565c1a9de87a"),
        (STATED, 0, "5d4c5db34426da01"),
        ({"mean_colour": [150, 70.5, 40]}, 0, "f9a39614b4dcd2e7"),
        ({"mean_colour": [150, 70.5, 40]}, 4, "d5d2513a23c119b1"),
    ],
)
def test_a_keras_files_digest_is_the_same_in_every_release(tmp_path, stated, randomized, digest):
    """Studies, saved evaluations and the cache know a model by it."""
    file = write(tmp_path / "mine.keras", b"weights")
    assert replace(own_model(file, **stated), randomized=randomized).digest[:16] == digest
    write(tmp_path / "mine.json", json.dumps(stated))
    assert replace(own_model(file), randomized=randomized).digest[:16] == digest
