"""Read a photograph from a file or from bytes."""

import hashlib
import io
import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from fundus_core.errors import UnreadableFile
from fundus_core.photos import limits
from fundus_core.photos.colour_profiles import to_srgb
from fundus_core.photos.formats import NOT_READ, SUFFIXES_NOT_READ, SUFFIXES_READ
from fundus_core.photos.photograph import Photograph
from fundus_core.photos.simulated import is_marked

SUFFIXES = frozenset(" ".join(SUFFIXES_READ.values()).split())
_PILLOW_FORMATS = ["JPEG", "PNG", "BMP", "WEBP", "JPEG2000", "AVIF"]
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_MARKS = (b"ftyphei", b"ftyphev")
_DICOM_MARK = slice(128, 132)
# Old archives leave the mark out, and start with a tag of group 2 or 8.
_BARE_DICOM = (b"\2\0", b"\x08\0")
_SEPARATE_PLANES = 2

# Pillow warns of odd tags, and from 89 megapixels, which is within the limit here.
warnings.filterwarnings("ignore", module=r"PIL\..*")


def read_photograph(
    source: Path | bytes | np.ndarray | Image.Image, *, preview: int | None = None
) -> Photograph:
    """With `preview`, a JPEG is decoded at a reduced size of at least that many pixels a side."""
    if not isinstance(source, Path | bytes):
        return _in_memory(source)
    content = source if isinstance(source, bytes) else read_file(source)
    limits.check_file_size(len(content))
    if is_dicom(content):
        from fundus_core.photos.dicom import read_dicom

        return read_dicom(content)
    try:
        return Photograph(_decode(content, preview), is_simulated=is_marked(content))
    except Image.DecompressionBombError as error:
        raise UnreadableFile(limits.TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise UnreadableFile(_why_unknown(source, content)) from error
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        EOFError,
        LookupError,
        RuntimeError,
        ArithmeticError,
        struct.error,
    ) as error:
        raise UnreadableFile("The picture is cut off or damaged. Export it again.") from error


def is_dicom(content: bytes) -> bool:
    return content[_DICOM_MARK] == b"DICM" or content.startswith(_BARE_DICOM)


def read_file(path: Path) -> bytes:
    try:
        limits.check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(f"The file cannot be opened: {error.strerror}.") from error


def file_digest(path: Path) -> str:
    return hashlib.sha256(read_file(path)).hexdigest()[:12]


def is_photograph(path: Path) -> bool:
    """By its suffix or, since archives export DICOM under any name, by DICOM's mark."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with path.open("rb") as file:
            return file.read(132)[_DICOM_MARK] == b"DICM" and path.name.upper() != "DICOMDIR"
    except OSError:
        return False


def unsupported_reason(path: Path) -> str | None:
    """Say why a file is not read, if its suffix is that of a kind of picture that is not."""
    for kind, suffixes in SUFFIXES_NOT_READ.items():
        if path.suffix.lower() in suffixes.split():
            return NOT_READ.format(kind)
    return None


def _in_memory(source: np.ndarray | Image.Image) -> Photograph:
    if isinstance(source, Image.Image):
        limits.check_pixel_count(*source.size)
        pixels = to_srgb(_upright_and_opaque(source.copy()), source.info.get("icc_profile"))
        return Photograph(np.asarray(pixels), is_simulated=is_marked(repr(source.info).encode()))
    samples = np.asarray(source)
    if (
        samples.ndim != 3
        or samples.shape[-1] not in (3, 4)
        or samples.dtype.kind not in "uif"
        or not samples.size
    ):
        given = f"an array of {samples.shape}" if samples.ndim else f"a {type(source).__name__}"
        raise UnreadableFile(
            f"Give a file, a PIL image or an RGB array of (height, width, 3), not {given}."
        )
    if samples.dtype not in (np.uint8, np.uint16):
        if not 0 <= samples.min() <= samples.max() <= 255:
            raise UnreadableFile("The pixels must lie in 0..255 or 0..1. Undo any preprocessing.")
        samples = np.rint(samples * (255 if samples.max() <= 1 else 1)).astype(np.uint8)
    return _in_memory(Image.fromarray(limits.to_eight_bits(samples)))


def _why_unknown(source: Path | bytes, content: bytes) -> str:
    if content.startswith(_HEIC_MARKS, 4):  # an upload has no name to go by
        return NOT_READ.format("HEIC")
    if isinstance(source, Path) and (reason := unsupported_reason(source)):
        return reason
    *others, last = SUFFIXES_READ
    return f"The file is not a {', '.join(others)} or {last} picture, or it is cut off."


def _decode(content: bytes, preview: int | None) -> np.ndarray:
    if content.startswith(_TIFF_MARKS):
        from fundus_core.photos.tiff import open_photograph

        image, content, orientation = open_photograph(content)
    else:
        image, orientation = Image.open(io.BytesIO(content), formats=_PILLOW_FORMATS), None
        # The further pictures of a camera's JPEG are previews.
        if image.format != "MPO" and (frames := getattr(image, "n_frames", 1)) > 1:
            raise UnreadableFile(limits.SEVERAL_PICTURES.format(frames))
    limits.check_pixel_count(*image.size)
    if preview:
        image.draft(None, (preview, preview))
    picture = _decode_deep(content, image) if _is_deep(image) else image
    if orientation:
        picture = picture.copy()
        picture.getexif()[ExifTags.Base.Orientation] = orientation
    return np.asarray(to_srgb(_upright_and_opaque(picture), image.info.get("icc_profile")))


def _is_deep(image: ImageFile.ImageFile) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, so imagecodecs decodes those files."""
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 1)) > 8)
    if image.format == "PNG":
        return ";16" in str(image.tile[0].args)
    return image.format == "JPEG2000"  # Pillow does not tell its depth


def _decode_deep(content: bytes, image: ImageFile.ImageFile) -> Image.Image:
    import imagecodecs

    if image.format == "JPEG2000":  # whose colour profile Pillow does not read
        samples = np.atleast_3d(imagecodecs.jpeg2k_decode(content, applyicc=True))
    else:
        decode = imagecodecs.tiff_decode if image.format == "TIFF" else imagecodecs.png_decode
        samples = np.atleast_3d(decode(content))
    if image.getexif().get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        samples = np.moveaxis(samples, 0, -1)
    colours = 3 if samples.shape[-1] >= 3 else 1
    picture = Image.fromarray(limits.to_eight_bits(np.ascontiguousarray(samples[..., :colours])))
    if image.mode.endswith("A"):
        picture.putalpha(Image.fromarray(limits.to_eight_bits(samples[..., -1].copy())))
    picture.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    return picture


def _upright_and_opaque(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        return Image.alpha_composite(black, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")
