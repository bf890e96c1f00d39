"""The models in use, by name: the shipped ones and the user's. Imports no TensorFlow."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fundus_core.errors import FundusError
from fundus_core.locations import models_folders
from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.models.ensemble import ENSEMBLE, Ensemble
from fundus_core.models.keras_files import is_keras
from fundus_core.models.model import Control, Model, read_folder, read_model

DEFAULT_MODEL = "resnet50-1"
ModelName = str | os.PathLike[str] | Model
ModelNames = ModelName | Iterable[ModelName]


def own_model(path: str | os.PathLike[str], **stated: Any) -> Model:
    """Open a Keras classifier of your own, to use wherever a model is named.

    The model takes one square RGB picture, and ends in a softmax over two classes, one sigmoid,
    or their logits. The keywords say what its file cannot. Each one wins over the same key in the
    JSON file beside the model (`mine.json` for `mine.keras`), which wins over the default.

    Parameters
    ----------
    path : str or path-like
        A `.keras` or `.h5` file that `model.save()` wrote. No code in it is ever run.
    preprocessing : str, optional
        What the model expects: "none" (RGB in 0..255, the default), "unit" (0..1), Keras's mode
        "tf", "caffe" or "torch", or an architecture's name, such as "resnet50", for its mode.
    positive : {"glaucoma", "normal"}, optional
        The class of the second output, or of the only one. The default is "glaucoma".
    cam_layer : str, optional
        The name of the layer that the CAM methods read. The default is the last feature map
        before any final pooling.
    size : int, optional
        The input's side in pixels, for a model that takes any size. The default is 224.
    mean_colour : (3,) sequence of float, optional
        The mean red, green and blue, each between 0 and 255, to which every crop is scaled.
        By default the colours are left as they are.

    Returns
    -------
    model : Model
        The model, named after its file. Its weights are loaded when it is first used.

    Raises
    ------
    FundusError
        If the file is missing, or a keyword or the JSON file has a value that is not allowed.

    Examples
    --------
    >>> from fundus_core import explain, own_model, read_eye
    >>> model = own_model(keras_file, preprocessing="none", positive="glaucoma")
    >>> model.kind, model.votes
    ('own', False)
    >>> explanation = explain(read_eye(photo), model, "gradcam")
    >>> explanation.map.shape == (model.size, model.size)
    True
    """
    file = Path(os.path.abspath(Path(path).expanduser()))
    if not (file.is_file() and is_keras(file)):
        raise FundusError(f"{path} is not a .keras or .h5 file.")
    return read_model(file, **{key: value for key, value in stated.items() if value})


def catalogue(*, controls: bool = False) -> dict[str, Model]:
    """List the models in use. A user's folds of an architecture replace the shipped ones."""
    models: dict[str, Model] = {}
    for folder in models_folders():
        taken = {model.group for model in models.values() if model.kind == "fold"}
        for model in read_folder(folder).models:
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
        for folder in models_folders()
        for name, reason in read_folder(folder).problems.items()
    }


def select_models(names: ModelNames, *, ensembles: bool = False) -> list[Model]:
    """Find models by name, by file or by group.

    The groups are an architecture's folds, "all" that vote, the user's "own" Keras files, and the
    "shuffled", "untrained" or all "controls". The "ensemble" stands for its members, unless the
    caller can use `ensembles`.
    """
    chosen: dict[str, Model] = {}
    for name in [names] if isinstance(names, str | os.PathLike | Model) else names:
        meant = [name] if isinstance(name, Model) else _meant(os.fspath(name))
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


def _meant(name: str) -> list[Model]:
    def answers_to(model: Model) -> tuple[str, ...]:
        if model.control:
            return model.name, model.control, "controls"
        return model.name.lower(), model.group, "all" if model.votes else "own"

    if name.lower() == ENSEMBLE:
        return [ensemble()]
    if is_keras(Path(name)) and Path(name).expanduser().exists():
        return [own_model(name)]
    known = catalogue(controls=True).values()
    meant = [model for model in known if name.lower() in answers_to(model)]
    if all(model.is_shipped for model in meant):  # none may stand in for a user's broken file
        for file, problem in unusable_files().items():
            if name.lower() in (file.lower(), Path(file).stem) and len(meant) <= 1:
                raise FundusError(problem)
    if meant:
        return meant
    trained = [model for model in known if not model.control]
    choices = dict.fromkeys([*(m.name for m in trained), *(m.group for m in trained), "all"])
    raise FundusError(
        f"There is no model {name!r}. Choose from {', '.join(choices)}; a control such as "
        "resnet50-1-shuffled or resnet50-untrained; or a .keras or .h5 file."
    )
