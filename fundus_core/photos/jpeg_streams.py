"""Decode the JPEG, lossless JPEG, JPEG-LS or JPEG 2000 stream inside a DICOM file."""

import io
import struct
from dataclasses import dataclass

import imagecodecs
import numpy as np
from PIL import Image
from pydicom.pixels import convert_color_space

from fundus_core.photos import limits

_START, _END = b"\xff\xd8", b"\xff\xd9"
_JFIF, _PROFILE, _ADOBE, _SCAN = 0xE0, 0xE2, 0xEE, 0xDA
_LOSSLESS, _JPEG_LS = 0xC3, 0xF7
_FRAMES = (0xC0, 0xC1, 0xC2, _LOSSLESS, 0xC9, 0xCA, _JPEG_LS)


@dataclass
class _Header:
    """What a JPEG stream's markers say. `frame` is the marker that names its coding."""

    frame: int = 0
    bits: int = 0
    components: bytes = b""
    is_subsampled: bool = False
    is_jfif: bool = False
    adobe_transform: int | None = None
    profile: bytes = b""


def decode_stream(stream: bytes, *, tagged_ycbcr: bool) -> tuple[np.ndarray, bytes]:
    """Give the grey or RGB samples, and the stream's own colour profile if it has one."""
    if not stream.startswith(_START):
        limits.check_pixel_count(*Image.open(io.BytesIO(stream), formats=["JPEG2000"]).size)
        samples = imagecodecs.jpeg2k_decode(stream, applyicc=True)
        return _to_rgb(samples) if tagged_ycbcr else samples, b""
    header = _read_header(stream)
    samples = _as_stored(stream, header)
    if samples.ndim == 2 or not _is_ycbcr(samples, header, tagged_ycbcr):
        return samples, header.profile
    # The two conversions round differently, and saved outlines are keyed by the exact pixels.
    if header.bits == 8 and not header.adobe_transform:
        return _to_rgb(samples), header.profile
    return imagecodecs.jpeg8_decode(stream, colorspace="YCbCr", outcolorspace="RGB"), header.profile


def _read_header(stream: bytes) -> _Header:
    header, place = _Header(), len(_START)
    while (marker := stream[place + 1]) != _SCAN:
        if marker == 0xFF:  # padding
            place += 1
            continue
        (length,) = struct.unpack_from(">H", stream, place + 2)
        body, place = stream[place + 4 : place + 2 + length], place + 2 + length
        if marker in _FRAMES:
            header.bits, height, width = struct.unpack_from(">BHH", body)
            limits.check_pixel_count(width, height)
            header.frame, header.components = marker, body[6::3]
            header.is_subsampled = len(set(body[7::3])) > 1
        elif marker == _JFIF and body.startswith(b"JFIF"):
            header.is_jfif = True
        elif marker == _ADOBE and body.startswith(b"Adobe"):
            header.adobe_transform = body[-1]
        elif marker == _PROFILE and body.startswith(b"ICC_PROFILE"):
            header.profile += body[14:]
    if stream.find(_END, place) < 0:
        raise EOFError("The stream has no end marker")
    return header


def _as_stored(stream: bytes, header: _Header) -> np.ndarray:
    if header.frame == _JPEG_LS:
        return imagecodecs.jpegls_decode(stream)
    unconverted = "RGB" if len(header.components) == 3 else None
    samples = imagecodecs.jpeg8_decode(stream, colorspace=unconverted, outcolorspace=unconverted)
    if (samples[-1] == 2 ** (header.bits - 1)).all():
        raise EOFError("The decoder ran out of data, and filled the rest with grey")
    return samples


def _is_ycbcr(samples: np.ndarray, header: _Header, tagged_ycbcr: bool) -> bool:
    """Exporters often tag a lossy stream wrongly, so its own markers come first."""
    if header.components.upper() == b"RGB":
        return False
    if header.frame in (_LOSSLESS, _JPEG_LS):
        return tagged_ycbcr
    if header.adobe_transform or header.is_subsampled:
        return True
    if header.adobe_transform is None and (header.is_jfif or tagged_ycbcr):
        return True
    if header.adobe_transform == 0 and not tagged_ycbcr:
        return False
    # The tag is in doubt. A fundus has Cb below mid-grey and Cr above, as its green and blue never are.
    _, second, third = samples[::8, ::8].mean(axis=(0, 1))
    return bool(second < 2 ** (header.bits - 1) < third)


def _to_rgb(samples: np.ndarray) -> np.ndarray:
    return convert_color_space(samples, "YBR_FULL", "RGB")
