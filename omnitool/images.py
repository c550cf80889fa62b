"""Image files to pixels and back."""

import io
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from isal import isal_zlib
from PIL import Image, UnidentifiedImageError

from omnitool.errors import ImageTooLarge, InputError
from omnitool.files import reading
from omnitool.screen import Pixels

MAX_SIDE = 16_384
MAX_PIXELS = 40_000_000  # an 8K screen has 33 million
FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF")
_TOO_LARGE = f"The image is too large: the limit is {MAX_PIXELS:,} pixels, and {MAX_SIDE:,} a side."


def within_limit(width: int, height: int) -> bool:
    return width * height <= MAX_PIXELS and max(width, height) <= MAX_SIDE


def decode_image(data: bytes) -> Pixels:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=FORMATS)
        if not within_limit(*image.size):
            raise ImageTooLarge(_TOO_LARGE)
        if image.has_transparency_data:
            return np.asarray(
                Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
            )
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    except Image.DecompressionBombError:
        raise ImageTooLarge(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(f"The data is not an image in one of these formats: {', '.join(FORMATS)}.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"The image is damaged or cut off: {error}") from None


def read_image(path: Path) -> Pixels:
    with reading(path):
        return decode_image(path.read_bytes())


def encode_png(pixels: Pixels) -> bytes:
    """Unfiltered rows through ISA-L. For screens that is six times as fast as libpng, and smaller."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0))))  # each starts with its filter, 0
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB
    chunks = (b"IHDR" + header, b"IDAT" + isal_zlib.compress(rows.data, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk)) for chunk in chunks
    )


def encode_jpeg(pixels: Pixels) -> bytes:
    # Full colour resolution keeps the small coloured marks readable.
    options = [cv2.IMWRITE_JPEG_QUALITY, 88, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
