"""One picture, saved in every way that cameras and people do."""

import io

import cv2
import numpy as np
import pydicom
import tifffile
from PIL import Image, ImageCms
from pydicom import uid
from pydicom.encaps import encapsulate
from support import encoded

_STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def turned(pixels, orientation, kind, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(pixels).transpose(_STORED_AS[orientation])
    return encoded(stored, kind, exif=exif, **options)


def deep(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def tiff(*pages, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        for page in pages:
            writer.write(page, photometric="rgb", **options)
    return buffer.getvalue()


def dicom(pixels, syntax=None, bits=8, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName = "SECRET^NAME"
    dataset.set_pixel_data(pixels, "RGB", bits)
    if syntax == uid.JPEGBaseline8Bit:
        dataset.PixelData = encapsulate([encoded(pixels, "JPEG", quality=95, subsampling=1)])
        dataset.PhotometricInterpretation = "YBR_FULL_422"
        dataset.file_meta.TransferSyntaxUID = syntax
    elif syntax:
        dataset.compress(syntax)
    dataset.update(tags)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def _converted(pixels, mode):
    return Image.fromarray(pixels).convert(mode)


_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

LOSSLESS = {
    "png": encoded,
    "bmp": lambda p: encoded(p, "BMP"),
    "webp": lambda p: encoded(p, "WEBP", lossless=True, method=0),
    "tiff lzw": lambda p: encoded(p, "TIFF", compression="tiff_lzw"),
    "tiff cmyk": lambda p: encoded(_converted(p, "CMYK"), "TIFF"),
    "tiff with a preview": lambda p: tiff(p, p[::8, ::8]),
    "png alpha": lambda p: encoded(_converted(p, "RGBA")),
    "png with a profile": lambda p: encoded(p, icc_profile=_SRGB),
    "png with a broken profile": lambda p: encoded(p, icc_profile=b"nonsense"),
    "png 16 bit": lambda p: cv2.imencode(".png", deep(p, 16)[..., ::-1])[1].tobytes(),
    "png 12 in 16 bit": lambda p: cv2.imencode(".png", deep(p, 12)[..., ::-1])[1].tobytes(),
    "tiff 16 bit": lambda p: tiff(deep(p, 16)),
    "tiff 12 in 16 bit": lambda p: tiff(deep(p, 12), compression="zlib"),
    "tiff 16 bit lzw": lambda p: tiff(deep(p, 16), compression="lzw", predictor=True),
    "tiff 12 bit with alpha": lambda p: tiff(
        np.dstack([deep(p, 12), np.full(p.shape[:2], 65535, np.uint16)]), extrasamples=[2]
    ),
    "tiff 16 bit planar": lambda p: tiff(deep(p, 16).transpose(2, 0, 1), planarconfig="separate"),
    "tiff 16 bit turned": lambda p: tiff(np.rot90(deep(p, 16)), extratags=[(274, "H", 1, 6, True)]),
    **{f"png turned {n}": lambda p, n=n: turned(p, n, "PNG") for n in _STORED_AS},
    **{f"tiff turned {n}": lambda p, n=n: turned(p, n, "TIFF") for n in (2, 6)},
    "dicom": dicom,
    "dicom rle": lambda p: dicom(p, uid.RLELossless),
    "dicom jpeg 2000": lambda p: dicom(p, uid.JPEG2000Lossless),
    "dicom 12 bit": lambda p: dicom(deep(p, 12), bits=12),
    "dicom 16 bit": lambda p: dicom(deep(p, 16), bits=16),
}
LOSSY = {
    "jpeg": lambda p: encoded(p, "JPEG", quality=92),
    "jpeg progressive": lambda p: encoded(p, "JPEG", quality=92, progressive=True),
    "jpeg cmyk": lambda p: encoded(_converted(p, "CMYK"), "JPEG", quality=92),
    "jpeg turned": lambda p: turned(p, 6, "JPEG", quality=92),
    "jpeg mirrored": lambda p: turned(p, 2, "JPEG", quality=92),
    "webp lossy": lambda p: encoded(p, "WEBP", quality=92),
    "png palette": lambda p: encoded(Image.fromarray(p).quantize(256, Image.Quantize.MEDIANCUT)),
    "dicom jpeg": lambda p: dicom(p, uid.JPEGBaseline8Bit),
}
