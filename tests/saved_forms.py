"""One picture, saved in every way that cameras and people do."""

import io
import struct

import cv2
import imagecodecs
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


def tiff(*pages, bigtiff=False, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer, bigtiff=bigtiff) as writer:
        for page in pages:
            writer.write(page, photometric="rgb", **options)
    return buffer.getvalue()


def tiff_under_thumbnail(pixels, **thumbnail_options):
    """As cameras write it: the photograph is a sub-page of its thumbnail."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        writer.write(pixels[::8, ::8], subfiletype=1, subifds=1, **thumbnail_options)
        writer.write(pixels, photometric="rgb" if pixels.ndim == 3 else "cfa")
    return buffer.getvalue()


def dicom(pixels, syntax=None, bits=8, stream=None, **tags):
    """`stream` is the pixels, already compressed in that syntax."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName = "SECRET^NAME"
    dataset.set_pixel_data(pixels, "RGB", bits)
    if stream:
        dataset.PixelData = encapsulate([stream], fragments_per_frame=2, has_bot=False)
        dataset.file_meta.TransferSyntaxUID = syntax
    elif syntax:
        dataset.compress(syntax)
    dataset.update(tags)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def jpeg(pixels, *, stored="YCbCr", subsampling=0, marker="JFIF", **options):
    """A stream whose components are numbered, with a JFIF marker, an Adobe marker or neither."""
    image = Image.fromarray(pixels)
    if stored == "RGB":
        image = Image.merge("YCbCr", image.split())
    stream = encoded(image, "JPEG", quality=95, subsampling=subsampling, **options)
    adobe = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0" + bytes([stored == "YCbCr"])
    markers = {"JFIF": stream[2:20], "Adobe": adobe, None: b""}
    return stream[:2] + markers[marker] + stream[20:]


def dicom_jpeg(pixels, stream=None, colours="YBR_FULL_422", **tags):
    stream = stream or jpeg(pixels, subsampling=1)
    return dicom(pixels, uid.JPEGBaseline8Bit, 8, stream, PhotometricInterpretation=colours, **tags)


def jpeg_2000(pixels, container="j2k", bits=8):
    return imagecodecs.jpeg2k_encode(
        pixels, codecformat=container, bitspersample=bits, reversible=True
    )


def lossless_jpeg(pixels, bits=8):
    return imagecodecs.jpeg8_encode(
        pixels, lossless=True, bitspersample=bits, colorspace="RGB", outcolorspace="RGB"
    )


LOSSLESS_STREAMS = {
    uid.JPEGLosslessSV1: lossless_jpeg,
    uid.JPEGLSLossless: lambda pixels, bits=8: imagecodecs.jpegls_encode(pixels),
    uid.JPEG2000Lossless: jpeg_2000,
}


def dicom_lossless(pixels, syntax, bits=8, **tags):
    return dicom(pixels, syntax, bits, LOSSLESS_STREAMS[syntax](pixels, bits=bits), **tags)


def swapping_profile():
    """A colour profile in which the first channel is blue and the third is red."""
    profile = _SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    return profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))


def jp2_with_profile(pixels, profile):
    content = jpeg_2000(pixels, "jp2")
    header, colour = content.index(b"jp2h") - 4, content.index(b"colr") - 4
    box = struct.pack(">I4s3B", 11 + len(profile), b"colr", 2, 0, 0) + profile
    boxes = content[header + 8 : colour] + box
    rest = content[content.index(b"jp2c") - 4 :]
    return content[:header] + struct.pack(">I4s", 8 + len(boxes), b"jp2h") + boxes + rest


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
    "tiff after a thumbnail": lambda p: tiff(p[::8, ::8], p),
    "bigtiff 16 bit after a thumbnail": lambda p: tiff(p[::8, ::8], deep(p, 16), bigtiff=True),
    "tiff under a thumbnail": tiff_under_thumbnail,
    "tiff under a turned thumbnail": lambda p: tiff_under_thumbnail(
        np.rot90(p), extratags=[(274, "H", 1, 6, True)]
    ),
    "jpeg 2000": lambda p: jpeg_2000(p, "jp2"),
    "jpeg 2000 codestream": jpeg_2000,
    "jpeg 2000 12 bit": lambda p: jpeg_2000(deep(p, 12), "jp2", 12),
    "jpeg 2000 12 in 16 bit": lambda p: jpeg_2000(deep(p, 12), "jp2", 16),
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
    **{f"dicom {s.keyword}": lambda p, s=s: dicom_lossless(p, s) for s in LOSSLESS_STREAMS},
    **{
        f"dicom {s.keyword} 12 bit, tagged planar": lambda p, s=s: dicom_lossless(
            deep(p, 12), s, 12, PlanarConfiguration=1
        )
        for s in LOSSLESS_STREAMS
    },
    "dicom 12 bit, tagged 16": lambda p: dicom(deep(p, 12), bits=16),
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
    "dicom jpeg": dicom_jpeg,
    "dicom jpeg 12 bit": lambda p: dicom(
        deep(p, 12),
        uid.JPEGExtended12Bit,
        12,
        imagecodecs.jpeg8_encode(deep(p, 12), 95, bitspersample=12),
        PhotometricInterpretation="YBR_FULL_422",
    ),
    "avif": lambda p: encoded(p, "AVIF", quality=92, speed=10),
}
