"""A photograph, and the two sides that an eye can be on."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

Side = Literal["OD", "OS"]
SIDE_NAMES: dict[Side, str] = {"OD": "Right eye (OD)", "OS": "Left eye (OS)"}


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright RGB pixels, (height, width, 3) uint8, and the side that a DICOM file states."""

    pixels: np.ndarray
    side: Side | None = None

    @cached_property
    def digest(self) -> str:
        return pixel_digest(self.pixels)


def pixel_digest(pixels: np.ndarray) -> str:
    digest = hashlib.sha256(str(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()
