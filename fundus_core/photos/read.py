"""Read a photograph from a file or from bytes."""

import hashlib
import io
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import (
    ExifTags,
    Image,
    ImageCms,
    ImageFile,
    ImageOps,
    ImageSequence,
    UnidentifiedImageError,
)

from fundus_core.errors import UnreadableFile
from fundus_core.photos import limits
from fundus_core.photos.photograph import Photograph

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".dcm", ".dicom"}
)
_UNSUPPORTED = {
    "Camera RAW": ".3fr .arw .cr2 .cr3 .crw .dng .nef .nrw .orf .pef .raf .raw .rw2 .sr2 .srw",
    "GIF": ".gif",
    "JPEG XL": ".jxl",
    "JPEG XR": ".jxr .wdp",
    "JPEG-LS": ".jls",
    "Netpbm": ".pbm .pgm .pnm .ppm",
    "Photoshop": ".psd",
    "Targa": ".tga",
    "Heidelberg E2E": ".e2e",
    "Topcon FDA and FDS": ".fda .fds",
}
_FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP"]
_DICOM_MARK = slice(128, 132)
_SEPARATE_PLANES = 2

# Pillow warns of odd tags, and from 89 megapixels, which is within the limit here.
warnings.filterwarnings("ignore", module=r"PIL\..*")


def read_photograph(source: Path | bytes, *, preview: int | None = None) -> Photograph:
    """With `preview`, a JPEG is decoded at a reduced size of at least that many pixels a side."""
    content = source if isinstance(source, bytes) else read_file(source)
    limits.check_file_size(len(content))
    if content[_DICOM_MARK] == b"DICM":
        from fundus_core.photos.dicom import read_dicom

        return read_dicom(content)
    try:
        return Photograph(_decode(content, preview))
    except Image.DecompressionBombError as error:
        raise UnreadableFile(limits.TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise UnreadableFile(
            "The file is not a JPEG, PNG, TIFF, BMP, WebP or DICOM picture, or it is cut off."
        ) from error
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        EOFError,
        LookupError,
        RuntimeError,
    ) as error:
        raise UnreadableFile("The picture is cut off or damaged. Export it again.") from error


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
    for kind, suffixes in _UNSUPPORTED.items():
        if path.suffix.lower() in suffixes.split():
            return f"{kind} files are not read. Export the picture as PNG, TIFF or JPEG."
    return None


def _decode(content: bytes, preview: int | None) -> np.ndarray:
    image = Image.open(io.BytesIO(content), formats=_FORMATS)
    limits.check_pixel_count(*image.size)
    _check_single_picture(image)
    if preview:
        image.draft(None, (preview, preview))
    picture = _upright_and_opaque(_decode_deep(content, image) if _is_deep(image) else image)
    return np.asarray(_to_srgb(picture, image.info.get("icc_profile")))


def _check_single_picture(image: ImageFile.ImageFile) -> None:
    # Cameras append previews, which are smaller; a second full-size page is another photograph.
    if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
        width = image.width
        pages = sum(page.width >= width for page in ImageSequence.Iterator(image))
        if pages > 1:
            raise UnreadableFile(limits.SEVERAL_PICTURES.format(pages))
        image.seek(0)


def _is_deep(image: ImageFile.ImageFile) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, so imagecodecs decodes those files."""
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 1)) > 8)
    return image.format == "PNG" and ";16" in str(image.tile[0].args)


def _decode_deep(content: bytes, image: ImageFile.ImageFile) -> Image.Image:
    import imagecodecs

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


def _to_srgb(picture: Image.Image, embedded: bytes | None) -> Image.Image:
    # As in any viewer, a colour profile that is damaged or of another mode is passed over.
    with suppress(OSError, ImageCms.PyCMSError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded or b""))
        if "sRGB" not in (profile.profile.profile_description or ""):
            srgb, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.BLACKPOINTCOMPENSATION
            intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
            transform = ImageCms.buildTransform(profile, srgb, picture.mode, "RGB", intent, flags)
            return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
