import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from saved_forms import (
    LOSSLESS,
    LOSSY,
    dicom,
    jp2_with_profile,
    swapping_profile,
    tiff,
    tiff_under_thumbnail,
)
from support import encoded, write

from fundus_core.errors import UnreadableFile
from fundus_core.photos.names import side_in_name
from fundus_core.photos.read import is_photograph, read_photograph, unsupported_reason


@pytest.fixture(scope="module")
def pixels(retina):
    return np.ascontiguousarray(retina[500:780, 60:420])


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_forms_give_the_same_pixels(pixels, form):
    np.testing.assert_array_equal(read_photograph(LOSSLESS[form](pixels)).pixels, pixels)


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_forms_give_nearly_the_same_pixels(pixels, form):
    read = read_photograph(LOSSY[form](pixels)).pixels
    assert np.abs(read.astype(int) - pixels).mean() < 2


def test_what_is_transparent_becomes_black(pixels):
    alpha = np.full(pixels.shape[:2], 255, np.uint8)
    alpha[:10] = 0
    read = read_photograph(encoded(np.dstack([pixels, alpha]))).pixels
    assert not read[:10].any()
    np.testing.assert_array_equal(read[10:], pixels[10:])


def test_deep_grey_keeps_its_shades(pixels):
    grey = pixels[..., 1]
    np.testing.assert_array_equal(
        read_photograph(encoded(grey * np.uint16(257))).pixels[..., 0], grey
    )


@pytest.mark.parametrize("form", [*LOSSLESS, *LOSSY])
@pytest.mark.parametrize("kept", [0.002, 0.5, 0.9])
def test_a_cut_off_file_is_refused(pixels, form, kept):
    content = (LOSSLESS | LOSSY)[form](pixels)
    with pytest.raises(UnreadableFile, match="cut off"):
        read_photograph(content[: int(kept * len(content))])


@pytest.mark.parametrize(
    "form",
    [
        *("png", "jpeg", "tiff lzw", "tiff 16 bit", "webp", "dicom jpeg", "bmp"),
        *("tiff under a thumbnail", "jpeg 2000", "avif", "dicom JPEGLosslessSV1"),
    ],
)
def test_random_damage_gives_a_photograph_or_a_message(pixels, form):
    content = np.frombuffer((LOSSLESS | LOSSY)[form](pixels[:64, :64].copy()), np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(60):
        damaged = content.copy()
        damaged[rng.integers(0, min(600, len(content)), 3)] = rng.integers(0, 256, 3)
        try:
            read = read_photograph(damaged.tobytes()).pixels
        except UnreadableFile:
            continue
        assert (read.dtype, read.shape[2]) == (np.uint8, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"%PDF-1.7 " * 50, "not a JPEG"), (b"0" * (10**8 + 1), "100 MB")],
    ids=["empty", "pdf", "huge"],
)
def test_the_message_names_the_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_photograph(content)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_too_many_pixels_are_refused_from_the_header(pixels, side):
    png = encoded(pixels)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    claimed = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    for content in (claimed, dicom(pixels, Rows=side, Columns=side)):
        with pytest.raises(UnreadableFile, match="100 megapixels"):
            read_photograph(content)


def test_several_pictures_in_one_file_are_ambiguous(pixels):
    animated = encoded(pixels, save_all=True, append_images=[Image.fromarray(pixels[::-1])])
    tiffs = (
        tiff(pixels, pixels),
        tiff(pixels[:, 9:], pixels),
        tiff(pixels[::8, ::8], pixels, pixels),
    )
    for content in (*tiffs, animated, dicom(np.stack([pixels, pixels]))):
        with pytest.raises(UnreadableFile, match="2 pictures"):
            read_photograph(content)


def test_colour_profiles_are_applied(pixels):
    stored, profile = pixels[..., ::-1].copy(), swapping_profile()
    for content in (
        encoded(stored, icc_profile=profile),
        tiff_under_thumbnail(stored, iccprofile=profile),
        jp2_with_profile(stored, profile),
    ):
        np.testing.assert_allclose(read_photograph(content).pixels, pixels, atol=1)


def test_a_kind_that_is_not_read_is_named(tmp_path, pixels):
    heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(200)
    gif = write(tmp_path / "a.GIF", encoded(pixels, "GIF"))
    raw = tiff_under_thumbnail(pixels[..., 1])
    for source, kind in ((heic, "HEIC"), (gif, "GIF"), (raw, "Camera RAW")):
        with pytest.raises(UnreadableFile, match=f"{kind} files are not read"):
            read_photograph(source)
    assert unsupported_reason(tmp_path / "a.HEIC").startswith("HEIC files")
    assert [unsupported_reason(tmp_path / name) for name in ("a.jp2", "a.txt", "a")] == [None] * 3


def test_a_camera_preview_is_not_a_second_picture(pixels):
    preview = [Image.fromarray(pixels[::4, ::4])]
    content = encoded(pixels, "MPO", save_all=True, append_images=preview)
    assert read_photograph(content).pixels.shape == pixels.shape


@pytest.mark.parametrize(
    ("tags", "side"),
    [
        ({"ImageLaterality": "R"}, "OD"),
        ({"ImageLaterality": "L", "Laterality": "R"}, "OS"),
        ({"Laterality": "L"}, "OS"),
        ({"ImageLaterality": "B"}, None),
        ({}, None),
    ],
)
def test_dicom_states_the_side(pixels, tags, side):
    assert read_photograph(dicom(pixels, **tags)).side == side


def test_photographs_are_known_by_suffix_in_any_case_or_by_dicoms_mark(tmp_path, pixels):
    assert is_photograph(write(tmp_path / "眼底 Ü.JPEG", b"x"))
    assert is_photograph(write(tmp_path / "1.2.840.17", dicom(pixels)))
    assert not is_photograph(write(tmp_path / "DICOMDIR", dicom(pixels)))
    assert not is_photograph(write(tmp_path / "notes.txt", "x"))


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("RET002OD.jpg", "OD"),
        ("17_os_2026.png", "OS"),
        ("10_left.jpeg", "OS"),
        ("RightEye.tif", "OD"),
        ("0042-R.JPG", "OD"),
        ("r3_N-29-R_left_half.png", "OD"),
        ("12_R.jpg", "OD"),
        ("0042-L.png", "OS"),
        ("L.png", "OS"),
        ("R_0042.png", "OD"),
        ("IMG_12_L (2).jpg", "OS"),
        ("12_R_macula.jpg", "OD"),
        ("eyeL.jpg", "OS"),
        ("Smith_J_2021_R.jpg", "OD"),
        ("Smith_R_OS.jpg", "OS"),
        ("Smith_R_2021.jpg", None),
        ("John L. Smith.jpg", None),
        ("2021-03-04 R Müller.jpg", None),
        ("Smith, J.R. 2021.jpg", None),
        ("SmithR.jpg", None),
        ("12_L'Heureux.jpg", None),
        ("r1_Im006.png", None),
        ("drishtiGS_001_ODsegSoftmap.png", None),
        ("photos_good.png", None),
        ("bright.png", None),
        ("OD_and_OS.png", None),
    ],
)
def test_side_in_name(name, side):
    assert side_in_name(name) == side
