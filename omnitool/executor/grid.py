"""The parts of a spreadsheet's window: its Name Box, its headers, and where a cell lies."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from omnitool.errors import Surprise
from omnitool.executor.labels import skeleton
from omnitool.screen import Box, Element, Pixels, Screen

ADDRESS = re.compile(r"([A-Za-z]{1,3})([1-9]\d{0,6})")
# A reader of pixels takes column I for l or 1, and O for 0.
_SELECTION = re.compile(r"[A-Zl|01][A-Z]{0,2} ?[\dlIO|]{1,7}(:[A-Z]{1,3}\d{1,7})?")
_HEADER = re.compile(r"[A-Z]{1,3}")
_HEADERS_AS_PROOF = 3
_HEADER_REACH = 3  # in heights of the Name Box
_LINE_CONTRAST, _LINE_SHARE = 7, 0.85


@dataclass(frozen=True)
class Grid:
    name_box: Box
    headers: tuple[Element, ...]
    """Of the columns, from left to right. The parser may have missed some."""

    @classmethod
    def all_on(cls, screen: Screen) -> list[Self]:
        """A form's field can hold "A4" too, so a Name Box counts only right above a row of column letters."""
        found = (e.box for e in screen.elements if _SELECTION.fullmatch(e.value or e.text))
        grids = [cls(box, headers) for box in found if (headers := _headers_below(box, screen))]
        # The formula bar, on the same row, may hold something that looks like an address.
        return [
            grid
            for grid in grids
            if not any(o.name_box.shares_row(grid.name_box) and o.name_box.left < grid.name_box.left for o in grids)
        ]

    def address(self, screen: Screen) -> str:
        """What the Name Box shows."""
        return next((e.text for e in screen.elements if e.text and self.name_box.holds(e.box.centre)), "")

    def formula(self, screen: Screen) -> str:
        """What the formula bar shows."""
        row = (e for e in screen.elements if e.box.shares_row(self.name_box) and e.box.left >= self.name_box.right)
        return " ".join(element.text for element in row if element.text)

    def is_at(self, screen: Screen, address: str) -> bool:
        return skeleton(self.address(screen)) == skeleton(address)

    def holds(self, box: Box) -> bool:
        return box.centre[1] > self.headers[0].box.bottom and box.right > self.name_box.left

    def cell(self, screen: Screen, column: str, row: int) -> Box:
        columns = {_number(header.text): header.box for header in self.headers}
        first = _band(screen.pixels, self.headers[0].box)[0]
        numbers = [e for e in screen.elements if e.text.isdecimal() and self.holds(e.box) and e.box.right <= first + 4]
        rows = {int(e.text): _turned(e.box) for e in numbers if e.box.left >= self.name_box.left - e.box.width}
        across = _span(screen.pixels, columns, _number(column))
        down = _span(screen.pixels.swapaxes(0, 1), rows, row)
        if not (across and down):
            raise Surprise(f"the cell {column}{row} is not in view")
        return Box(across[0], down[0], across[1], down[1])


def _headers_below(box: Box, screen: Screen) -> tuple[Element, ...]:
    reach = box.bottom + _HEADER_REACH * box.height
    below = [e for e in screen.elements if box.bottom <= e.box.centre[1] <= reach and e.box.left >= box.left]
    letters = sorted((e for e in below if _HEADER.fullmatch(e.text)), key=lambda e: e.box.left)
    for first in letters:
        row = [e for e in letters if e.box.shares_row(first.box)]
        in_order = [e for e, after in pairwise(row) if _number(after.text) == _number(e.text) + 1]
        if len(in_order) >= _HEADERS_AS_PROOF - 1 and first.box.left < box.right + 8 * box.height:
            return tuple(row)
    return ()


def _number(column: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(column.upper())))


def _span(pixels: Pixels, headers: dict[int, Box], number: int) -> tuple[int, int] | None:
    """From where to where a column reaches. The header of the selected one is often not read."""
    if number in headers:
        start, end = _band(pixels, headers[number])
        # With no line to be seen between two headers, nothing tells whose a value is.
        return (start, end) if sum(start < box.centre[0] < end for box in headers.values()) == 1 else None
    if number - 1 in headers and number + 1 in headers:
        start, end = _band(pixels, headers[number - 1])[1], _band(pixels, headers[number + 1])[0]
        return (start, end) if end - start > headers[number - 1].height // 2 else None  # it may be hidden
    if number == 1 and 2 in headers:
        end, box = _band(pixels, headers[2])[0], headers[2]
        return _band(pixels, Box(end - 8, box.top, end - 4, box.bottom))
    return None


def _band(pixels: Pixels, header: Box) -> tuple[int, int]:
    """The lines on either side of a header's text."""
    strip = pixels[header.top + 2 : header.bottom - 2].astype(int)
    background = np.median(strip[:, header.left : header.right], axis=1, keepdims=True)
    lines = np.flatnonzero((np.abs(strip - background).max(axis=2) > _LINE_CONTRAST).mean(axis=0) > _LINE_SHARE)
    middle = header.centre[0]
    return int(lines[lines < middle].max(initial=0)), int(lines[lines > middle].min(initial=strip.shape[1]))


def _turned(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)
