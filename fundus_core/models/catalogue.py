"""The models in use, by name: the shipped ones and the user's. Imports no TensorFlow."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fundus_core.errors import FundusError
from fundus_core.locations import models_folders, named_models
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.ensemble import ENSEMBLE, Ensemble
from fundus_core.models.keras_files import is_keras
from fundus_core.models.model import (
    Control,
    Model,
    ModelFolder,
    read_files,
    read_folder,
    read_model,
)
from fundus_core.models.own_files import is_saved_model
from fundus_core.models.sources import Source, is_python, shape_of
from fundus_core.models.spec import spec_of

DEFAULT_MODEL = "resnet50-1"
ModelName = str | os.PathLike[str] | Model
ModelNames = ModelName | Iterable[ModelName]


def own_model(model: Any, *, name: str | None = None, **stated: Any) -> Model:
    """Open a classifier of your own, to use wherever a model is named.

    The keywords say what a model cannot. `classes`, `framing` and `preprocessing` must be stated,
    here or in the JSON file beside the model (`mine.json` for `mine.keras`). A keyword wins.

    Parameters
    ----------
    model : path, Keras model, loaded SavedModel, PyTorch module or function
        The path is that of a `.keras` or `.h5` file, in which no code is ever run, or of a Python
        file that defines `model`. A function turns float32 pictures of (n, height, width,
        channels) into probabilities. A network in memory is copied as it is now.
    name : str, optional
        What results call a model in memory.
    classes : list of str
        Every output's name, in order, one of them "glaucoma". For a single sigmoid, the names of 0
        and of 1.
    framing : {"disc", "whole"}
        Whether it takes the square on the optic disc, or the whole photograph.
    preprocessing : str
        "none" (RGB in 0..255), "unit" (0..1), Keras's mode "tf", "caffe" or "torch", or an
        architecture's name, such as "resnet50", for its mode.
    size : int or (int, int), optional
        The input's side, or its height and width. Needed unless the model knows it.
    fit : {"stretch", "pad", "crop", "field"}, optional
        How a whole photograph gets that size: stretched (the default), padded with black, cut to
        its middle, or cut to the square round its lit field.
    channel : {"grey", "red", "green", "blue"}, optional
        What a model of one channel takes.
    activation : {"softmax", "sigmoid"}, optional
        What turns the outputs into probabilities, if they are logits.
    cam_layer : str, optional
        The layer that the CAM methods read. The default is the last feature map or grid of tokens.
    mean_colour : (3,) sequence of float, optional
        The mean red, green and blue, between 0 and 255, to which every disc crop is scaled.

    Returns
    -------
    Model
        A file's weights are loaded when it is first used.

    Raises
    ------
    FundusError
        If something is missing or not allowed. The message has the line to add.

    Examples
    --------
    >>> def brightness(pictures):
    ...     return pictures.mean(axis=(1, 2, 3))
    >>> model = own_model(
    ...     brightness, classes=["normal", "glaucoma"], framing="disc", preprocessing="unit", size=64
    ... )
    >>> explain(read_eye(photo), model, "occlusion").map.shape
    (64, 64)
    """
    stated = {key: value for key, value in stated.items() if value is not None}
    if isinstance(model, str | os.PathLike):
        file = Path(os.path.abspath(Path(model).expanduser()))
        if not _is_own_file(file):
            raise FundusError(
                f"{model} is not a .keras, .h5 or .py file. For any other kind of model, name a "
                "Python file that loads it into a variable called model."
            )
        return read_model(file, **stated)
    title = name or getattr(model, "__name__", None) or type(model).__name__
    # With a suffix, the name cannot be taken for a shipped model's or a group's.
    name = re.sub(r"[^\w-]+", "", title) + ".own"
    spec = spec_of(stated, title, None, shape_of(model))
    return Model(
        name, title, "own", name, "python", Path(name), 0, spec, in_memory=Source.of(model, spec)
    )


def catalogue(*, controls: bool = False) -> dict[str, Model]:
    """List the models in use. A user's folds of an architecture replace the shipped ones."""
    models: dict[str, Model] = {}
    for found in _found():
        taken = {model.group for model in models.values() if model.kind == "fold"}
        for model in found.models:
            if not (model.fold and model.group in taken):
                models.setdefault(model.name, model)
    order = [*ARCHITECTURES.values(), None]
    listed = sorted(
        models.values(), key=lambda m: (m.control or "", order.index(m.architecture), m.fold or 0)
    )
    return {model.name: model for model in listed if controls or not model.control}


def unusable_files() -> dict[str, str]:
    """Say of each model file that the catalogue leaves out, by its name, why it does."""
    return {
        name: f"The model {name} is left out. {reason}"
        for found in _found()
        for name, reason in found.problems.items()
    }


def own_files() -> list[Path]:
    """List the user's model files that were not trained here, described or not."""
    in_folders = (
        x for folder in models_folders() for x in sorted(folder.glob("[!.]*")) if is_keras(x)
    )
    trained = {model.path for model in catalogue(controls=True).values() if model.architecture}
    return [
        x
        for x in (*named_models(), *in_folders)
        if x not in trained and ".weights" not in x.suffixes
    ]


def select_models(names: ModelNames, *, ensembles: bool = False, **stated: Any) -> list[Model]:
    """Find models by name, by file or by group.

    The groups are an architecture's folds, "all" that vote, the user's "own" files, and the
    "shuffled", "untrained" or all "controls". The "ensemble" stands for its members, unless the
    caller can use `ensembles`. What is `stated` applies to the user's own files.
    """
    chosen: dict[str, Model] = {}
    for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
        if not isinstance(name, str | os.PathLike | Model):
            raise FundusError("Open a model of your own with own_model, which says what to state.")
        meant = [name] if isinstance(name, Model) else _meant(os.fspath(name), stated)
        if isinstance(meant[0], Ensemble) and not ensembles:
            meant = list(meant[0].members)
        for model in meant:
            if chosen.setdefault(model.name, model) != model:
                raise FundusError(f"Two of the models are called {model.name}. Rename one.")
    return list(chosen.values())


def select_model(name: ModelName, *, ensembles: bool = False) -> Model:
    first, *others = select_models(name, ensembles=ensembles)
    if others:
        said = name.name if isinstance(name, Model) else name
        raise FundusError(f"{said!r} means several models. Name one, such as {first.name}.")
    return first


def ensemble() -> Ensemble:
    """Take all the models that vote as one."""
    return Ensemble.of(select_models("all"))


def controls_of(model: Model) -> dict[Control, Model]:
    return model.controls


def cascade_of(model: Model) -> dict[str, Model]:
    return model.cascade


def _found() -> list[ModelFolder]:
    return [read_files(named_models()), *map(read_folder, models_folders())]


def _is_own_file(path: Path) -> bool:
    return is_saved_model(path) or (path.is_file() and (is_keras(path) or is_python(path)))


def _meant(name: str, stated: Mapping[str, Any]) -> list[Model]:
    def answers_to(model: Model) -> tuple[str, ...]:
        if model.control:
            return model.name, model.control, "controls"
        return model.name.lower(), model.group, "all" if model.votes else "own"

    if name.lower() == ENSEMBLE:
        return [ensemble()]
    if ((path := Path(name).expanduser()).suffix and path.is_file()) or is_saved_model(path):
        return [own_model(name, **stated)]
    known = catalogue(controls=True).values()
    meant = [model for model in known if name.lower() in answers_to(model)]
    if all(model.is_shipped for model in meant):  # none may stand in for a user's broken file
        for file, problem in unusable_files().items():
            if name.lower() in (file.lower(), Path(file).stem) and len(meant) <= 1:
                raise FundusError(problem)
    if meant:
        return [own_model(m.path, **stated) if stated and m.kind == "own" else m for m in meant]
    trained = [model for model in known if not model.control]
    choices = dict.fromkeys([*(m.name for m in trained), *(m.group for m in trained), "all"])
    raise FundusError(
        f"There is no model {name!r}. Choose from {', '.join(choices)}; a control such as "
        "resnet50-1-shuffled or resnet50-untrained; or a .keras, .h5 or .py file."
    )
