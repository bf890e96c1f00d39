"""Methods from outside the package."""

import functools
import importlib.util
import inspect
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from fundus_core.backends.protocol import Classifier
from fundus_core.errors import FundusError
from fundus_core.saliency.options import Option
from fundus_core.saliency.registry import KINDS, METHODS, Edit, Family, Kind, Method
from fundus_core.saliency.step import Step

_MODULE = "fundus_own_methods"


def saliency_method[Function: Callable[..., Any]](
    title: str, kind: Kind, shows: str, options: Iterable[Option] = (), *, edit: Edit | None = None
) -> Callable[[Function], Function]:
    """Register the decorated function as a saliency method, whose id is the function's name.

    The function takes `(network, image, **settings)`. The image is (rows, columns, 3), float32 RGB
    in 0..255. It returns a (rows, columns) map, or yields a `Step` after each batch.

    Parameters
    ----------
    title : str
        The method's name on screens and figures.
    kind : {"contribution", "sensitivity"}
        Whether the map shows what led to the answer, or what would change it.
    shows : str
        One sentence that tells a reader what the map shows.
    options : list of Option
        The settings that the function takes as keywords.
    edit : {"notch", "marker", "removal"}, optional
        Set it if the method itself thins the rim, plants a mark, or covers parts of the picture.
        The test with a known answer that makes the same edit then does not rank it.

    Examples
    --------
    >>> @saliency_method("Brightness", "contribution", "Shows how bright each pixel is.")
    ... def brightness(network, image):
    ...     return image.mean(axis=-1)
    >>> explain(read_eye(photo), method="brightness").map.shape
    (224, 224)
    """

    def add(function: Function) -> Function:
        name = function.__name__
        taken = name == "all" or (name in METHODS and not METHODS[name].is_own)
        if taken or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise FundusError(f"A method needs a free name in small letters, not {name!r}.")
        if kind not in KINDS:
            raise FundusError(f"A method's kind is {' or '.join(KINDS)}, not {kind!r}.")
        if edit not in (None, *get_args(Edit)):
            raise FundusError(
                f"A method's edit is one of {', '.join(get_args(Edit))}, not {edit!r}."
            )
        run = functools.partial(_checked_steps, function)
        family = Family(name, run, tuple(options), _version_of(function))
        METHODS[name] = Method(
            name, title, kind, family, shows, in_paper=False, is_own=True, edit=edit
        )
        return function

    return add


@functools.cache
def load_own_methods() -> None:
    """Run the Python file that FUNDUS_METHODS names."""
    if not (path := os.environ.get("FUNDUS_METHODS")):
        return
    spec = importlib.util.spec_from_file_location(_MODULE, path)
    if not (spec and spec.loader and Path(path).is_file()):
        raise FundusError("FUNDUS_METHODS does not name a Python file.")
    sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[_MODULE])


def _version_of(function: Callable[..., Any]) -> int:
    """Any edit to its file makes a new version, so that no old map is taken for a new one."""
    file = Path(inspect.getfile(function))
    return zlib.crc32(file.read_bytes() if file.is_file() else function.__code__.co_code)


def _checked_steps(
    function: Callable[..., Any], network: Classifier, image: np.ndarray, **settings: Any
) -> Iterator[Step]:
    name, result = function.__name__, function(network, image, **settings)
    for step in result if isinstance(result, Iterator) else [Step(1, {name: result})]:
        saliency = np.asarray(step.maps.get(name, ()), np.float32)
        if saliency.shape != image.shape[:2] or not np.isfinite(saliency).all():
            raise FundusError(f"{name} must give a map of {image.shape[:2]} finite numbers.")
        yield replace(step, maps={name: saliency})
        if step.done == 1:
            return
    raise FundusError(f"The last step of {name} must have done=1.")
