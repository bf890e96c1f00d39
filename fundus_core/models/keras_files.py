"""What a `.keras` or `.h5` file holds, read without loading it. Imports no TensorFlow."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fundus_core.errors import UnreadableFile

_SUFFIXES = (".keras", ".h5", ".hdf5")
_MOST_CONFIG_BYTES = 2**25
# Keras's own classes that run code, or open other files, when they are loaded.
_UNSAFE = (
    *("Lambda", "__lambda__", "TensorFlowOpLayer", "TFSMLayer", "TorchModuleWrapper", "JaxLayer"),
    *("FlaxLayer", "StringLookup", "IntegerLookup", "TextVectorization", "ClassMethod"),
    *("InstanceMethod", "InstanceProperty"),
)
# Keras 2 saves arithmetic between layers, such as `preprocess_input`, as calls by name.
_CALLS = ("TFOpLambda", "SlicingOpLambda")
_ARITHMETIC = ("math.", "nn.", "__operators__.", "cast", "concat", "reshape", "clip_by_value")


class KerasFile(NamedTuple):
    """The height, width and channels of its input, each None if any will do, and who wrote it."""

    shape: tuple[int | None, ...]
    is_keras_2: bool


def is_keras(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def inspect_file(path: Path) -> KerasFile:
    """Raises unless the file holds a model that is safe to load."""
    config, version = _config(path)
    parts, is_keras_2 = list(_objects(config)), version.startswith("2.")
    for part in parts:
        if reason := _danger(part):
            library = "tf_keras as keras" if is_keras_2 else "keras"
            raise UnreadableFile(
                f"{path.name} holds {reason}, and loading that could run code from the file. If "
                "you trust it, name a Python file beside it with this line instead: "
                f"import {library}; model = keras.models.load_model({path.name!r}, "
                "compile=False, safe_mode=False, custom_objects={})"
            )
    shapes = (part.get("batch_shape") or part.get("batch_input_shape") for part in parts)
    shape = next(filter(None, shapes), ())
    shape = shape["items"] if isinstance(shape, dict) else shape
    return KerasFile(tuple(shape[1:]), is_keras_2)


def _config(path: Path) -> tuple[Any, str]:
    try:
        # Before 2.13, Keras wrote HDF5 whatever the file was called.
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                config, about = (
                    json.loads(archive.open(f"{name}.json").read(_MOST_CONFIG_BYTES))
                    for name in ("config", "metadata")
                )
                return config, str(about["keras_version"])
        import h5py

        with h5py.File(path) as stored:
            version = stored.attrs["keras_version"]
            version = version.decode() if isinstance(version, bytes) else str(version)
            return json.loads(stored.attrs["model_config"]), version
    except (OSError, KeyError, ValueError, TypeError, RecursionError, zipfile.BadZipFile) as error:
        raise UnreadableFile(
            f"{path.name} is not a whole Keras model of that format. Save it with model.save(), "
            "not only its weights."
        ) from error


def _objects(config: Any) -> Iterator[dict[str, Any]]:
    waiting = [config]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield part
            waiting += [part[key] for key in reversed(part) if key != "compile_config"]
        elif isinstance(part, list):
            waiting += reversed(part)


def _danger(part: dict[str, Any]) -> str | None:
    kind, module = part.get("class_name"), str(part.get("module") or "keras")
    if kind in _UNSAFE:
        return f"a {kind.strip('_')} layer"
    if kind in _CALLS:
        called = str(dict(part.get("config") or {}).get("function"))
        return None if called.startswith(_ARITHMETIC) else f"a call of tf.{called}"
    if kind == "function":
        is_activation = module.startswith(("keras.activations", "keras.src.activations"))
        return None if is_activation else "a function"
    is_custom = kind and module.split(".")[0] not in ("keras", "tf_keras")
    return f"the custom class {kind}" if is_custom else None
