"""The models on disk, by name. Imports no TensorFlow."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

from fundus_core.anatomy.frame import Colour
from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_MODELS, models_folders
from fundus_core.models import keras_files
from fundus_core.models.architectures import ARCHITECTURES, Architecture
from fundus_core.models.hub import HubWeights
from fundus_core.models.keras_files import Statement
from fundus_core.storage import read_card

DEFAULT_MODEL = "resnet50-1"
STAGES = 4
Control = Literal["shuffled", "untrained"]
_NAME = re.compile(rf"({'|'.join(ARCHITECTURES)})-(?:([1-9]\d*)(?:-(shuffled))?|(untrained))")


class ModelInput(NamedTuple):
    """The side of a model's crop, and the mean colour that the crop is scaled to, if any."""

    size: int
    mean_colour: Colour | None


@dataclass(frozen=True)
class Base:
    """What an architecture's folds share."""

    architecture: Architecture
    path: Path
    digest: str

    @classmethod
    def in_folder(cls, folder: Path, architecture: Architecture) -> "Base":
        path = base_file(folder, architecture)
        if not path.is_file():
            raise FundusError(f"{path.name} is missing from the folder of its folds.")
        return cls(architecture, path, file_hash(path))


@dataclass(frozen=True)
class Model:
    """A file of ours, or with a `statement` a Keras file. Only `fundus train` gives an architecture.

    `randomized` is how many of its `STAGES`, from the top, have lost their training.
    """

    name: str
    path: Path
    modified: int
    architecture: Architecture | None = None
    fold: int | None = None
    control: Control | None = None
    statement: Statement | None = None
    randomized: int = 0

    @property
    def title(self) -> str:
        if self.architecture is None:
            return self.name
        control = {"shuffled": "shuffled labels", "untrained": "untrained", None: None}[
            self.control
        ]
        parts = [self.architecture.title, self.fold and f"fold {self.fold}", control]
        return ", ".join(str(part) for part in parts if part)

    @property
    def family(self) -> str:
        """The name that it shares with its sister folds."""
        return self.architecture.name if self.architecture else self.name

    @functools.cached_property
    def size(self) -> int:
        if self.statement:
            return keras_files.input_size(self.path, self.statement)
        return self.base.architecture.size

    @functools.cached_property
    def input(self) -> ModelInput:
        if self.statement:
            return ModelInput(self.size, self.statement.mean_colour)
        return ModelInput(self.size, tuple(self.card.get("mean_colour", ())) or None)

    @functools.cached_property
    def digest(self) -> str:
        stated = (self.statement, self.statement and self.statement.mean_colour, self.randomized)
        extras = "".join(str(extra) for extra in stated if extra)
        of_file = file_hash(self.path)
        return hashlib.sha256(f"{of_file}{extras}".encode()).hexdigest() if extras else of_file

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED_MODELS

    @property
    def base(self) -> Base:
        assert self.architecture
        if self.control == "untrained":
            return Base(self.architecture, self.path, self.digest)
        return Base.in_folder(self.path.parent, self.architecture)

    @property
    def download(self) -> HubWeights | None:
        """The ImageNet weights that it cannot run without."""
        if self.statement or self.control == "untrained" or not self.architecture:
            return None
        return self.architecture.start

    @functools.cached_property
    def card(self) -> dict[str, Any]:
        """Empty for a model that was not made here."""
        return card_of(self.path)


ModelName = str | os.PathLike[str] | Model
ModelNames = ModelName | Iterable[ModelName]


def base_file(folder: Path, architecture: Architecture) -> Path:
    return folder / f"{architecture.name}-base.safetensors"


def card_of(path: Path) -> dict[str, Any]:
    return keras_files.read_notes(path).get("card", {}) if _is_keras(path) else read_card(path)


def own_model(path: str | os.PathLike[str], **stated: Any) -> Model:
    """A Keras classifier. `stated` wins over the JSON file beside it; see `Statement`."""
    file = Path(os.path.abspath(Path(path).expanduser()))
    if not (file.is_file() and _is_keras(file)):
        raise FundusError(f"{path} is not a .keras or .h5 file.")
    notes = keras_files.read_notes(file)
    trained_here = notes.pop("card", None) and _NAME.fullmatch(file.stem)
    statement = Statement(**notes | {key: value for key, value in stated.items() if value})
    return _named(file, statement) if trained_here else _plain(file, statement)


def models_in(folder: Path) -> list[Model]:
    models = []
    for path in sorted(folder.iterdir()):
        if path.suffix == ".safetensors" and _NAME.fullmatch(path.stem):
            models.append(_named(path, None))
        elif _is_keras(path) and not path.name.startswith(".") and ".weights" not in path.suffixes:
            models.append(own_model(path))
    return models


def catalogue(*, controls: bool = False) -> dict[str, Model]:
    """The user's own folds of an architecture replace all the shipped ones, and their twins."""
    models: dict[str, Model] = {}
    for folder in models_folders():
        taken = {model.architecture for model in models.values() if model.fold}
        for model in models_in(folder):
            if not (model.fold and model.architecture in taken):
                models.setdefault(model.name, model)
    order = [*ARCHITECTURES.values(), None]
    listed = sorted(models.values(), key=lambda m: (order.index(m.architecture), m.fold or 99))
    listed.sort(key=lambda model: model.control or "")
    return {model.name: model for model in listed if controls or not model.control}


def select_models(names: ModelNames) -> list[Model]:
    """By name or file; or an architecture's folds, "all", "shuffled", "untrained" or "controls"."""
    known = functools.cache(lambda: list(catalogue(controls=True).values()))
    chosen: dict[str, Model] = {}
    for name in [names] if isinstance(names, str | os.PathLike | Model) else names:
        for model in [name] if isinstance(name, Model) else _meant(os.fspath(name), known()):
            if chosen.setdefault(model.name, model) != model:
                raise FundusError(f"Two of the models are called {model.name}. Rename one.")
    return list(chosen.values())


def select_model(name: ModelName) -> Model:
    first, *others = select_models(name)
    if others:
        raise FundusError(f"{name!r} means several models. Name one, such as {first.name}.")
    return first


def controls_of(model: Model) -> dict[Control, Model]:
    """Its twin, if it has one, and an untrained network."""
    if not model.architecture:
        return {"untrained": replace(model, randomized=STAGES)}
    known = catalogue(controls=True)
    names: dict[Control, str] = {
        "shuffled": f"{model.name}-shuffled",
        "untrained": f"{model.family}-untrained",
    }
    return {control: known[name] for control, name in names.items() if name in known}


def cascade_of(model: Model) -> dict[str, Model]:
    """Ever more of it randomized, from the top, by what that then is (Adebayo et al. 2018)."""
    stages = [replace(model, randomized=count) for count in range(1, STAGES + 1)]
    if model.statement:
        titles = ["Top quarter", "Top half", "Top three quarters", "Every layer"]
        return dict(zip(titles, stages, strict=True))
    titles = ["Top", "Top and last stage", "All but the stem", "Every layer"]
    return dict(zip(titles, [*stages[:-1], select_model(f"{model.family}-untrained")], strict=True))


def file_hash(path: Path) -> str:
    return _hash_as_of(path, path.stat().st_mtime_ns)


def _meant(name: str, known: list[Model]) -> list[Model]:
    def answers_to(model: Model) -> tuple[str, ...]:
        groups = (model.control, "controls") if model.control else (model.family, "all")
        return (model.name.lower(), *groups)

    if _is_keras(Path(name)) and Path(name).expanduser().exists():
        return [own_model(name)]
    if meant := [model for model in known if name.lower() in answers_to(model)]:
        return meant
    trained = [model for model in known if not model.control]
    choices = dict.fromkeys([*(m.name for m in trained), *(m.family for m in trained), "all"])
    raise FundusError(
        f"There is no model {name!r}. Choose from {', '.join(choices)}; a control such as "
        "resnet50-1-shuffled or resnet50-untrained; or a .keras or .h5 file."
    )


def _named(path: Path, statement: Statement | None) -> Model:
    match = _NAME.fullmatch(path.stem)
    assert match
    architecture, fold = ARCHITECTURES[match[1]], int(match[2]) if match[2] else None
    control = cast(Control | None, match[3] or match[4])
    return Model(path.stem, path, path.stat().st_mtime_ns, architecture, fold, control, statement)


def _plain(path: Path, statement: Statement) -> Model:
    # With its suffix, the name cannot be taken for a shipped model's or a group's.
    return Model(path.name, path, path.stat().st_mtime_ns, statement=statement)


def _is_keras(path: Path) -> bool:
    return path.suffix.lower() in keras_files.SUFFIXES


@functools.cache
def _hash_as_of(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
