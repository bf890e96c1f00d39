"""One model: what it is, and which other models belong with it. Imports no TensorFlow."""

import functools
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fundus_core.anatomy.frame import Colour
from fundus_core.anatomy.window import Fit, Shape
from fundus_core.errors import FundusError
from fundus_core.locations import SHIPPED_MODELS
from fundus_core.models import keras_files
from fundus_core.models.architectures import ARCHITECTURES, Architecture
from fundus_core.models.hub import HubWeights
from fundus_core.models.own_files import (
    is_saved_model,
    known_shape,
    refuse_saved_model,
    source_in,
    stamp,
    stated_spec,
)
from fundus_core.models.sources import Source, is_python
from fundus_core.models.spec import GLAUCOMA, NORMAL, InputSpec, read_notes
from fundus_core.storage import read_card

STAGES = 4
Control = Literal["shuffled", "untrained"]
Kind = Literal["fold", "shuffled", "untrained", "marker", "own", "ensemble", "elsewhere"]
Backend = Literal["shared_trunk", "keras", "python"]
NOT_GLAUCOMA = "not glaucoma"
_TRAINED_NAME = re.compile(r"(\w+)-(?:([1-9]\d*)(-shuffled)?|untrained)")
_OWN_COLOUR = "#8d6e63"
_KIND_TITLES = {"shuffled": "shuffled labels", "untrained": "untrained"}


class ModelInput(NamedTuple):
    """A model's picture: its shape, and any mean colour that it is scaled to.

    With a `fit` it shows the whole photograph, and otherwise the square on the disc.
    """

    shape: Shape
    mean_colour: Colour | None = None
    fit: Fit | None = None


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


@dataclass(frozen=True, repr=False)
class Model:
    """A classifier.

    Attributes
    ----------
    name, title : str
        What commands call it, such as "resnet50-1", and what people read.
    kind : {"fold", "shuffled", "untrained", "marker", "own", "ensemble", "elsewhere"}
        One of the models of a cross-validation by `fundus train`; such a fold's label-randomized
        control; a network that has learned nothing; a control that looks only for a planted mark;
        a user's own model; all the models that vote, taken as one; or the unknown model behind a
        map that was made elsewhere.
    group : str
        The name that it shares with its sisters and controls, such as "resnet50".
    backend : {"shared_trunk", "keras", "python"}
        What runs it. The paper's recipe writes Keras files, and the shipped recipe does not.
    randomized : int
        How many of its four stages, counted from the head, have lost their training.
    target : str or None
        The class that its maps explain. None means glaucoma or its absence, whichever it leans to.
    in_memory : Source or None
        What runs a model that has no file.
    """

    name: str
    title: str
    kind: Kind
    group: str
    backend: Backend
    path: Path
    modified: int
    spec: InputSpec = field(default_factory=InputSpec)
    architecture: Architecture | None = None
    fold: int | None = None
    randomized: int = 0
    target: str | None = None
    in_memory: Source | None = None

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def negative(self) -> str:
        """What a low score for glaucoma is called."""
        return NOT_GLAUCOMA if self.spec.has_other_classes else NORMAL

    @property
    def stated(self) -> dict[str, Any] | None:
        """What its owner stated, if it is a user's own model."""
        return None if self.architecture or self.kind == "ensemble" else self.spec.stated

    @property
    def targets(self) -> list[str]:
        """The classes that its maps can explain."""
        return list(dict.fromkeys([GLAUCOMA, self.negative, *self.spec.classes]))

    def explaining(self, target: str | None) -> Model:
        """Give the same model, with maps that explain that class whatever its answer."""
        if target and (target := target.strip().lower()) not in self.targets:
            raise FundusError(
                f"{self.name} has no class {target!r}. Choose from {', '.join(self.targets)}."
            )
        return self if (target or None) == self.target else replace(self, target=target or None)

    @property
    def source(self) -> Source:
        """Only a model of the Python back end has one."""
        return self.in_memory or source_in(self.path, self.spec)

    @property
    def is_black_box(self) -> bool:
        """Whether it is a plain function, which has no gradient and no layers."""
        return self.backend == "python" and self.source.library == "function"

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
        if self.is_black_box:
            return controls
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
        if self.is_black_box:
            return {}
        if self.kind == "own":
            stages[-1] = self._untrained()
        if self.backend != "shared_trunk":
            titles = ["Last quarter", "Last half", "Last three quarters", "Every layer"]
            return dict(zip(titles, stages, strict=True))
        titles = ["Head", "Head and last stage", "All but the stem", "Every layer"]
        return dict(zip(titles, [*stages[:-1], self._untrained()], strict=True))

    @property
    def size(self) -> int:
        """The height of its input, in pixels."""
        return self.input.shape[0]

    @functools.cached_property
    def input(self) -> ModelInput:
        if self.backend == "shared_trunk":
            size = self.base.architecture.size
            return ModelInput((size, size), tuple(self.card.get("mean_colour", ())) or None)
        if not (shape := self.spec.shape):
            known = self.in_memory.shape if self.in_memory else known_shape(self.path)
            shape = (known[0] or 0, known[1] or 0)
        return ModelInput(shape, self.spec.mean_colour, self.spec.fit)

    @functools.cached_property
    def digest(self) -> str:
        """A hash of all that its answers depend on. Stored results know the model by it."""
        stated = "" if self.backend == "shared_trunk" else self.spec.identity
        extras = stated + str(self.randomized or "")
        of_file = "" if self.in_memory else file_hash(self.path)
        if self.backend == "python":  # whose weights are in another file, or in none
            of_file += self.source.digest(self.spec, self.input.shape)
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
        if self.backend != "shared_trunk" or self.kind == "untrained" or not self.architecture:
            return None
        return self.architecture.start

    @functools.cached_property
    def card(self) -> dict[str, Any]:
        """What `fundus train` recorded about it. Empty for a model that was made elsewhere."""
        return card_of(self.path) if self.architecture else {}

    def check_base(self) -> None:
        """Raise unless the base beside a fold is the one that the fold was trained on."""
        has_base = self.backend == "shared_trunk" and (self.fold or self.kind == "marker")
        if has_base and self.card.get("base_sha256") != self.base.digest:
            raise FundusError(f"{self.path.name} was trained on another {self.base.path.name}.")

    def _of_its_run(self) -> list[Model]:
        beside = read_folder(self.path.parent, self.group).models if self.fold else []
        return [m for m in beside if m.fold and m.card.get("run") == self.card.get("run")]

    def _untrained(self) -> Model:
        if self.kind == "own":
            name, title = f"{self.name}-untrained", f"{self.title}, untrained"
            return replace(self, name=name, title=title, kind="untrained", randomized=STAGES)
        # The shipped untrained network has the very layers of any fold of the shipped recipe.
        folders = [self.path.parent] + [SHIPPED_MODELS] * (self.backend == "shared_trunk")
        found = (m for folder in folders for m in read_folder(folder, self.group).models)
        return next((m for m in found if not m.fold), None) or replace(self, randomized=STAGES)


class ModelFolder(NamedTuple):
    """A folder's usable models, and by file name why each of the others cannot be used."""

    models: list[Model]
    problems: dict[str, str]


def read_folder(folder: Path, group: str | None = None) -> ModelFolder:
    """Read the models in a folder, or only those of one group. No Python file in it is run."""
    files = sorted(folder.glob(f"{group}-*" if group else "[!.]*"))
    found = read_files(filter(_is_model_file, files))
    return found._replace(models=[x for x in found.models if group in (None, x.group)])


def read_files(paths: Iterable[Path]) -> ModelFolder:
    """Read the models in those files. A bad file blocks no other."""
    found = ModelFolder([], {})
    for path in paths:
        try:
            model = _checked(path, stamp(path), stamp(path.with_suffix(".json")))
            if not model.is_shipped:
                model.check_base()
        except (FundusError, OSError) as error:
            reason = str(error) if isinstance(error, FundusError) else "It cannot be opened."
            found.problems[path.name] = reason
        else:
            found.models.append(model)
    return found


def read_model(path: Path, **stated: Any) -> Model:
    """Describe the model in a file. What is `stated` wins over the JSON beside it."""
    refuse_saved_model(path)
    modified, name = path.stat().st_mtime_ns, _trained_name(path)
    is_keras = keras_files.is_keras(path)
    spec = stated_spec(path, stated) if is_keras or is_python(path) else InputSpec()
    if not name or is_python(path) or (is_keras and not card_of(path)):
        # With its suffix, the name cannot be taken for a shipped model's or a group's.
        backend: Backend = "keras" if is_keras else "python"
        return Model(path.name, path.name, "own", path.name, backend, path, modified, spec)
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
        return read_notes(path).get("card", {})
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
    if is_saved_model(path):
        return True
    return path.suffix == ".safetensors" and bool(_trained_name(path))


@functools.lru_cache(maxsize=512)
def _checked(path: Path, *stamps: object) -> Model:
    """The model, once its input's size or its card has been read without an error."""
    model = read_model(path)
    try:
        _ = model.card if model.backend == "shared_trunk" else model.input
    except (KeyError, TypeError) as error:
        raise FundusError(f"{path.name} is not laid out as a model's file is.") from error
    return model


@functools.cache
def _hash_as_of(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
