"""Pixels in, elements out."""

import threading
from dataclasses import replace
from statistics import median

import cv2
import numpy as np

from omniparserserver.marks import draw_marks
from omniparserserver.ppocr import PpOcr
from omniparserserver.regions import edge_strength, find_frames, find_shapes
from omniparserserver.text import ink_of, plain_stroke, read_phrase, split_phrases
from omnitool.screen import Box, Element, Pixels, Screen, Word

BOX_THRESHOLD = 0.05
_DEFAULT_TEXT_HEIGHT = 16


class Pipeline:
    """The in-process parser. It takes one screen at a time, from any thread."""

    def __init__(self, box_threshold: float = BOX_THRESHOLD) -> None:
        self._box_threshold = box_threshold
        self._ocr = PpOcr()
        self._busy = threading.Lock()

    def run(self, pixels: Pixels) -> Screen:
        with self._busy:
            elements = tuple(_in_reading_order(self._elements(pixels)))
            return Screen(pixels, elements, draw_marks(pixels, elements))

    def _elements(self, pixels: Pixels) -> list[Element]:
        texts = self._texts(pixels)
        unit = max(10, round(median(text.box.height for text in texts))) if texts else _DEFAULT_TEXT_HEIGHT
        edges = edge_strength(pixels)
        frames = find_frames(edges, unit)
        controls = [control for frame in frames if (control := self._control(pixels, frame, frames, texts, unit))]
        named = [control.box for control in controls if control.role != "icon"]
        # A lone character outside any button is far more often an icon than a word, unless it is a digit.
        texts = [
            text
            for text in texts
            if (len(text.content) > 1 or text.content.isdigit()) and not any(b.holds(text.box.centre) for b in named)
        ]
        taken = [text.box for text in texts] + [c.box.grown(2) for c in controls if c.role == "button"]
        taken += [word.box for control in controls for word in control.words]
        shapes = [box for box, clear in find_shapes(edges, taken, unit) if clear >= self._box_threshold]
        icons = [Element("icon", box.grown(2).intersection(Box.of(pixels)), "icon") for box in shapes]
        icons = [
            icon
            for icon in icons
            if not any(
                c.box.area > icon.box.area / 2 and c.box.holds(icon.box.centre) and c.role == "icon" for c in controls
            )
        ]
        controls = [c for c in controls if c.role != "icon" or not any(i.box.covers(c.box) for i in icons)]
        return texts + controls + icons

    def _texts(self, pixels: Pixels) -> list[Element]:
        readings = (
            read_phrase(self._ocr, pixels, phrase, line)
            for line in self._ocr.detect(pixels)
            for phrase in split_phrases(pixels, line)
        )
        return [text for text, confidence in readings if text.content and confidence >= 0.6]

    def _control(
        self, pixels: Pixels, frame: Box, frames: list[Box], texts: list[Element], unit: int
    ) -> Element | None:
        """What a frame is, judged by its shape and what it holds; None for a panel, a bar or a grid's cell."""
        box = frame.grown(1).intersection(Box.of(pixels))
        inside = [text for text in texts if frame.holds(text.box.centre)]
        if len(inside) > 1 or any(not frame.grown(6).covers(text.box) for text in inside):
            return None
        if any(other != frame and frame.covers(other) and other.height > 1.2 * unit for other in frames):
            return None
        if frame.height > (6 if frame.width < 8 * unit else 3.5) * unit:
            return None
        interior = frame.grown(-2)
        ink = Box.sized(*cv2.boundingRect(ink_of(interior.crop(pixels)))).moved(interior.left, interior.top)
        wide = frame.width >= 2.5 * frame.height and frame.height >= unit
        if ink.area and abs(ink.centre[0] - frame.centre[0]) <= max(3, 0.06 * frame.width):
            if frame.width > max(14 * unit, 2 * ink.width):
                return None  # a title bar
            if frame.width < 5 * unit and (key := self._key_label(pixels, ink, frame, unit)):
                inside = [key]
            return replace(inside[0], role="button", box=box) if inside else Element("icon", box, "icon")
        if wide and _takes_text(pixels, frame) and not _in_grid(frame, frames):
            return replace(inside[0], role="field", box=box) if inside else Element("field", box, "field")
        if (
            not ink.area
            and 0.8 <= frame.width / frame.height <= 1.25
            and frame.height <= 1.5 * unit
            and not _in_grid(frame, frames)
        ):
            return Element("icon", box, "icon")  # an empty check box
        return None

    def _key_label(self, pixels: Pixels, ink: Box, frame: Box, unit: int) -> Element | None:
        """The text detector misses or misreads lone characters, such as those on a calculator's keys."""
        if max(ink.width, ink.height) > 1.2 * unit or frame.height < 1.3 * unit:
            return None
        if stroke := plain_stroke(ink_of(ink.grown(2).crop(pixels))):
            return Element("text", ink, stroke, (Word(stroke, ink),))
        x, y = frame.centre
        line = Box.around([Box(x, y, x, y).grown(round(0.4 * unit)), ink.grown(1)])
        label, confidence = read_phrase(self._ocr, pixels, ink, line, keys_only=True)
        return label if label.content and confidence >= 0.5 else None


def _takes_text(pixels: Pixels, frame: Box) -> bool:
    """Fields are white in a light theme and near black in a dark one."""
    colour = np.median(frame.crop(pixels).reshape(-1, 3), axis=0)
    return bool(colour.min() >= 248 or colour.max() <= 64)


def _in_grid(frame: Box, frames: list[Box]) -> bool:
    return any(other != frame and other.width == frame.width and frame.distance(other) <= 3 for other in frames)


def _in_reading_order(elements: list[Element]) -> list[Element]:
    rows: list[list[Element]] = []
    for element in sorted(elements, key=lambda element: element.box.centre[1]):
        if not rows or element.box.centre[1] - rows[-1][0].box.centre[1] > 8:
            rows.append([])
        rows[-1].append(element)
    return [element for row in rows for element in sorted(row, key=lambda element: element.box.left)]
