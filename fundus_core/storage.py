"""Versioned weight files, and writes that a kill cannot leave half done."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from fundus_core.errors import UnreadableFile

WEIGHTS_FORMAT = 1


@contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """Gives a hidden file to write, which then takes the place of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with writing_whole(path) as partial:
        partial.write_bytes(content)


def save_weights(path: Path, weights: Mapping[str, np.ndarray], card: Mapping[str, Any]) -> None:
    """Store named arrays in float16, with a card that says what they are."""
    halves = {name: np.ascontiguousarray(array, np.float16) for name, array in weights.items()}
    if not all(np.isfinite(array).all() for array in halves.values()):
        raise ValueError(f"{path.name} has weights that are not finite in float16")
    header = {"card": json.dumps({"format": WEIGHTS_FORMAT, **card})}
    write_whole(path, safetensors.numpy.save(halves, header))


def read_card(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            card: dict[str, Any] = json.loads((stored.metadata() or {})["card"])
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise UnreadableFile(f"{path.name} is not a model that `fundus train` wrote.") from error
    if card["format"] > WEIGHTS_FORMAT:
        raise UnreadableFile(f"{path.name} comes from a newer fundus-saliency. Upgrade to use it.")
    return card


def load_weights(path: Path) -> dict[str, np.ndarray]:
    read_card(path)
    stored = safetensors.numpy.load_file(path)
    return {name: array.astype(np.float32) for name, array in stored.items()}
