"""The trained models on disk, by name. Imports no TensorFlow."""

import functools
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_MODELS, models_folders
from fundus_core.networks.architectures import ARCHITECTURES, Architecture
from fundus_core.storage import read_card

DEFAULT_MODEL = "resnet50-1"
_FILE = re.compile(rf"({'|'.join(ARCHITECTURES)})-(\d+)\.safetensors")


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
    architecture: Architecture
    fold: int
    path: Path
    digest: str

    @property
    def name(self) -> str:
        return f"{self.architecture.name}-{self.fold}"

    @property
    def title(self) -> str:
        return f"{self.architecture.title}, fold {self.fold}"

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED_MODELS

    @property
    def base(self) -> Base:
        return Base.in_folder(self.path.parent, self.architecture)

    @property
    def card(self) -> dict[str, Any]:
        return read_card(self.path)


def base_file(folder: Path, architecture: Architecture) -> Path:
    return folder / f"{architecture.name}-base.safetensors"


def models_in(folder: Path) -> list[Model]:
    return [
        Model(ARCHITECTURES[match[1]], int(match[2]), path, file_hash(path))
        for path in sorted(folder.glob("*.safetensors"))
        if (match := _FILE.fullmatch(path.name))
    ]


def catalogue() -> dict[str, Model]:
    """Every model by name. The user's own folds of an architecture replace all the shipped ones."""
    models: list[Model] = []
    for folder in models_folders():
        taken = {model.architecture for model in models}
        models += [model for model in models_in(folder) if model.architecture not in taken]
    return {model.name: model for model in models}


def select_models(names: str | Iterable[str]) -> list[Model]:
    """Models from their names, an architecture's name, or "all"."""
    known = catalogue()
    chosen: dict[str, Model] = {}
    for name in [names] if isinstance(names, str) else names:
        meant = {
            model.name: model
            for model in known.values()
            if name.lower() in ("all", model.name, model.architecture.name)
        }
        if not meant:
            groups = dict.fromkeys(model.architecture.name for model in known.values())
            raise FundusError(
                f"There is no model {name!r}. Choose from {', '.join([*known, *groups, 'all'])}."
            )
        chosen |= meant
    return list(chosen.values())


def select_model(name: str) -> Model:
    first, *others = select_models(name)
    if others:
        raise FundusError(f"{name!r} means several models. Name one, such as {first.name}.")
    return first


def file_hash(path: Path) -> str:
    return _hash_as_of(path, path.stat().st_mtime_ns)


@functools.cache
def _hash_as_of(path: Path, modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
