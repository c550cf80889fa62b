"""Draws each element's outline and number, putting the number where it hides least."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnitool.screen import Box, Element, Pixels

# Dark enough for white digits. Neighbours differ, so that colour ties a number to its box.
_COLOURS = ((200, 20, 40), (0, 115, 50), (20, 70, 215), (150, 30, 170), (170, 80, 0), (0, 110, 125))
# What it costs a number to cover one pixel of each of these.
_CONTROL, _CONTENT, _NUMBER = 1, 12, 120


def draw_marks(pixels: Pixels, elements: Sequence[Element]) -> Pixels:
    marked = pixels.copy()
    screen = Box.of(pixels)
    size = max(12, round(min(screen.height, screen.width) / 80))
    cost = np.zeros(pixels.shape[:2], np.uint8)
    for element in elements:
        element.box.crop(cost)[:] = _CONTROL
    for mark, element in enumerate(elements):
        for box in [element.box] if element.role == "icon" else [word.box for word in element.words]:
            box.crop(cost)[:] = _CONTENT
        outline = element.box.grown(1)
        cv2.rectangle(marked, outline[:2], (outline.right - 1, outline.bottom - 1), _colour(mark), size // 20 + 1)
    for mark, element in enumerate(elements):
        tag = _tag(mark, size)
        if places := [place for place in _places(element.box, Box.of(tag)) if screen.covers(place)]:
            place = min(places, key=lambda place: int(place.crop(cost).sum()))
            place.crop(marked)[:] = tag
            place.grown(1).crop(cost)[:] = _NUMBER
    return marked


def _places(box: Box, tag: Box) -> list[Box]:
    """Spots that touch the box, the easiest to read first."""
    lefts = (box.left - 1, box.right + 1 - tag.width, box.centre[0] - tag.width // 2)
    tops = (box.centre[1] - tag.height // 2, box.top - 1, box.bottom + 1 - tag.height)
    above, below = box.top - 1 - tag.height, box.bottom + 1
    before, after = box.left - 1 - tag.width, box.right + 1
    corners = [
        (lefts[0], above),
        (before, tops[0]),
        *((left, top) for top in (above, below) for left in lefts),
        *((left, top) for left in (before, after) for top in tops),
        *((left, top) for top in tops[1:] for left in lefts[:2]),
    ]
    return [tag.moved(*corner) for corner in corners]


def _colour(mark: int) -> tuple[int, int, int]:
    return _COLOURS[mark % len(_COLOURS)]


@cache
def _tag(mark: int, size: int) -> Pixels:
    font = ImageFont.load_default(size)
    _, top, right, bottom = (round(edge) for edge in font.getbbox(str(mark)))
    tag = Image.new("RGB", (right + 2, bottom - top + 3), _colour(mark))
    ImageDraw.Draw(tag).text((1, 2 - top), str(mark), "white", font, stroke_width=0.2)
    return np.asarray(tag)
