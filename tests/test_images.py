import io
import struct
import warnings
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

import smileid as si

LEVELS = np.add.outer(2 * np.arange(48), 2 * np.arange(64)).astype(np.uint8)
LEVELS[8:24, 8:24] += 100
TRUTH = LEVELS / 255
FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "PPM", "GIF", "WEBP", "HEIF"]


def save(picture, path, format, **options):
    if format == "HEIF":
        pillow_heif.from_pillow(picture).save(path, quality=95, **options)
    else:
        picture.save(path, format, quality=95, **options) if format != "TIFF" else picture.save(
            path, format, **options
        )
    return path


@pytest.mark.parametrize("name", ["face", "FACE.JPG", "subject01.happy"])
@pytest.mark.parametrize("format", FORMATS)
def test_the_content_decides_the_format(tmp_path, format, name):
    image = si.read_image(save(Image.fromarray(LEVELS).convert("RGB"), tmp_path / name, format))
    assert (image.dims, image.dtype) == (("y", "x"), np.float32)
    assert abs(image.values - TRUTH).mean() < 0.005


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(tmp_path, format, orientation):
    a = LEVELS  # as the Exif standard has each orientation stored
    stored = [a, a[:, ::-1], a[::-1, ::-1], a[::-1], a.T, a.T[::-1], a.T[::-1, ::-1], a.T[:, ::-1]]
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = Image.fromarray(stored[orientation - 1].copy()).convert("RGB")
    path = save(picture, tmp_path / "face", format, exif=exif.tobytes())
    assert abs(si.read_image(path).values - TRUTH).mean() < 0.005


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("P", "BMP"), ("RGBA", "PNG"), ("LA", "TIFF")],
)
def test_colour_modes_give_the_same_grey(tmp_path, mode, format):
    picture = Image.fromarray(LEVELS).convert("RGB")
    if mode == "P":  # indices that are not the grey levels, so that the palette must be read
        picture = Image.fromarray(255 - LEVELS).convert("P")
        picture.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    picture = picture.convert(mode)
    assert abs(si.read_image(save(picture, tmp_path / "face", format)).values - TRUTH).mean() < 0.005


def test_colours_are_weighted_as_luma(tmp_path):
    path = save(Image.fromarray(255 * np.eye(3, dtype=np.uint8)[None]), tmp_path / "colours", "PNG")
    np.testing.assert_allclose(si.read_image(path), [[0.299, 0.587, 0.114]], atol=0.002)


def test_what_is_transparent_comes_out_white(tmp_path):
    alpha = Image.fromarray(np.array([[[0, 0, 0, 255], [0, 0, 0, 102], [9, 9, 9, 0]]], np.uint8))
    np.testing.assert_allclose(si.read_image(save(alpha, tmp_path / "a", "PNG")), [[0, 0.6, 1]], atol=0.002)
    keyed = save(Image.fromarray(np.array([[0, 51]], np.uint8)), tmp_path / "b", "GIF", transparency=0)
    np.testing.assert_allclose(si.read_image(keyed), [[1, 0.2]], atol=0.002)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_keep_their_depth(tmp_path, format):
    levels = np.array([[0, 1, 300, 40001, 65535]], np.uint16)
    image = si.read_image(save(Image.fromarray(levels), tmp_path / "deep", format))
    np.testing.assert_allclose(image, levels / 65535, atol=1e-7)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (LEVELS * np.uint16(257), {"byteorder": ">"}),
        (LEVELS * np.uint16(257), {"compression": "zlib"}),
        (~LEVELS * np.uint16(257), {"photometric": "miniswhite"}),
        (~LEVELS, {"photometric": "miniswhite"}),
        (np.dstack(3 * [LEVELS * np.uint16(257)]), {"photometric": "rgb"}),
        (TRUTH.astype(np.float32), {}),
        ((1 - TRUTH).astype(np.float32), {"photometric": "miniswhite"}),
        (LEVELS, {"tile": (16, 16)}),
    ],
)
def test_tiffs_from_another_writer(tmp_path, values, options):
    tifffile.imwrite(tmp_path / "face.tif", values, **options)
    np.testing.assert_allclose(si.read_image(tmp_path / "face.tif"), TRUTH, atol=1e-6)


def test_float_levels_without_a_known_white_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "face.tif", LEVELS.astype(np.float32))
    with pytest.raises(ValueError, match="face.tif.*within 0 to 1"):
        si.read_image(tmp_path / "face.tif")


def test_each_cmu_picture_is_scaled_by_its_own_maximum(real_data):
    for path in sorted(real_data("cmu_faces").rglob("*_neutral_open.pgm")):
        width, height, white, *levels = map(int, path.read_text().split()[1:])
        np.testing.assert_allclose(
            si.read_image(path), np.reshape(levels, (height, width)) / white, atol=0.002
        )


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_named(tmp_path, format, kept):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    path = save(Image.fromarray(noise), tmp_path / "cut", format)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="cut is (truncated or )?damaged"):
        si.read_image(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"x", "not a JPEG"),
        (b"person,video\n", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not a JPEG"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "not a JPEG"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "face.jpg").write_bytes(content)
    with pytest.raises(ValueError, match=f"face.jpg.*{cause}"):
        si.read_image(tmp_path / "face.jpg")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "gone.jpg", tmp_path):
        with pytest.raises(FileNotFoundError, match=path.name):
            si.read_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    content = bytearray(save(Image.new("L", (1, 1)), io.BytesIO(), "PNG").getvalue())
    content[16:24] = struct.pack(">II", 20_000, 15_001)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(ValueError, match="past the limit of 300,000,000 pixels"):
        si.read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "HEIF"])
def test_pillows_lower_limit_neither_applies_nor_changes(tmp_path, monkeypatch, format):
    path = save(Image.fromarray(LEVELS), tmp_path / "face", format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with warnings.catch_warnings(action="error"):
        assert si.read_image(path).shape == LEVELS.shape
    assert Image.MAX_IMAGE_PIXELS == 100
    assert "HEIF" not in Image.OPEN
