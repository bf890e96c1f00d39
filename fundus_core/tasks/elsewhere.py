"""Maps that another program made, as explanations that can be scored, compared and drawn."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fundus_core.anatomy.window import Fit, Shape
from fundus_core.errors import FundusError, UnreadableFile
from fundus_core.models.model import Model, ModelInput
from fundus_core.models.spec import Framing, InputSpec
from fundus_core.photos.limits import check_file_size, check_pixel_count
from fundus_core.saliency.registry import METHODS, Family, Method
from fundus_core.saliency.step import Step
from fundus_core.tasks.explanation import Explanation, Progress
from fundus_core.tasks.eye import Eye
from fundus_core.tasks.placement import picture_for

ELSEWHERE = "elsewhere"
_FEWEST, _MOST = 224, 1024  # pixels along the longer side


@dataclass(frozen=True, repr=False)
class UnknownModel(Model):
    """The model behind a map from elsewhere. All that is known of it is what the map covers."""

    shape: Shape = (0, 0)

    @functools.cached_property
    def input(self) -> ModelInput:
        return ModelInput(self.shape, None, self.spec.fit)

    @property
    def is_black_box(self) -> bool:
        return True

    @functools.cached_property
    def digest(self) -> str:
        return f"{self.spec.framing} {self.spec.fit}"

    @property
    def stated(self) -> dict[str, Any]:
        return {"framing": self.spec.framing, "fit": self.spec.fit}


def own_map(
    eye: Eye, values: Any, *, framing: Framing, fit: Fit | None = None, name: str = "Your own"
) -> Explanation:
    """Take a map that another program made, to score it by sector, compare it and draw it.

    Parameters
    ----------
    eye : Eye
        From `read_eye`: the photograph that the map is of.
    values : (rows, columns) array, or the path of a `.npy` file
        Larger values are more salient. A coarse map, such as 7 by 7, is taken as blocks.
    framing : {"disc", "whole"}
        Whether it covers the square that `eye.crop` gives, or the whole photograph.
    fit : {"stretch", "pad", "crop", "field"}, optional
        How the whole photograph was fitted to the map's shape, as for `own_model`.
    name : str
        The method's name on figures.

    Returns
    -------
    Explanation
        It has no model, so its `p_glaucoma` is NaN.

    Examples
    --------
    >>> import numpy as np
    >>> cam = np.zeros((7, 7))
    >>> cam[3, 5] = 1
    >>> own_map(read_eye(photo), cam, framing="disc").scores().favoured
    'T'
    """
    spec, (saliency, grain) = InputSpec(framing=framing, fit=fit), _resized(_checked(values))
    if framing == "disc" and saliency.shape[0] != saliency.shape[1]:
        raise UnreadableFile("The map is not square, so it does not cover the square on the disc.")
    shape = saliency.shape[0], saliency.shape[1]
    model = UnknownModel(
        ELSEWHERE, "made elsewhere", "elsewhere", ELSEWHERE, "python", Path(), 0, spec, shape=shape
    )
    method = outside_method(name)
    progress = Progress(Step(1, {method.id: saliency}, grain), np.nan, 0)
    return Explanation(eye, model, method, {}, picture_for(eye, model.input), progress)


def outside_method(name: str) -> Method:
    """Its id is never that of a method here, so that nobody takes its maps for ours."""
    id = re.sub(r"[^\w-]+", "_", name)
    id += "-elsewhere" * (id.lower() in METHODS)
    return Method(id, name, "contribution", Family(id, _not_here), "", in_paper=False)


def _not_here(*arguments: Any) -> Iterator[Step]:
    raise FundusError("This map was made elsewhere, and cannot be computed again here.")


def _checked(values: Any) -> np.ndarray:
    try:
        if isinstance(values, str | os.PathLike):
            check_file_size(os.path.getsize(values))
            values = np.load(values, mmap_mode="r")
        saliency = np.squeeze(values).astype(np.float32, casting="same_kind")
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise UnreadableFile("The map is not an array of numbers, as numpy.save writes.") from error
    if saliency.ndim != 2:
        raise UnreadableFile(
            f"A map has one number a pixel, but this has the shape {saliency.shape}. Reduce any "
            "colour channels first, as your method defines."
        )
    check_pixel_count(*saliency.shape)
    if not np.isfinite(saliency).all():
        raise UnreadableFile("The map has values that are not finite.")
    return saliency


def _resized(saliency: np.ndarray) -> tuple[np.ndarray, float]:
    """Give the map at a size that suits scoring, and the side of one of its own pixels there."""
    if (longer := max(saliency.shape)) > _MOST:
        size = [max(round(side * _MOST / longer), 1) for side in saliency.shape[::-1]]
        return cv2.resize(saliency, size, interpolation=cv2.INTER_AREA), 1
    grain = -(-_FEWEST // longer)
    return saliency.repeat(grain, 0).repeat(grain, 1), grain
