"""Draws each element's outline and number, putting the number where it hides least."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnitool.screen import Box, Element, Pixels

# Dark enough for white digits. Neighbours differ, so that colour ties a number to its box.
_COLOURS = ((200, 20, 40), (0, 115, 50), (20, 70, 215), (150, 30, 170), (170, 80, 0), (0, 110, 125))
# What it costs a number to cover one pixel of each of these.
_CONTROL, _CONTENT = 1, 12
_GRID = 2  # costs are kept for squares of this many pixels


def draw_marks(pixels: Pixels, elements: Sequence[Element]) -> Pixels:
    marked = pixels.copy()
    if not elements:
        return marked
    size = max(12, round(min(pixels.shape[:2]) / 80))
    for mark, element in enumerate(elements):
        left, top, right, bottom = element.box
        cv2.rectangle(marked, (left, top), (right - 1, bottom - 1), _colour(mark), size // 20 + 1)
    tags = [_tag(mark, size) for mark in range(len(elements))]
    taken = np.zeros(pixels.shape[:2], np.bool_)
    for tag, places in zip(tags, _ranked_places(elements, tags, Box.of(pixels)), strict=True):
        height, width = tag.shape[:2]
        if places:
            x, y = next(((x, y) for x, y in places if not taken[y : y + height, x : x + width].any()), places[0])
            marked[y : y + height, x : x + width] = tag
            taken[y : y + height, max(x - 1, 0) : x + width + 1] = True
    return marked


def _ranked_places(elements: Sequence[Element], tags: list[Pixels], screen: Box) -> list[list[list[int]]]:
    """For each tag, the corners on the screen at which it touches its box, those that hide least first."""
    left, top, right, bottom = np.array([element.box for element in elements]).T
    height, width = np.array([tag.shape[:2] for tag in tags]).T
    lefts = (left, right - width, (left + right - width) // 2)
    tops = ((top + bottom - height) // 2, top, bottom - height)
    above, below, before, after = top - height, bottom, left - width, right
    corners = [  # among equals, the easiest to read first
        (left, above),
        *((before, y) for y in tops),
        *((x, y) for y in (above, below) for x in lefts),
        *((after, y) for y in tops),
        *((x, y) for y in tops[1:] for x in lefts[:2]),
        (left, top - height // 2),
    ]
    x, y = np.array(corners).transpose(1, 0, 2)
    fits = (x >= 0) & (y >= 0) & (x + width <= screen.right) & (y + height <= screen.bottom)
    totals = cv2.integral(_cost_map(elements, screen))
    x0, y0, x1, y1 = (edge * fits // _GRID for edge in (x, y, x + width, y + height))
    costs = np.where(fits, totals[y1, x1] - totals[y0, x1] - totals[y1, x0] + totals[y0, x0], np.inf)
    ranked = np.take_along_axis(np.stack([x, y], axis=2), costs.argsort(axis=0, kind="stable")[..., None], axis=0)
    return [places[:count] for places, count in zip(ranked.swapaxes(0, 1).tolist(), fits.sum(axis=0), strict=True)]


def _cost_map(elements: Sequence[Element], screen: Box) -> Pixels:
    cost = np.zeros((screen.height // _GRID + 1, screen.width // _GRID + 1), np.uint8)
    contents = (
        Box.around([word.box for word in e.words]) if e.words else e.content_box
        for e in elements
        if e.content != "field"
    )
    for value, boxes in ((_CONTROL, (element.box for element in elements)), (_CONTENT, contents)):
        for left, top, right, bottom in boxes:
            cost[top // _GRID : -(-bottom // _GRID), left // _GRID : -(-right // _GRID)] = value
    return cost


def _colour(mark: int) -> tuple[int, int, int]:
    return _COLOURS[mark % len(_COLOURS)]


@lru_cache(4096)
def _tag(mark: int, size: int) -> Pixels:
    font = ImageFont.load_default(size)
    _, top, right, bottom = (round(edge) for edge in font.getbbox(str(mark)))
    tag = Image.new("RGB", (right + 2, bottom - top + 3), _colour(mark))
    ImageDraw.Draw(tag).text((1, 2 - top), str(mark), "white", font, stroke_width=0.2)
    return np.asarray(tag)
