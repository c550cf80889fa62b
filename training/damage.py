"""What happens to screenshots on their way to the parser: rescaling, compression and other colours."""

import random

import cv2
import numpy as np

from omnitool.screen import Pixels


def rescale(pixels: Pixels, width: int, height: int, rng: random.Random) -> Pixels:
    shrinks_much = width < 0.62 * pixels.shape[1]
    method = cv2.INTER_AREA if shrinks_much else rng.choice((cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC))
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method))


def recolour(pixels: Pixels, rng: random.Random, invert: float) -> Pixels:
    levels = np.arange(256) / 255
    if rng.random() < invert:
        levels = 1 - levels
    if rng.random() < 0.4:
        low, high = rng.uniform(0, 0.15), rng.uniform(0.7, 1)
        levels = low + (high - low) * levels ** rng.uniform(0.65, 1.5)
    if rng.random() < 0.15:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return np.asarray(cv2.LUT(pixels, (255 * levels).round().astype(np.uint8)))


def compress(pixels: Pixels, rng: random.Random, share: float = 0.4) -> Pixels:
    if rng.random() < 0.08:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.35, 0.65)))
    if rng.random() >= share:
        return pixels
    file = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(40, 92)])[1]
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_UNCHANGED))
