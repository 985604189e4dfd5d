"""Picture files as grey images. The page "Data and file formats" lists the formats and limits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
import xarray as xr
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from ..fields import IMAGE_DIMS
from ..storage import FilePath

MAX_PIXELS = 300_000_000  # phones make up to 200 million, medium-format cameras 150 million
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "GIF", "WEBP")
TAG = ExifTags.Base
_CHANGING_LIMIT = threading.Lock()


def read_image(path: FilePath) -> xr.DataArray:
    """Read a picture as a viewer shows it: upright, grey, float32 from 0 to 1, `(y, x)`.

    JPEG, PNG, TIFF, BMP, PGM, GIF, WebP and HEIC are told apart by content, whatever the file is called.
    Transparent parts come out white. Pictures of over 300 million pixels are refused before decoding.
    See the chapter "Your own recordings".

    Examples
    --------
    >>> _ = (folder / "tiny.pgm").write_text("P2 2 1 100 0 100")
    >>> si.read_image(folder / "tiny.pgm").values
    array([[0., 1.]], dtype=float32)
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no picture file at {path}. Check its name and folder.")
    with path.open("rb") as file:
        try:
            image = xr.DataArray(_grey(_open(file)), dims=IMAGE_DIMS)
        except _Refusal as error:
            raise ValueError(f"{path} cannot be read. {error}") from None
        except Image.DecompressionBombError:
            raise ValueError(
                f"{path} is past the limit of {MAX_PIXELS:,} pixels. Crop it, or save it smaller."
            ) from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{path} is damaged, or not a JPEG, PNG, TIFF, BMP, PGM, GIF, WebP or HEIC picture. "
                "Copy it again, or save it as one."
            ) from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            raise ValueError(f"{path} is truncated or damaged. Copy it again.") from error
    image.encoding["source"] = str(path)  # so that later errors can name the file
    return image


class _Refusal(Exception):
    """Why a file that is not damaged cannot be used."""


@contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow refuses 200-megapixel photos by a setting that the whole process shares, so it is put back."""
    with _CHANGING_LIMIT:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _open(file: BinaryIO) -> ImageFile.ImageFile:
    """Read the header alone."""
    start = file.read(16)
    if not start:
        raise _Refusal("The file is empty. Copy it again.")
    file.seek(0)
    is_heic = pillow_heif.get_file_mimetype(start).startswith("image/hei")
    with _our_pixel_limit():
        picture = pillow_heif.HeifImageFile(file, "") if is_heic else Image.open(file, formats=FORMATS)
    if picture.width * picture.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return picture


def _grey(picture: ImageFile.ImageFile) -> np.ndarray:
    tags = dict(getattr(picture, "tag_v2", {}))
    picture.draft("L", None)  # a JPEG then skips its colour planes
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode[0] in "IF":  # Pillow's own conversion would clip these at 255
        white = 1 if picture.mode == "F" else 4095 if tags.get(TAG.BitsPerSample) == (12,) else 65535
        levels = np.divide(np.asarray(picture), white, dtype=np.float32)
        if not -0.01 <= levels.min() <= levels.max() <= 1.01:
            raise _Refusal(f"Its grey levels are not all within 0 to {white}. Save it with 8 or 16 bits.")
        return (1 - levels if tags.get(TAG.PhotometricInterpretation) == 0 else levels).clip(0, 1)
    grey: Image.Image = picture
    if picture.mode == "LAB":
        grey = picture.getchannel("L")
    elif picture.has_transparency_data:
        grey, layer = Image.new("L", picture.size, "white"), picture.convert("RGBA")
        grey.paste(layer, mask=layer)
    return np.divide(np.asarray(grey.convert("L")), 255, dtype=np.float32)
