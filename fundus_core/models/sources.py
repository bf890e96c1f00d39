"""A model that is a Python object: in memory, or made by a Python file that the user names."""

import contextlib
import copy
import functools
import hashlib
import os
import runpy
import sys
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np

from fundus_core.anatomy.window import Shape
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.locations import REFERENCES
from fundus_core.models.spec import InputSpec, KnownShape
from fundus_core.photos.read import read_photograph

Library = Literal["torch", "tensorflow", "function"]
_one_file_at_a_time = threading.Lock()


@dataclass(frozen=True, eq=False)
class Source:
    """What runs a model, taken as it was when it was opened, so that more training changes nothing."""

    library: Library
    network: Any
    shape: KnownShape

    @classmethod
    def of(cls, given: Any, spec: InputSpec) -> Source:
        torch, shape = sys.modules.get("torch"), shape_of(given)
        if torch and isinstance(given, torch.jit.ScriptModule):
            raise FundusError(
                "A TorchScript module hides its layers. Give the module that it was made from."
            )
        if torch and isinstance(given, torch.nn.Module):
            return cls(
                "torch", copy.deepcopy(given).cpu().float().eval().requires_grad_(False), shape
            )
        if _is_tensorflows(given):
            from fundus_core.models.frozen import FrozenGraph

            return cls("tensorflow", FrozenGraph.of(given, spec, shape), shape)
        if callable(given):
            return cls("function", given, shape)
        raise FundusError(
            "A model is a Keras model, a loaded SavedModel, a PyTorch module or a function, "
            f"but this is a {type(given).__name__}."
        )

    @functools.lru_cache(maxsize=8)  # noqa: B019
    def digest(self, spec: InputSpec, shape: Shape) -> str:
        """Hash the weights. A function hides them, so its answers to two pictures stand in."""
        if self.library == "function":
            outputs = function_outputs(self.network, spec.prepared(probe_pictures(shape)))
            parts = [np.char.mod("%.3g", x) for x in outputs]
        elif self.library == "torch":
            parts = [np.frombuffer(repr(self.network).encode(), np.uint8)]
            parts += [x.numpy() for x in self.network.state_dict().values()]
        else:
            parts = self.network.constants()
        digest = hashlib.sha256()
        for part in parts:
            digest.update(part.tobytes())
        return digest.hexdigest()


def shape_of(given: Any) -> KnownShape:
    """Give what a model knows of its input's shape."""
    if _is_tensorflows(given):
        described = given if hasattr(given, "layers") else given.signatures.get("serving_default")
        if inputs := getattr(described, "inputs", None):
            return tuple(inputs[0].shape[1:])
    return None, None, None


def probe_pictures(shape: Shape) -> np.ndarray:
    """Give the two reference eyes, on which a model is tried when it is opened."""
    pictures = (read_photograph(file).pixels for file in sorted(REFERENCES.glob("*.png")))
    return np.array([cv2.resize(x, shape[::-1]) for x in pictures], np.float32)


def function_outputs(function: Any, pictures: np.ndarray) -> list[np.ndarray]:
    """Call a user's function, and give each of its outputs as (pictures, scores)."""
    try:
        given = function(pictures)
        is_several = isinstance(given, list | tuple) and all(np.ndim(x) == 2 for x in given)
        outputs = [np.asarray(x, float) for x in (given if is_several else [given])]
        if any(x.ndim not in (1, 2) or len(x) != len(pictures) for x in outputs):
            raise ValueError(f"it gives an array of shape {outputs[0].shape}")
    except Exception as error:  # the user's code can raise anything
        raise FundusError(
            f"The function must turn pictures of shape {pictures.shape} into a row of scores for "
            f"each: {first_line(error)}"
        ) from error
    return [x.reshape(len(pictures), -1) for x in outputs]


def is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def made_by(path: Path) -> Any:
    """Run a Python file, once and in its own folder, and give its variable `model`."""
    with _one_file_at_a_time:
        return _run(path, path.stat().st_mtime_ns)


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).partition("\n")[0][:200]


def _is_tensorflows(given: Any) -> bool:
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    is_a_model = hasattr(given, "layers") or hasattr(given, "signatures")
    return is_a_model and bool(libraries & {"keras", "tf_keras", "tensorflow"})


@functools.lru_cache(maxsize=8)
def _run(path: Path, modified: int) -> Any:
    # PyTorch's waiting threads would spin, which is many times slower on a busy computer.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    sys.path.append(str(path.parent))  # so that it can import the files beside it
    try:
        # What it prints must not mix with a command's JSON.
        with contextlib.redirect_stdout(sys.stderr), contextlib.chdir(path.parent):
            variables = runpy.run_path(str(path), run_name="fundus_own_model")
    except (Exception, SystemExit) as error:
        lines = [
            x.lineno for x in traceback.extract_tb(error.__traceback__) if x.filename == str(path)
        ]
        where = f" in line {lines[-1]}" if lines else ""
        raise UnreadableFile(f"{path.name} fails{where}: {first_line(error)}") from error
    if "model" not in variables:
        raise UnreadableFile(f"{path.name} must define a variable or a function called model.")
    return variables["model"]
