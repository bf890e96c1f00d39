"""The largest photograph that is read, and the scaling of deep pixels."""

import cv2
import numpy as np

from fundus_core.errors import UnreadableFile

MAX_MEGABYTES = 100
MAX_MEGAPIXELS = 100
TOO_MANY_PIXELS = f"The picture is larger than the limit of {MAX_MEGAPIXELS} megapixels."
SEVERAL_PICTURES = "The file holds {} pictures. Export the one you want as a file of its own."


def check_file_size(size: int) -> None:
    if size == 0:
        raise UnreadableFile("The file is empty.")
    if size > MAX_MEGABYTES * 10**6:
        raise UnreadableFile(f"The file is larger than the limit of {MAX_MEGABYTES} MB.")


def check_pixel_count(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise UnreadableFile(TOO_MANY_PIXELS)


def to_eight_bits(pixels: np.ndarray, stated_bits: int | None = None) -> np.ndarray:
    """Scale from the stated depth, unless there is none or it would leave the picture black.

    Cameras put 10, 12 or 14 bits into 16 without saying so. Then the least depth that fits is taken.
    """
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype != np.uint16:
        raise UnreadableFile(f"Its pixels are {pixels.dtype} numbers. Export it with 8 or 16 bits.")
    used = int(pixels.max()).bit_length()
    if stated_bits and stated_bits - 4 < used <= stated_bits:
        bits = stated_bits
    else:
        bits = next(depth for depth in (8, 10, 12, 14, 16) if used <= depth)
    return cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1))
