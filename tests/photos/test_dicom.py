"""DICOM files as cameras and archives write them, wrong tags included."""

import io
import itertools

import numpy as np
import pydicom
import pytest
from pydicom import uid
from saved_forms import LOSSLESS_STREAMS, deep, dicom, dicom_jpeg, jpeg, swapping_profile
from support import encoded

from fundus_core.errors import UnreadableFile
from fundus_core.photos.read import read_photograph


@pytest.fixture(scope="module", params=["disc", "whole"])
def pixels(retina, request):
    return (retina[500:780, 60:420] if request.param == "disc" else retina[::4, ::4]).copy()


def distance(content, pixels):
    return np.abs(read_photograph(content).pixels.astype(int) - pixels).mean()


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize("tag", ["RGB", "YBR_FULL_422"])
def test_a_jpeg_has_its_colours_whatever_the_tags_say(pixels, tag, planar):
    streams = [
        jpeg(pixels, marker=marker, subsampling=subsampling)
        for marker, subsampling in itertools.product(["JFIF", "Adobe", None], [0, 1])
    ]
    streams += [jpeg(pixels, stored="RGB", marker="Adobe")]
    streams += [encoded(pixels, "JPEG", quality=95, keep_rgb=True)]
    streams += [jpeg(pixels, stored="RGB", marker=None)] * (tag == "RGB")
    for stream in streams:
        assert distance(dicom_jpeg(pixels, stream, tag, PlanarConfiguration=planar), pixels) < 2


@pytest.mark.parametrize(("marker", "tag"), [("JFIF", "YBR_FULL_422"), ("Adobe", "RGB")])
def test_a_jpeg_keeps_the_pixels_that_saved_outlines_know_it_by(pixels, marker, tag):
    content = dicom_jpeg(pixels, jpeg(pixels, marker=marker, subsampling=1), tag)
    earlier = pydicom.pixels.pixel_array(io.BytesIO(content), decoding_plugin="pillow")
    np.testing.assert_array_equal(read_photograph(content).pixels, earlier)


def test_a_marker_and_a_tag_that_agree_are_believed_for_any_colours(pixels):
    blue = pixels[..., ::-1].copy()
    assert distance(dicom_jpeg(blue, jpeg(blue, stored="RGB", marker="Adobe"), "RGB"), blue) < 2
    assert distance(dicom_jpeg(blue), blue) < 2


def test_a_file_without_its_preamble_or_its_meta_tags_is_read(pixels):
    content = dicom(pixels)
    meta_length = 12 + pydicom.dcmread(io.BytesIO(content)).file_meta.FileMetaInformationGroupLength
    assert distance(content[132:], pixels) == distance(content[132 + meta_length :], pixels) == 0


def test_the_colour_profile_is_applied(pixels):
    stored, profile = pixels[..., ::-1].copy(), swapping_profile()
    assert distance(dicom(stored, ICCProfile=profile), pixels) < 0.5
    assert distance(dicom_jpeg(stored, jpeg(stored, icc_profile=profile)), pixels) < 2


@pytest.mark.parametrize("bits", [9, 10, 11, 12, 14, 16])
@pytest.mark.parametrize("dimmed", [1, 5])
def test_the_stated_depth_sets_the_brightness(pixels, bits, dimmed):
    assert distance(dicom(deep(pixels // dimmed, bits), bits=bits), pixels // dimmed) == 0


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
@pytest.mark.parametrize("kept", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("syntax", [*LOSSLESS_STREAMS, uid.JPEGBaseline8Bit])
def test_a_cut_off_stream_in_a_whole_file_is_refused(pixels, syntax, kept, ending):
    stream = LOSSLESS_STREAMS.get(syntax, jpeg)(pixels)
    with pytest.raises(UnreadableFile, match="cut off"):
        read_photograph(dicom(pixels, syntax, 8, stream[: int(kept * len(stream))] + ending))


def test_a_stream_larger_than_its_tags_say_is_refused_from_its_header(pixels):
    stream = jpeg(pixels)
    size = stream.index(b"\xff\xc0") + 5
    with pytest.raises(UnreadableFile, match="100 megapixels"):
        read_photograph(dicom_jpeg(pixels, stream[:size] + b"\xf0\0\xf0\0" + stream[size + 4 :]))


def test_what_is_not_supported_is_named_and_not_called_damaged(pixels):
    for content, cause in (
        (dicom(pixels, uid.MPEG4HP41, stream=bytes(99)), "compression MPEG-4"),
        (dicom(pixels, PhotometricInterpretation="YBR_PARTIAL_420"), "space YBR_PARTIAL_420"),
        (dicom(deep(pixels, 12), bits=12, PhotometricInterpretation="YBR_FULL"), "over 8 bits"),
        (dicom(deep(pixels, 12), bits=12, PixelRepresentation=1), "signed pixels"),
    ):
        with pytest.raises(UnreadableFile, match=cause):
            read_photograph(content)
