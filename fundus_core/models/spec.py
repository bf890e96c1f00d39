"""What a model's owner states about its input and its classes, and the JSON file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from fundus_core.anatomy.frame import Colour
from fundus_core.anatomy.window import Fit, Shape
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.storage import write_whole

NOTES_FORMAT = 2
GLAUCOMA, NORMAL = "glaucoma", "normal"
SIZES = range(32, 1025)
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
# A model's input is rgb @ matrix + offset. "caffe", "tf" and "torch" are Keras's names.
PREPROCESSING = {
    "none": (np.eye(3), np.zeros(3)),
    "unit": (np.eye(3) / 255, np.zeros(3)),
    "tf": (np.eye(3) / 127.5, np.full(3, -1.0)),
    "caffe": (np.eye(3)[::-1], -np.array([103.939, 116.779, 123.68])),
    "torch": (np.diag(1 / (255 * _DEVIATION)), -_MEAN / _DEVIATION),
}
CHANNELS = {"grey": (0.299, 0.587, 0.114), "red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}
KnownShape = tuple[int | None, ...]  # height, width and channels, each None if any will do
Framing = Literal["disc", "whole"]
Activation = Literal["softmax", "sigmoid"]
# What a model of `fundus train` takes and gives, and what format 1 took for granted.
AS_TRAINED = {"classes": [NORMAL, GLAUCOMA], "framing": "disc", "preprocessing": "none"}
_ASKED = {
    "classes": (
        [NORMAL, GLAUCOMA],
        "the classes in the order of its outputs (after training on folders, that is alphabetical)",
    ),
    "framing": ("disc", "whether it takes a crop of the disc or the whole photograph"),
    "preprocessing": ("none", f"its preprocessing ({', '.join(PREPROCESSING)})"),
    "size": (224, "the size of its input"),
    "channel": ("grey", f"which one channel it takes ({', '.join(CHANNELS)})"),
    "activation": ("softmax", "whether its raw outputs need a softmax or a sigmoid"),
}


class Unstated(UnreadableFile):
    """A model cannot be used until its owner states more about it."""

    @classmethod
    def about(cls, path: Path | None, name: str, keys: list[str]) -> Unstated:
        """Ask for those keys, with an example of each way to give them."""
        example = {key: _ASKED[key][0] for key in keys}
        flags = (f"--{k} {','.join(x) if isinstance(x, list) else x}" for k, x in example.items())
        ways = (
            f"Put this in {path.with_suffix('.json').name} beside it, with your own values: "
            f"{json.dumps(example)}. Or add: {' '.join(flags)}"
            if path
            else "Add this to own_model, with your own values: "
            + ", ".join(f"{key}={json.dumps(x)}" for key, x in example.items())
        )
        return cls(f"For {name}, state {'; '.join(_ASKED[key][1] for key in keys)}. {ways}")


@dataclass(frozen=True)
class InputSpec:
    """What a model cannot say about its own input and output. `own_model` explains each field."""

    preprocessing: str = "none"
    classes: tuple[str, ...] = (NORMAL, GLAUCOMA)
    framing: Framing = "disc"
    fit: Fit | None = None
    size: int | Shape | None = None
    channel: str | None = None
    activation: Activation | None = None
    cam_layer: str | None = None
    mean_colour: Colour | None = None

    def __post_init__(self) -> None:
        choices = {
            "preprocessing": [*PREPROCESSING, *ARCHITECTURES],
            "framing": get_args(Framing),
            "fit": [*get_args(Fit), None],
            "channel": [*CHANNELS, None],
            "activation": [*get_args(Activation), None],
        }
        for name, words in choices.items():
            if (given := getattr(self, name)) not in words:
                offered = ", ".join(filter(None, words))
                raise FundusError(f"{name} must be one of {offered}, not {given!r}.")
        if not isinstance(self.cam_layer, str | None):
            raise FundusError("cam_layer must be a layer's name.")
        if self.framing == "disc" and self.fit:
            raise FundusError("fit is for a model of whole photographs, but framing is disc.")
        if self.framing == "whole" and self.mean_colour:
            raise FundusError("mean_colour is for a model of disc crops, but framing is whole.")
        if self.channel and np.ptp(self._scaling[1]):
            raise FundusError("For one channel, preprocessing must be none, unit or tf.")
        tidied = {
            "classes": _classes(self.classes),
            "fit": self.fit or ("stretch" if self.framing == "whole" else None),
            "size": None if self.size is None else _size(self.size),
            "mean_colour": None if self.mean_colour is None else _colour(self.mean_colour),
        }
        vars(self).update(tidied)

    @property
    def shape(self) -> Shape | None:
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    @property
    def has_other_classes(self) -> bool:
        """Whether a low score for glaucoma may mean something other than normal."""
        return not {*self.classes} <= {NORMAL, GLAUCOMA}

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that have a value, as the JSON file has them."""
        given = {key: value for key, value in asdict(self).items() if value is not None}
        return {key: list(x) if isinstance(x, tuple) else x for key, x in given.items()}

    @property
    def identity(self) -> str:
        """The text that goes into a model's digest. Stored results depend on every character."""
        positive = GLAUCOMA if self.classes[-1] == GLAUCOMA else NORMAL
        more = (self.has_other_classes and self.classes, self.fit, self.channel, self.activation)
        return (
            f"Statement(preprocessing={self.preprocessing!r}, positive={positive!r}, "
            f"cam_layer={self.cam_layer!r}, size={self.size!r}){self.mean_colour or ''}"
            + repr(more)
            * any(more)
        )

    @property
    def affine(self) -> tuple[np.ndarray, np.ndarray]:
        """The matrix and the offset that turn RGB in 0..255 into its input."""
        matrix, offset = scaling = self._scaling
        if self.channel:
            return matrix @ np.array(CHANNELS[self.channel])[:, None], offset[:1]
        return scaling

    def prepared(self, images: np.ndarray) -> np.ndarray:
        matrix, offset = (x.astype(np.float32) for x in self.affine)
        return images @ matrix + offset

    @property
    def _scaling(self) -> tuple[np.ndarray, np.ndarray]:
        named = ARCHITECTURES.get(self.preprocessing)
        return PREPROCESSING[named.preprocessing if named else self.preprocessing]


def spec_of(
    stated: Mapping[str, Any], name: str, path: Path | None, shape: KnownShape
) -> InputSpec:
    """Make a spec that assumes nothing, for a model that knows that much of its input's shape."""
    if len(shape) != 3 or shape[2] not in (1, 3, None):
        raise UnreadableFile(
            f"{name} must take one picture of (height, width, 1 or 3 channels), but takes {shape}."
        )
    also = ["size"] * (None in shape[:2]) + ["channel"] * (shape[2] == 1)
    known = [each.name for each in fields(InputSpec)]
    if unknown := stated.keys() - known:
        raise FundusError(f"There is no setting {min(unknown)!r}. Use {', '.join(known)}.")
    spec = InputSpec(**stated)
    if missing := [key for key in (*AS_TRAINED, *also) if stated.get(key) is None]:
        raise Unstated.about(path, name, missing)
    if spec.channel and shape[2] == 3:
        raise UnreadableFile(f"{name} takes three channels, so state no channel.")
    if None not in shape[:2] and spec.shape not in (None, shape[:2]):
        raise UnreadableFile(f"{name} takes {shape[0]} by {shape[1]} pixels, not {spec.size}.")
    if not all(side in SIZES for side in spec.shape or shape[:2]):
        raise UnreadableFile(f"{name} must take {SIZES[0]} to {SIZES[-1]} pixels a side.")
    return spec


def read_notes(path: Path) -> dict[str, Any]:
    """Read the JSON file beside a model: what is stated, and under "card" what `fundus train` adds."""
    beside = path.with_suffix(".json")
    if not beside.exists():
        return {}
    try:
        notes: dict[str, Any] = json.loads(beside.read_bytes())
        version = notes.pop("format", 0)
        is_newer = version > NOTES_FORMAT
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise UnreadableFile(f"{beside.name} is not a JSON object of settings.") from error
    if not isinstance(notes.get("card", {}), dict):
        raise UnreadableFile(f"The card in {beside.name} is not one that `fundus train` wrote.")
    if is_newer:
        raise UnreadableFile(
            f"{beside.name} comes from a newer fundus-saliency. Upgrade to use it."
        )
    if "classes" not in notes and notes.get("positive") in (GLAUCOMA, NORMAL):  # as in format 1
        last = notes.pop("positive")
        notes["classes"] = [NORMAL if last == GLAUCOMA else GLAUCOMA, last]
    notes = (AS_TRAINED if version == 1 else {}) | notes
    known = [each.name for each in fields(InputSpec)]
    if unknown := notes.keys() - {*known, "card"}:
        raise UnreadableFile(
            f"{beside.name} has no setting {min(unknown)!r}. Its settings: {', '.join(known)}."
        )
    return notes


def write_notes(path: Path, notes: dict[str, Any]) -> None:
    content = json.dumps({"format": NOTES_FORMAT, **notes}, indent=1)
    write_whole(path.with_suffix(".json"), content.encode())


def _classes(given: object) -> tuple[str, ...]:
    """Names are compared without case."""
    names = given.split(",") if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and all(isinstance(x, str) for x in names)):
        raise FundusError(f'classes must be a list of names, such as ["{NORMAL}", "{GLAUCOMA}"].')
    classes = tuple(name.strip().lower() for name in names)
    if GLAUCOMA not in classes or len({*classes} - {""}) < len(classes):
        raise FundusError(f"classes must be different names, and one of them {GLAUCOMA}.")
    return classes


def _size(given: object) -> int | Shape:
    sides: Any = given.lower().split("x") if isinstance(given, str) else given
    sides = [*sides] if isinstance(sides, list | tuple) else [sides]
    sides = [int(x) if isinstance(x, Integral) or str(x).isdecimal() else None for x in sides]
    if not (1 <= len(sides) <= 2 and all(side in SIZES for side in sides)):
        raise FundusError(
            f"size must be one side, or the height and the width, of {SIZES[0]} to {SIZES[-1]} pixels."
        )
    return sides[0] if sides[0] == sides[-1] else tuple(sides)


def _colour(colour: object) -> tuple[float, ...]:
    levels = colour if isinstance(colour, list | tuple) else ()
    if not (len(levels) == 3 and all(isinstance(x, int | float) and 0 < x < 255 for x in levels)):
        raise FundusError("mean_colour must be red, green and blue, between 0 and 255.")
    return tuple(map(float, levels))
