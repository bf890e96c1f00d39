"""What a `.keras` or `.h5` file holds, and what its owner states about it. Imports no TensorFlow."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from fundus_core.anatomy.frame import Colour
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.storage import write_whole

_SUFFIXES = (".keras", ".h5", ".hdf5")
NOTES_FORMAT = 1
_SIZES = range(32, 1025)
_USUAL_SIZE = 224
_MOST_CONFIG_BYTES = 2**25
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
# A model's input is rgb @ matrix + offset. "caffe", "tf" and "torch" are Keras's names.
PREPROCESSING = {
    "none": (np.eye(3), np.zeros(3)),
    "unit": (np.eye(3) / 255, np.zeros(3)),
    "tf": (np.eye(3) / 127.5, np.full(3, -1.0)),
    "caffe": (np.eye(3)[::-1], -np.array([103.939, 116.779, 123.68])),
    "torch": (np.diag(1 / (255 * _DEVIATION)), -_MEAN / _DEVIATION),
}
# Keras's own classes that run code, or open other files, when they are loaded.
_UNSAFE = (
    *("Lambda", "__lambda__", "TFOpLambda", "SlicingOpLambda", "TFSMLayer", "TorchModuleWrapper"),
    *("JaxLayer", "FlaxLayer", "StringLookup", "IntegerLookup", "TextVectorization"),
)


@dataclass(frozen=True)
class InputSpec:
    """What a Keras file cannot say about its input and output. `own_model` explains each field."""

    preprocessing: str = "none"
    positive: str = "glaucoma"
    cam_layer: str | None = None
    size: int | None = None
    mean_colour: Colour | None = None

    def __post_init__(self) -> None:
        if (colour := self.mean_colour) is not None:
            is_three = isinstance(colour, list | tuple) and len(colour) == 3
            if not (is_three and all(isinstance(x, int | float) and 0 < x < 255 for x in colour)):
                raise FundusError("mean_colour must be red, green and blue, between 0 and 255.")
            object.__setattr__(self, "mean_colour", tuple(map(float, colour)))
        if not (isinstance(self.cam_layer, str | None) and isinstance(self.size, Real | None)):
            raise FundusError("cam_layer must be a layer's name, and size a number.")
        choices = {
            "preprocessing": [*PREPROCESSING, *ARCHITECTURES],
            "positive": ["glaucoma", "normal"],
        }
        for name, words in choices.items():
            if (given := getattr(self, name)) not in words:
                raise FundusError(f"{name} must be one of {', '.join(words)}, not {given!r}.")

    @property
    def identity(self) -> str:
        """The text that goes into a model's digest. Stored results depend on every character."""
        return (
            f"Statement(preprocessing={self.preprocessing!r}, positive={self.positive!r}, "
            f"cam_layer={self.cam_layer!r}, size={self.size!r}){self.mean_colour or ''}"
        )

    @property
    def affine(self) -> tuple[np.ndarray, np.ndarray]:
        """The matrix and the offset that do its preprocessing."""
        named = ARCHITECTURES.get(self.preprocessing)
        return PREPROCESSING[named.preprocessing if named else self.preprocessing]


def is_keras(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_spec(path: Path) -> InputSpec:
    """Read a model's input spec from the JSON file beside it, if there is one."""
    stated = {key: value for key, value in read_notes(path).items() if key != "card"}
    try:
        return InputSpec(**stated)
    except FundusError as error:
        raise UnreadableFile(f"In {path.with_suffix('.json').name}, {error}") from error


def read_notes(path: Path) -> dict[str, Any]:
    """Read the JSON file beside a model: its input spec, and under "card" what `fundus train` adds."""
    beside = path.with_suffix(".json")
    if not beside.exists():
        return {}
    try:
        notes: dict[str, Any] = json.loads(beside.read_bytes())
        version = notes.pop("format", NOTES_FORMAT)
        is_newer = version > NOTES_FORMAT
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise UnreadableFile(f"{beside.name} is not a JSON object of settings.") from error
    if not isinstance(notes.get("card", {}), dict):
        raise UnreadableFile(f"The card in {beside.name} is not one that `fundus train` wrote.")
    if is_newer:
        raise UnreadableFile(
            f"{beside.name} comes from a newer fundus-saliency. Upgrade to use it."
        )
    known = [each.name for each in fields(InputSpec)]
    if unknown := notes.keys() - {*known, "card"}:
        raise UnreadableFile(
            f"{beside.name} has no setting {min(unknown)!r}. Its settings: {', '.join(known)}."
        )
    return notes


def write_notes(path: Path, notes: dict[str, Any]) -> None:
    content = json.dumps({"format": NOTES_FORMAT, **notes}, indent=1)
    write_whole(path.with_suffix(".json"), content.encode())


def input_size(path: Path, spec: InputSpec) -> int:
    """The side of the model's input. Raises unless the file is a classifier that is safe to load."""
    parts = list(_objects(_config(path)))
    for part in parts:
        if reason := _danger(part):
            raise UnreadableFile(
                f"{path.name} holds {reason}, and loading that could run code from the file. Save "
                "it with Keras's own layers only, and state any preprocessing instead."
            )
    shapes = (part.get("batch_shape") or part.get("batch_input_shape") for part in parts)
    shape = next((shape[1:] for shape in shapes if isinstance(shape, list)), None)
    if shape is None or len(shape) != 3 or shape[0] != shape[1] or shape[2] != 3:
        raise UnreadableFile(f"{path.name} must take one square RGB picture, but takes {shape}.")
    size = shape[0] or spec.size or _USUAL_SIZE
    if spec.size not in (None, size):
        raise UnreadableFile(f"{path.name} takes {size} pixels a side, not {spec.size!r}.")
    if not isinstance(size, int) or size not in _SIZES:
        raise UnreadableFile(f"{path.name} must take {_SIZES[0]} to {_SIZES[-1]} pixels a side.")
    return size


def _config(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".keras":
            with zipfile.ZipFile(path) as archive, archive.open("config.json") as config:
                return json.loads(config.read(_MOST_CONFIG_BYTES))
        import h5py

        with h5py.File(path) as stored:
            return json.loads(stored.attrs["model_config"])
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
    if kind == "function":
        return (
            None
            if module.startswith(("keras.activations", "keras.src.activations"))
            else "a function"
        )
    return f"the custom class {kind}" if kind and module.split(".")[0] != "keras" else None
