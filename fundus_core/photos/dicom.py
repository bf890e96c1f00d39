"""Read a fundus camera's DICOM file. Nothing is kept but the pixels and the eye's side."""

import io
import logging
import warnings

import cv2
import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, pixel_array
from pydicom.uid import JPEGBaseline8Bit

from fundus_core.errors import UnreadableFile
from fundus_core.photos import limits
from fundus_core.photos.photograph import Photograph, Side

_SIDES: dict[str, Side] = {"R": "OD", "L": "OS"}

# pydicom's warnings quote the values of tags, which can identify a patient.
warnings.filterwarnings("ignore", module=r"pydicom\..*")
logging.getLogger("pydicom").propagate = False


def read_dicom(content: bytes) -> Photograph:
    try:
        dataset = pydicom.dcmread(io.BytesIO(content))
        stated = dataset.get("ImageLaterality") or dataset.get("Laterality") or ""
        return Photograph(_pixels(dataset), _SIDES.get(stated.strip().upper()))
    except UnreadableFile:
        raise
    except Exception as error:  # pydicom's decoders share no type of error
        raise UnreadableFile("The DICOM file is cut off or damaged. Export it again.") from error


def _pixels(dataset: pydicom.Dataset) -> np.ndarray:
    if "PixelData" not in dataset:
        raise UnreadableFile("The DICOM file holds no picture: it is a report, or it is cut off.")
    limits.check_pixel_count(dataset.Columns, dataset.Rows)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise UnreadableFile(limits.SEVERAL_PICTURES.format(frames))
    # Pillow decodes ordinary JPEG several times faster than pydicom's first choice.
    plugin = "pillow" if dataset.file_meta.TransferSyntaxUID == JPEGBaseline8Bit else ""
    pixels = pixel_array(dataset, decoding_plugin=plugin)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    pixels = limits.to_eight_bits(np.ascontiguousarray(pixels))
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
