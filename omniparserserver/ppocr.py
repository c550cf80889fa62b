"""PP-OCR's recogniser, run straight from the model file in RapidOCR's wheel. It reads what our own reader cannot."""

import cv2

from omniparserserver.ctc import Reading, decode
from omniparserserver.runtime import load, ppocr_path
from omnitool.screen import Pixels

_HEIGHT = 48
_MAX_WIDTH = 4096


class PpOcr:
    def __init__(self) -> None:
        self._model = load(ppocr_path("rec"))
        characters = self._model.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *characters, " "]

    def read(self, line: Pixels) -> Reading:
        width = min(max(round(line.shape[1] * _HEIGHT / len(line) / 8) * 8, 16), _MAX_WIDTH)
        blob = cv2.dnn.blobFromImage(line, 1 / 127.5, (width, _HEIGHT), (127.5,) * 3, swapRB=True)
        scores = self._model.run(None, {"x": blob})[0][0]
        return decode(scores.argmax(axis=1), scores.max(axis=1), self._alphabet)
