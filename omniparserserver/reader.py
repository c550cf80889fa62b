"""Reads a line of text with our small model for Latin script, and hands what it is unsure of to PP-OCR."""

import string
import threading
from statistics import fmean
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from omniparserserver.ctc import Reading, decode
from omniparserserver.ppocr import PpOcr
from omniparserserver.runtime import WEIGHTS, load
from omnitool.screen import Box, Pixels

ALPHABET = (
    f" {string.digits}{string.ascii_letters}{string.punctuation}"
    "ÀÁÂÃÄÅÆÇÈÉÊËÍÎÑÓÔÕÖØÚÜßàáâãäåæçèéêëìíîïñòóôõöøùúûüýœ"
    "ăąćČčďęěğİıŁłńňőřŚśŞşșŠšťțůűźŻżŽž"
    "€£¥°±×÷√•·©®«»¿¡§µ²"
)
OTHER = "\ufffd"
"""What the model gives for any character outside its alphabet."""
CLASSES = ("", *ALPHABET, OTHER)
HEIGHT = 24
_MAX_WIDTH = 8192
_SURE = 0.5
_LEGIBLE = 0.5


def surround(line: Box) -> Box:
    """What is read for a line: its box, and room for that box to be a little off."""
    along, across = max(round(0.2 * line.height), 2), max(round(0.07 * line.height), 1)
    return Box(line.left - along, line.top - across, line.right + along, line.bottom + across)


def prepare(grey: Pixels) -> NDArray[np.float32]:
    """The model's input: HEIGHT rows, with the background at 0 and the ink near 1 whatever their colours."""
    width = min(max(round(grey.shape[1] * HEIGHT / len(grey) / 4) * 4, 8), _MAX_WIDTH)
    method = cv2.INTER_AREA if len(grey) > HEIGHT else cv2.INTER_CUBIC
    line: NDArray[Any] = cv2.resize(grey, (width, HEIGHT), interpolation=method).astype(np.float32)
    line -= np.searchsorted(np.bincount(grey.ravel()).cumsum(), grey.size / 2)  # the median
    darkest, brightest = cv2.minMaxLoc(line[HEIGHT // 4 : -HEIGHT // 4])[:2]
    line /= max(brightest, 12) if brightest > -darkest else min(darkest, -12)
    return line


class Reader:
    def __init__(self) -> None:
        self._model = load(WEIGHTS / "reader.onnx")
        self._ppocr: PpOcr | None = None
        self._loading = threading.Lock()

    def read(self, crop: Pixels) -> Reading:
        """PP-OCR is 30 times slower, so it gets only the stretch from the first doubtful word to the last."""
        own = self.read_latin(crop)
        doubtful = [span for span in own.word_spans() if _weakest(own, *span[:2]) < _SURE]
        if not doubtful:
            return own
        (start, _, left, _), (_, end, _, right) = doubtful[0], doubtful[-1]
        with self._loading:
            self._ppocr = self._ppocr or PpOcr()
        other = self._ppocr.read(crop[:, _gap_near(crop, left) : _gap_near(crop, right) + 1])
        if OTHER in own.text and (not other.text or fmean(other.sureness) < _LEGIBLE):
            other = Reading("", (), ())  # a picture, or a script that neither model knows
        elif min(other.sureness, default=0) < _weakest(own, start, end):
            return own
        return Reading(
            own.text[:start] + other.text + own.text[end:],
            own.sureness[:start] + other.sureness + own.sureness[end:],
            (*own.positions[:start], *(left + at * (right - left) for at in other.positions), *own.positions[end:]),
        )

    def read_latin(self, crop: Pixels) -> Reading:
        line = prepare(np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)))
        best, likelihood = self._model.run(None, {"pixels": line[None, None]})
        return decode(best, likelihood, CLASSES)


def _gap_near(crop: Pixels, share: float) -> int:
    """The middle of the space near that place. A cut through a letter would have it read twice."""
    place, reach = round(share * Box.of(crop).width), len(crop) // 2
    if share in (0, 1):
        return place
    ink = np.ptp(crop[len(crop) // 8 : -len(crop) // 8, :, 1], axis=0).astype(np.float32)
    spread = np.convolve(ink, np.hanning(len(crop) // 4 * 2 + 3), "same")
    first = max(place - reach, 0)
    return first + int(spread[first : min(place + reach, crop.shape[1])].argmin())


def _weakest(reading: Reading, start: int, end: int) -> float:
    word = reading.text[start:end]
    # Reading one letter twice is the model's likeliest slip, so a repeat has to be surer.
    repeats = (char == before for char, before in zip(word, f" {word}", strict=False))
    likelihoods = (
        sure**3 if repeat else sure for sure, repeat in zip(reading.sureness[start:end], repeats, strict=True)
    )
    return 0 if OTHER in word else min(likelihoods)
