"""Read a fundus camera's DICOM file. A photograph keeps only its pixels and the eye's side."""

import io
import logging
import warnings
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, pixel_array

from fundus_core.errors import UnreadableFile
from fundus_core.photos import limits
from fundus_core.photos.colour_profiles import to_srgb
from fundus_core.photos.formats import NOT_READ
from fundus_core.photos.jpeg_streams import decode_stream
from fundus_core.photos.photograph import Photograph, Side

_SIDES: dict[str, Side] = {"R": "OD", "L": "OS"}
_PLAIN = (*uid.UncompressedTransferSyntaxes, uid.RLELossless)
_JPEG = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
_YCBCR = ("YBR_FULL", "YBR_FULL_422")
_COLOURS = ("RGB", *_YCBCR, "YBR_ICT", "YBR_RCT", "PALETTE COLOR", "MONOCHROME1", "MONOCHROME2")

# pydicom's warnings quote the values of tags, which can identify a patient.
warnings.filterwarnings("ignore", module=r"pydicom\..*")
logging.getLogger("pydicom").propagate = False


def read_dicom(content: bytes) -> Photograph:
    try:
        dataset = pydicom.dcmread(io.BytesIO(content), force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian  # DICOM's default
        _check_supported(dataset)
        stated = dataset.get("ImageLaterality") or dataset.get("Laterality") or ""
        return Photograph(_pixels(dataset), _SIDES.get(stated.strip().upper()))
    except UnreadableFile:
        raise
    except Exception as error:  # pydicom and the decoders share no type of error
        raise UnreadableFile("The DICOM file is cut off or damaged. Export it again.") from error


def read_tags(source: Path | io.BytesIO, names: list[str]) -> dict[str, str]:
    """Read those of the tags that a file has. One that is damaged has none."""
    try:
        dataset = pydicom.dcmread(source, stop_before_pixels=True, force=True, specific_tags=names)
        return {name: str(value).strip() for name in names if (value := dataset.get(name))}
    except Exception:  # `read_dicom` will say what is wrong
        return {}


def _check_supported(dataset: pydicom.Dataset) -> None:
    if "FloatPixelData" in dataset or "DoubleFloatPixelData" in dataset:
        raise UnreadableFile(NOT_READ.format("Floating-point DICOM"))
    if "PixelData" not in dataset:
        raise UnreadableFile("The DICOM file holds no picture: it is a report, or it is cut off.")
    if (syntax := dataset.file_meta.TransferSyntaxUID) not in (*_PLAIN, *_JPEG):
        raise UnreadableFile(
            f"DICOM with the compression {syntax.name} is not read. Export it uncompressed."
        )
    if (colours := dataset.PhotometricInterpretation) not in _COLOURS:
        raise UnreadableFile(f"DICOM in the colour space {colours} is not read. Export it as RGB.")
    if colours in _YCBCR and dataset.BitsStored > 8 and syntax != uid.JPEGExtended12Bit:
        raise UnreadableFile(f"DICOM in {colours} of over 8 bits is not read. Export it as RGB.")
    if dataset.get("PixelRepresentation"):
        raise UnreadableFile("DICOM with signed pixels is not read. Export it with unsigned ones.")
    limits.check_pixel_count(dataset.Columns, dataset.Rows)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise UnreadableFile(limits.SEVERAL_PICTURES.format(frames))


def _pixels(dataset: pydicom.Dataset) -> np.ndarray:
    colours, bits = dataset.PhotometricInterpretation, dataset.BitsStored
    if dataset.file_meta.TransferSyntaxUID in _JPEG:
        stream = get_frame(dataset.PixelData, 0, number_of_frames=1)
        samples, profile = decode_stream(stream, tagged_ycbcr=colours in _YCBCR)
    else:
        samples, profile = pixel_array(dataset), b""
    if colours == "PALETTE COLOR":
        samples, bits = apply_color_lut(samples, dataset), None
    samples = np.ascontiguousarray(samples, samples.dtype.newbyteorder("="))
    picture = Image.fromarray(limits.to_eight_bits(samples, bits))
    return np.asarray(to_srgb(picture, dataset.get("ICCProfile") or profile))
