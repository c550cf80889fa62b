"""Where a real program's text is. AT-SPI seldom says, so these boxes are model-labelled, by PP-OCR."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from PIL import ImageFont

from omniparserserver.ppocr import PpOcr
from omniparserserver.runtime import load, ppocr_path
from omnitool.screen import Box, Pixels
from training.samples import Edges

_PHRASE_GAP = 0.95  # in text heights: wider than a space, narrower than the gap between menu items
_REFERENCE = ImageFont.truetype("NotoSans-Regular.ttf", 100)


@cache
def _models() -> tuple[Any, PpOcr]:
    return load(ppocr_path("det")), PpOcr()


def ink_of(crop: Pixels) -> Pixels:
    """Which pixels stand out from the crop's background."""
    distance = np.abs(crop - np.median(crop.reshape(-1, 3), axis=0)).max(axis=2)
    return np.asarray(distance > max(16, 0.35 * distance.max()), np.uint8)


def find_text(pixels: Pixels) -> list[tuple[Box, str]]:
    """The tight box and the reading of each phrase that was read with confidence."""
    found = []
    for line in _lines(pixels):
        for box in _phrases(pixels, line):
            reading = _models()[1].read(box.grown(2).crop(pixels))
            if reading.text.strip() and np.mean(reading.sureness) > 0.85 and box.height >= 5:
                found.append((box, reading.text.strip()))
    return found


def line_box(ink: Box, text: str) -> Edges:
    """From the ink's box to the font's, by where the same text has its ink in a typical font."""
    _, top, _, bottom = _REFERENCE.getbbox(text, anchor="ls")
    scale = ink.height / max(bottom - top, 1)
    baseline, capital = ink.bottom - bottom * scale, -_REFERENCE.getbbox("H", anchor="ls")[1] * scale
    return ink.left - 0.6, baseline - 1.2 * capital, ink.right + 0.6, baseline + 0.35 * capital


def _lines(pixels: Pixels) -> list[Box]:
    padded = np.pad(pixels, [(0, -len(pixels) % 32), (0, -pixels.shape[1] % 32), (0, 0)], mode="edge")
    blob = cv2.dnn.blobFromImage(padded, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    likelihood = _models()[0].run(None, {"x": blob})[0][0, 0]
    outlines = cv2.findContours((likelihood > 0.3).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cores = (Box.sized(*cv2.boundingRect(outline)) for outline in outlines)
    # The model marks each line's core, shrunk by a distance that this restores.
    lines = (core.grown(round(0.8 * core.area / (core.width + core.height))) for core in cores if core.height >= 3)
    return [line.intersection(Box.of(pixels)) for line in lines if line.overlaps(Box.of(pixels))]


def _phrases(pixels: Pixels, line: Box) -> list[Box]:
    ink = ink_of(line.crop(pixels))
    # A loose box takes in borders and parts of the lines above and below, none of which reach its middle.
    ink[ink.mean(axis=1) > 0.95] = 0
    ink[:, ink.mean(axis=0) > 0.95] = 0
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    tops, bottoms = stats[:, 1], stats[:, 1] + stats[:, 3]
    ink[((tops == 0) & (bottoms < 0.4 * len(ink)) | (bottoms == len(ink)) & (tops > 0.6 * len(ink)))[labels]] = 0
    columns = np.flatnonzero(ink.any(axis=0))
    gap = _PHRASE_GAP * max(ink.any(axis=1).sum(), 0.6 * line.height)
    runs = [run for run in np.split(columns, np.flatnonzero(np.diff(columns) > gap) + 1) if len(run)]
    return [Box.sized(*cv2.boundingRect(ink[:, r[0] : r[-1] + 1])).moved(line.left + int(r[0]), line.top) for r in runs]
