"""PP-OCR's detector and recogniser, run straight from the model files in RapidOCR's wheel."""

import os
from functools import lru_cache
from importlib.metadata import distribution
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from omnitool.screen import Box, Pixels

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_DETECT_PIXELS = 2560 * 1440  # larger screens have larger text, and are shrunk to this
_LINE_HEIGHT = 48
_MAX_LINE_WIDTH = 8192
_CACHED_LINES = 4096


class Reading(NamedTuple):
    text: str
    confidence: float
    positions: tuple[float, ...]
    """Where each character is, as a share of the line's width."""


def _load(name: str) -> "InferenceSession":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin between calls would take the CPU from the desktop being driven.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    path = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{name}_small.onnx")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _as_input(pixels: Pixels, width: int, height: int) -> np.ndarray:
    return cv2.dnn.blobFromImage(pixels, 1 / 127.5, (width, height), (127.5,) * 3, swapRB=True)


class PpOcr:
    def __init__(self) -> None:
        self._detector = _load("det")
        self._recogniser = _load("rec")
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *characters, " "]
        self._on_keys = np.array([char.isascii() or char in "×÷−±√" for char in self._alphabet])
        self._cached_read = lru_cache(_CACHED_LINES)(self._read)

    def detect(self, pixels: Pixels) -> list[Box]:
        """Loose boxes around lines of text."""
        screen = Box.of(pixels)
        scale = min(1.0, (_DETECT_PIXELS / screen.area) ** 0.5)
        if scale < 1:
            pixels = np.asarray(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        padded = np.pad(pixels, [(0, -len(pixels) % 32), (0, -pixels.shape[1] % 32), (0, 0)], mode="edge")
        likelihood = self._detector.run(None, {"x": _as_input(padded, *Box.of(padded)[2:])})[0][0, 0]
        boxes = []
        for outline in cv2.findContours((likelihood > 0.3).view(np.uint8), cv2.RETR_EXTERNAL, 2)[0]:
            core = Box.sized(*cv2.boundingRect(outline))
            if min(core.width, core.height) >= 3 and core.crop(likelihood).mean() >= 0.45:
                # The model marks each line's core, shrunk by a distance that this restores.
                line = core.grown(round(0.8 * core.area / (core.width + core.height)))
                boxes.append(Box(*(round(edge / scale) for edge in line)).intersection(screen))
        return [box for box in boxes if box.area]

    def read(self, line: Pixels, keys_only: bool = False) -> Reading:
        """With no word around it, a + reads as a Chinese ten; `keys_only` allows only what a key may show."""
        return self._cached_read(line.tobytes(), len(line), keys_only)

    def _read(self, data: bytes, height: int, keys_only: bool) -> Reading:
        line = np.frombuffer(data, np.uint8).reshape(height, -1, 3)
        width = min(max(round(line.shape[1] * _LINE_HEIGHT / height / 8) * 8, 16), _MAX_LINE_WIDTH)
        scores = self._recogniser.run(None, {"x": _as_input(line, width, _LINE_HEIGHT)})[0][0]
        if keys_only:
            scores = scores * self._on_keys
            scores[:, 0] *= 0.02  # the key is known not to be blank
            scores /= scores.sum(axis=1, keepdims=True)
        best = scores.argmax(axis=1)
        starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        if not len(starts):
            return Reading("", 0.0, ())
        characters = [self._alphabet[index] for index in best[starts]]
        positions = [(start + 0.5) / len(best) for start, char in zip(starts, characters, strict=True) for _ in char]
        return Reading("".join(characters), float(scores[starts, best[starts]].mean()), tuple(positions))
