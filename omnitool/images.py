"""Image files to pixels and back."""

import io
import warnings

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from omnitool.errors import ImageTooLarge, InputError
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


def encode_png(pixels: Pixels) -> bytes:
    return _encode(pixels, ".png", [])


def encode_jpeg(pixels: Pixels) -> bytes:
    # Full colour resolution keeps the small coloured marks readable.
    full_colour = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return _encode(pixels, ".jpg", [cv2.IMWRITE_JPEG_QUALITY, 88, *full_colour])


def _encode(pixels: Pixels, suffix: str, options: list[int]) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
