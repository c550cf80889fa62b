"""From a box that holds text to phrases with word boxes."""

import re
from itertools import pairwise

import cv2
import numpy as np

from omniparserserver.ppocr import PpOcr, Reading
from omnitool.screen import Box, Element, Pixels, Word

_PHRASE_GAP = 0.95  # in text heights: wider than a space, narrower than the gap between menu items


def ink_of(crop: Pixels) -> Pixels:
    """Which pixels stand out from the crop's background."""
    distance = np.abs(crop.astype(np.int16) - _background(crop)).max(axis=2)
    return np.asarray(distance > max(20, 0.35 * distance.max()), np.uint8)


def split_phrases(pixels: Pixels, line: Box) -> list[Box]:
    """Tight boxes for the parts of a line that wide gaps set apart."""
    ink = ink_of(line.crop(pixels))
    # A loose box takes in borders and parts of the lines above and below, none of which reach its middle.
    ink[ink.mean(axis=1) > 0.95] = 0
    ink[:, ink.mean(axis=0) > 0.95] = 0
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    tops, bottoms = stats[:, 1], stats[:, 1] + stats[:, 3]
    ink[((tops == 0) & (bottoms < 0.4 * len(ink)) | (bottoms == len(ink)) & (tops > 0.6 * len(ink)))[labels]] = 0
    columns = np.flatnonzero(ink.any(axis=0))
    if not len(columns):
        return []
    gap = _PHRASE_GAP * max(ink.any(axis=1).sum(), 0.6 * line.height)
    phrases = []
    for run in np.split(columns, np.flatnonzero(np.diff(columns) > gap) + 1):
        tight = Box.sized(*cv2.boundingRect(ink[:, run[0] : run[-1] + 1]))
        phrases.append(tight.moved(line.left + int(run[0]), line.top))
    return phrases


def read_phrase(ocr: PpOcr, pixels: Pixels, box: Box, line: Box, keys_only: bool = False) -> tuple[Element, float]:
    """The text in a tight box, and the recogniser's confidence. `line` tells a dash or a dot its size and place."""
    small = keys_only or box.height < 0.4 * line.height
    rows = Box(box.left, line.top, box.right, line.bottom) if small else box
    # The margin is painted, not cropped, so that no neighbour is read along with the text.
    across, along = (max(2, round(share * rows.height)) for share in ((0.25, 0.25) if keys_only else (0.1, 0.7)))
    colour = _background(line.crop(pixels)).tolist()
    inner = box.grown(1).intersection(Box.of(pixels))
    outer = Box.around([Box(rows.left - along, rows.top - across, rows.right + along, rows.bottom + across), inner])
    canvas = np.full((outer.height, outer.width, 3), colour, np.uint8)
    inner.moved(-outer.left, -outer.top).crop(canvas)[:] = inner.crop(pixels)
    reading = ocr.read(canvas, keys_only)
    shown = rows.grown(2).intersection(Box.of(pixels))
    words = _words(reading, outer, shown, ink_of(canvas).sum(axis=0))
    return Element("text", shown, " ".join(word.text for word in words), words), reading.confidence


def plain_stroke(ink: Pixels) -> str | None:
    """A lone dot, dash, equals sign or slash, which the recogniser drops or takes for a 1."""
    rows, columns = np.nonzero(ink)
    if len(rows) and np.ptp(rows) <= 2:
        return "." if np.ptp(columns) <= np.ptp(rows) + 1 else "-"
    per_row = np.bincount(rows)[np.unique(rows)]
    if len(rows) and per_row.min() > np.ptp(columns) >= np.ptp(rows) >= len(per_row):
        return "="
    return "/" if len(rows) and np.ptp(columns) >= 2 and np.corrcoef(rows, columns)[0, 1] < -0.85 else None


def _words(reading: Reading, canvas: Box, phrase: Box, ink_per_column: np.ndarray) -> tuple[Word, ...]:
    spans = list(re.finditer(r"\S+", reading.text))
    edges = [phrase.left]
    for left, right in pairwise(spans):
        start, end = (int(reading.positions[index] * canvas.width) for index in (left.end() - 1, right.start()))
        between = ink_per_column[start : end + 1]
        edges.append(canvas.left + start + int(np.median(np.flatnonzero(between == between.min()))))
    edges.append(phrase.right)
    return tuple(
        Word(span[0], Box(left, phrase.top, right, phrase.bottom))
        for span, (left, right) in zip(spans, pairwise(edges), strict=False)
    )


def _background(crop: Pixels) -> np.ndarray:
    return np.asarray(np.median(crop.reshape(-1, 3), axis=0), np.int16)
