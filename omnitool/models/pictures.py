"""Pictures within a provider's limits. One that the provider shrank itself would shift every coordinate."""

import base64
import io
import math
from bisect import bisect_left
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from omnitool.images import encode_jpeg
from omnitool.screen import Box, Pixels

Size = tuple[int, int]
_QWEN_PATCH, _QWEN_FEWEST, _QWEN_MOST = 28, 100, 16384


@dataclass(frozen=True)
class Limits:
    edge: int = 8000
    patch: int = 32
    patches: int = 30_000
    file_bytes: int = 5_000_000
    images: int = 100
    within: Size | None = None

    def fit(self, size: Size) -> Size:
        """The largest size of the same shape that is allowed, and no larger than it is."""
        longest = max(size)

        def scaled(edge: int) -> Size:
            return max(1, round(size[0] * edge / longest)), max(1, round(size[1] * edge / longest))

        def too_large(edge: int) -> bool:
            width, height = scaled(edge)
            if self.within and (width > self.within[0] or height > self.within[1]):
                return True
            return edge > self.edge or math.ceil(width / self.patch) * math.ceil(height / self.patch) > self.patches

        return scaled(bisect_left(range(1, longest + 1), True, key=too_large))


def smart_resize(size: Size) -> Size:
    """The size at which Qwen2.5-VL and UI-TARS-1.5 see a picture, and in which they answer."""
    across, down = (side / _QWEN_PATCH for side in size)
    patches = [max(1, round(side)) for side in (across, down)]
    if math.prod(patches) > _QWEN_MOST:
        patches = [max(1, math.floor(side * math.sqrt(_QWEN_MOST / across / down))) for side in (across, down)]
    elif math.prod(patches) < _QWEN_FEWEST:
        patches = [math.ceil(side * math.sqrt(_QWEN_FEWEST / across / down)) for side in (across, down)]
    return patches[0] * _QWEN_PATCH, patches[1] * _QWEN_PATCH


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Pixels, size: Size) -> Pixels:
    if size == size_of(pixels):
        return pixels
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def enlarge(pixels: Pixels, region: Box) -> Pixels | None:
    """A region from the full-size screen, at up to four times its size."""
    crop = region.crop(pixels)
    if not crop.size:
        return None
    width, height = size_of(crop)
    factor = max(1, min(4, 1280 / width, 800 / height))
    return resize(crop, (round(width * factor), round(height * factor)))


def as_base64(pixels: Pixels, file_bytes: int) -> str:
    """A JPEG. One that is too heavy loses quality, never size."""
    data = encode_jpeg(pixels)
    for quality in (70, 45, 25, 10):
        if len(data) <= file_bytes:
            break
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
        data = file.getvalue()
    return base64.b64encode(data).decode()
