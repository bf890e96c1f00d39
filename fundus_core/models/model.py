"""One model on disk: what it is, and which other models belong with it. Imports no TensorFlow."""

import functools
import hashlib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fundus_core.anatomy.frame import Colour
from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.models import keras_files
from fundus_core.models.architectures import ARCHITECTURES, Architecture
from fundus_core.models.hub import HubWeights
from fundus_core.models.keras_files import InputSpec
from fundus_core.storage import read_card

STAGES = 4
Control = Literal["shuffled", "untrained"]
Kind = Literal["fold", "shuffled", "untrained", "marker", "own", "ensemble"]
_TRAINED_NAME = re.compile(r"(\w+)-(?:([1-9]\d*)(-shuffled)?|untrained)")
_OWN_COLOUR = "#8d6e63"
_KIND_TITLES = {"shuffled": "shuffled labels", "untrained": "untrained"}


class ModelInput(NamedTuple):
    """The side of a model's crop, and the mean colour that the crop is scaled to, if any."""

    size: int
    mean_colour: Colour | None


@dataclass(frozen=True)
class Base:
    """The weights that an architecture's folds share."""

    architecture: Architecture
    path: Path
    digest: str

    @classmethod
    def in_folder(cls, folder: Path, architecture: Architecture) -> Base:
        path = base_file(folder, architecture)
        if not path.is_file():
            raise FundusError(f"{path.name} is missing from the folder of its folds.")
        return cls(architecture, path, file_hash(path))


@dataclass(frozen=True)
class Model:
    """A classifier on disk.

    Attributes
    ----------
    name, title : str
        What commands call it, such as "resnet50-1", and what people read.
    kind : {"fold", "shuffled", "untrained", "marker", "own", "ensemble"}
        One of the models of a cross-validation by `fundus train`; such a fold's label-randomized
        control; a network that has learned nothing; a control that looks only for a planted mark;
        a Keras file made elsewhere; or all the models that vote, taken as one.
    group : str
        The name that it shares with its sisters and controls, such as "resnet50".
    backend : {"shared_trunk", "keras"}
        What runs it. The paper's recipe writes Keras files, and the shipped recipe does not.
    randomized : int
        How many of its four stages, counted from the head, have lost their training.
    """

    name: str
    title: str
    kind: Kind
    group: str
    backend: Literal["shared_trunk", "keras"]
    path: Path
    modified: int
    spec: InputSpec = field(default_factory=InputSpec)
    architecture: Architecture | None = None
    fold: int | None = None
    randomized: int = 0

    @property
    def votes(self) -> bool:
        """Whether it is one of the models whose mean score is the answer."""
        return self.kind == "fold" and not self.randomized

    @property
    def control(self) -> Control | None:
        """Which kind of control it is, if it is one."""
        return self.kind if self.kind == "shuffled" or self.kind == "untrained" else None

    @property
    def sisters(self) -> list[Model]:
        """The other folds of its training run."""
        return [m for m in self._of_its_run() if m.kind == self.kind and m.fold != self.fold]

    @property
    def controls(self) -> dict[Control, Model]:
        """Its label-randomized control, if its run trained one, and an untrained network."""
        controls: dict[Control, Model] = {}
        for other in self._of_its_run():
            if (self.kind, other.kind, other.fold) == ("fold", "shuffled", self.fold):
                controls["shuffled"] = other
        return controls | {"untrained": self._untrained()}

    @property
    def marker_control(self) -> Model | None:
        """The control on its base whose answer a planted mark alone decides. No catalogue lists it."""
        if not (self.architecture and self.backend == "shared_trunk" and self.fold):
            return None
        if not (path := marker_file(self.path.parent, self.architecture)).is_file():
            return None
        return replace(
            self,
            name=path.stem,
            title=f"{self.architecture.title}, marker control",
            kind="marker",
            path=path,
            modified=path.stat().st_mtime_ns,
            fold=None,
        )

    @property
    def cascade(self) -> dict[str, Model]:
        """Copies with ever more layers randomized, by which layers (Adebayo et al. 2018)."""
        stages = [replace(self, randomized=count) for count in range(1, STAGES + 1)]
        if self.backend == "keras":
            titles = ["Last quarter", "Last half", "Last three quarters", "Every layer"]
            return dict(zip(titles, stages, strict=True))
        titles = ["Head", "Head and last stage", "All but the stem", "Every layer"]
        return dict(zip(titles, [*stages[:-1], self._untrained()], strict=True))

    @functools.cached_property
    def size(self) -> int:
        if self.backend == "keras":
            return _input_size(self.path, self.spec, _stamp(self.path))
        return self.base.architecture.size

    @functools.cached_property
    def input(self) -> ModelInput:
        if self.backend == "keras":
            return ModelInput(self.size, self.spec.mean_colour)
        return ModelInput(self.size, tuple(self.card.get("mean_colour", ())) or None)

    @functools.cached_property
    def digest(self) -> str:
        """A hash of all that its answers depend on. Stored results know the model by it."""
        extras = (self.spec.identity if self.backend == "keras" else "") + str(
            self.randomized or ""
        )
        of_file = file_hash(self.path)
        return hashlib.sha256(f"{of_file}{extras}".encode()).hexdigest() if extras else of_file

    @property
    def colour(self) -> str:
        """Its colour in charts."""
        return self.architecture.colour if self.architecture else _OWN_COLOUR

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED_MODELS

    @property
    def base(self) -> Base:
        """Only a model of the shared-trunk back end has one."""
        assert self.architecture
        if self.kind == "untrained":
            return Base(self.architecture, self.path, self.digest)
        return Base.in_folder(self.path.parent, self.architecture)

    @property
    def download(self) -> HubWeights | None:
        """The ImageNet weights that it cannot run without."""
        if self.backend == "keras" or self.kind == "untrained" or not self.architecture:
            return None
        return self.architecture.start

    @functools.cached_property
    def card(self) -> dict[str, Any]:
        """What `fundus train` recorded about it. Empty for a model that was made elsewhere."""
        return card_of(self.path)

    def check_base(self) -> None:
        """Raise unless the base beside a fold is the one that the fold was trained on."""
        has_base = self.backend == "shared_trunk" and (self.fold or self.kind == "marker")
        if has_base and self.card.get("base_sha256") != self.base.digest:
            raise FundusError(f"{self.path.name} was trained on another {self.base.path.name}.")

    def _of_its_run(self) -> list[Model]:
        beside = read_folder(self.path.parent, self.group).models if self.fold else []
        return [m for m in beside if m.fold and m.card.get("run") == self.card.get("run")]

    def _untrained(self) -> Model:
        # The shipped untrained network has the very layers of any fold of the shipped recipe.
        folders = [self.path.parent] + [SHIPPED_MODELS] * (self.backend == "shared_trunk")
        found = (m for folder in folders for m in read_folder(folder, self.group).models)
        stored = None if self.kind == "own" else next((m for m in found if not m.fold), None)
        return stored or replace(self, randomized=STAGES)


class ModelFolder(NamedTuple):
    """A folder's usable models, and by file name why each of the others cannot be used."""

    models: list[Model]
    problems: dict[str, str]


def read_folder(folder: Path, group: str | None = None) -> ModelFolder:
    """Read the models in a folder, or only those of one group. A bad file blocks no other."""
    found = ModelFolder([], {})
    for path in filter(_is_model_file, sorted(folder.glob(f"{group}-*" if group else "[!.]*"))):
        try:
            model = _checked(path, _stamp(path), _stamp(path.with_suffix(".json")))
            if not model.is_shipped:
                model.check_base()
        except (FundusError, OSError) as error:
            reason = str(error) if isinstance(error, FundusError) else "It cannot be opened."
            found.problems[path.name] = reason
        else:
            found.models.extend([model] if group in (None, model.group) else [])
    return found


def read_model(path: Path, **stated: Any) -> Model:
    """Describe the model in a file. What is `stated` wins over the JSON beside a Keras file."""
    modified, name = path.stat().st_mtime_ns, _trained_name(path)
    is_keras, spec = keras_files.is_keras(path), InputSpec()
    if is_keras:
        spec = replace(keras_files.read_spec(path), **stated)
    if not name or (is_keras and not card_of(path)):
        # With its suffix, the name cannot be taken for a shipped model's or a group's.
        return Model(path.name, path.name, "own", path.name, "keras", path, modified, spec)
    architecture, fold = ARCHITECTURES[name[1]], int(name[2]) if name[2] else None
    kind: Kind = "untrained" if not fold else "shuffled" if name[3] else "fold"
    parts = [architecture.title, fold and f"fold {fold}", _KIND_TITLES.get(kind)]
    return Model(
        name=path.stem,
        title=", ".join(str(part) for part in parts if part),
        kind=kind,
        group=architecture.name,
        backend="keras" if is_keras else "shared_trunk",
        path=path,
        modified=modified,
        spec=spec,
        architecture=architecture,
        fold=fold,
    )


def base_file(folder: Path, architecture: Architecture) -> Path:
    return folder / f"{architecture.name}-base.safetensors"


def marker_file(folder: Path, architecture: Architecture) -> Path:
    return folder / f"{architecture.name}-marker.safetensors"


def card_of(path: Path) -> dict[str, Any]:
    """Read what `fundus train` recorded about the model in a file."""
    if keras_files.is_keras(path):
        return keras_files.read_notes(path).get("card", {})
    return read_card(path)


def file_hash(path: Path) -> str:
    return _hash_as_of(path, path.stat().st_mtime_ns)


def _trained_name(path: Path) -> re.Match[str] | None:
    """The architecture, fold and control in a file name of the kind that `fundus train` gives."""
    match = _TRAINED_NAME.fullmatch(path.stem)
    return match if match and match[1] in ARCHITECTURES else None


def _is_model_file(path: Path) -> bool:
    if keras_files.is_keras(path):
        return ".weights" not in path.suffixes
    return path.suffix == ".safetensors" and bool(_trained_name(path))


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


@functools.lru_cache(maxsize=512)
def _checked(path: Path, *stamps: object) -> Model:
    """The model, once its input's size or its card has been read without an error."""
    model = read_model(path)
    try:
        _ = model.size if model.backend == "keras" else model.card
    except (KeyError, TypeError) as error:
        raise FundusError(f"{path.name} is not laid out as a model's file is.") from error
    return model


@functools.lru_cache(maxsize=64)
def _input_size(path: Path, spec: InputSpec, stamp: object) -> int:
    """Reading a large model's layers takes longer than its Grad-CAM does."""
    return keras_files.input_size(path, spec)


@functools.cache
def _hash_as_of(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
