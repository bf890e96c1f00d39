"""What is known of a user's model in a Keras or Python file, and what is stated about it."""

import functools
from pathlib import Path
from typing import Any

from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.keras_files import KerasFile, inspect_file
from fundus_core.models.sources import Source, is_python, made_by, shape_of
from fundus_core.models.spec import InputSpec, KnownShape, read_notes, spec_of


def stated_spec(path: Path, stated: dict[str, Any]) -> InputSpec:
    """What is `stated` wins over the JSON file, which wins over a Python file's `own_model`."""
    notes = {key: value for key, value in read_notes(path).items() if key != "card"}
    alone: dict[str, Any] = {"framing": "whole" if "fit" in notes else "disc"} | notes
    try:
        InputSpec(**alone)
    except FundusError as error:
        raise UnreadableFile(f"In {path.with_suffix('.json').name}, {error}") from error
    if is_python(path) and _is_opened(made := made_by(path)):
        notes = made.spec.stated | notes
    if (notes | stated).get("framing") == "disc":
        notes.pop("fit", None)
    return spec_of(notes | stated, path.name, path, known_shape(path))


def known_shape(path: Path) -> KnownShape:
    """Give what the model in a file knows of its input's shape."""
    if not is_python(path):
        return _inspected(path, stamp(path)).shape
    return made.source.shape if _is_opened(made := made_by(path)) else shape_of(made)


def source_in(path: Path, spec: InputSpec) -> Source:
    return _source_in(path, stamp(path), spec)


def is_saved_model(path: Path) -> bool:
    return (path / "saved_model.pb").is_file()


def refuse_saved_model(path: Path) -> None:
    if is_saved_model(path):
        raise UnreadableFile(
            f"{path.name} is a SavedModel, and loading one can run code. If you trust it, name a "
            "Python file beside it with this line instead: import tensorflow as tf; model = "
            f"tf.saved_model.load({path.name!r})"
        )


def stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _is_opened(made: object) -> bool:
    """Tell whether a Python file's `model` came from `own_model`."""
    return isinstance(getattr(made, "in_memory", None), Source)


@functools.lru_cache(maxsize=64)
def _inspected(path: Path, stamp: object) -> KerasFile:
    """Reading a large model's layers takes longer than its Grad-CAM does."""
    return inspect_file(path)


@functools.lru_cache(maxsize=8)
def _source_in(path: Path, stamp: object, spec: InputSpec) -> Source:
    return made.source if _is_opened(made := made_by(path)) else Source.of(made, spec)
