"""What belongs together on a screen, from its pixels: a label's pieces, a dialog's extent, a highlighted row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from omnitool.screen import Box, Element, Pixels, Point, Screen

Colour = tuple[int, ...]
MENU_WIDTH = 460
_SAME_COLOUR = 4
_REACH = 640
"""How far from a point its surface is followed."""
_BUTTON = (420, 72)
_BANDS = 3


@dataclass(frozen=True)
class Surface:
    """A connected area of one colour: a button's face, a dialog's background, a page."""

    box: Box
    colour: Colour

    @property
    def is_button_sized(self) -> bool:
        return self.box.width <= _BUTTON[0] and self.box.height <= _BUTTON[1]


def alike(one: Colour, other: Colour, tolerance: int = _SAME_COLOUR) -> bool:
    return all(abs(a - b) <= tolerance for a, b in zip(one, other, strict=True))


def background(pixels: Pixels, box: Box) -> Colour:
    crop = box.crop(pixels)
    sample = crop[:: max(len(crop) // 8, 1), :: max(crop.shape[1] // 24, 1)].reshape(-1, 3).tolist()
    return Counter(map(tuple, sample)).most_common(1)[0][0] if sample else (0, 0, 0)


def is_drawn_on(pixels: Pixels, point: Point) -> bool:
    crop = Box(*point, *point).grown(6).crop(pixels)
    return bool(crop.size) and int(np.ptp(crop, axis=(0, 1)).max()) > 40


def is_coloured(pixels: Pixels, box: Box) -> bool:
    """Whether text is in a colour, as a link is. Averaged, since smoothing gives black letters coloured fringes."""
    crop = box.crop(pixels).reshape(-1, 3).astype(np.int16)
    ink = crop[np.abs(crop - background(pixels, box)).max(axis=1) > 60]
    return bool(len(ink)) and float(np.ptp(ink.mean(axis=0))) > 60


def surface_under(pixels: Pixels, box: Box) -> Surface:
    """The one that most of the box shows."""
    colour = background(pixels, box)
    view = box.grown(_REACH).intersection(Box.of(pixels))
    if not box.intersection(view).area:
        return Surface(box, colour)
    low, high = (np.clip(np.add(colour, step), 0, 255) for step in (-_SAME_COLOUR, _SAME_COLOUR))
    mask = cv2.inRange(view.crop(pixels), low, high)
    inner = box.intersection(view).moved(-view.left, -view.top)
    rows, columns = np.nonzero(inner.crop(mask))
    found = [box]
    # From both ends, since one may lie in a letter's loop.
    for index in (0, len(rows) // 2, -1) if len(rows) else ():
        seed = inner.left + int(columns[index]), inner.top + int(rows[index])
        if mask[seed[1], seed[0]] == 255:
            found.append(Box.sized(*cv2.floodFill(mask, None, seed, 1)[3]).moved(view.left, view.top))
    return Surface(max(found, key=lambda candidate: candidate.area), colour)


def panel_around(pixels: Pixels, control: Box) -> Box:
    """The dialog, form or page that a control lies on, with the bands above it: a message area, a title bar."""
    face = surface_under(pixels, control).box
    if face.height > 2 * control.height and face.width > control.width + 24:
        panel = face  # a flat control
    else:
        face = Box.around([face, control]) if face.height <= 2 * control.height else control
        x, y = face.centre
        sides = [(x, face.top - 7), (face.left - 7, y), (face.right + 7, y)]
        around = [Box(*side, *side).grown(2) for side in sides if Box.of(pixels).holds(side)]
        panel = face
        for spot in around:
            panel = surface_under(pixels, spot).box
            if panel.grown(4).covers(face):
                break
    for _ in range(_BANDS):
        strip = Box(panel.left + 4, panel.top - 9, panel.right - 4, panel.top - 4)
        if strip.top < 0 or strip.width <= 0:
            break
        band = surface_under(pixels, strip).box
        if max(abs(band.left - panel.left), abs(band.right - panel.right)) > 6 or band.bottom > panel.top + 12:
            break
        panel = Box.around([panel, band])
    return panel


def within(screen: Screen, box: Box) -> list[Element]:
    return [element for element in screen.elements if box.holds(element.box.centre)]


def whole_label(screen: Screen, element: Element) -> Element:
    """The element, with the pieces that the parser split off its text."""
    pieces = [element]
    row = [e for e in screen.elements if e.text and e is not element and e.box.shares_row(element.box)]
    for other in sorted(row, key=lambda e: e.box.distance(element.box)):
        so_far = Box.around([_ink(piece) for piece in pieces])
        both_framed = other.role == element.role == "button" and not other.box.overlaps(element.box)
        if _ink(other).distance(so_far) < 0.6 * min(so_far.height, _ink(other).height) and not both_framed:
            pieces.append(other)
    pieces.sort(key=lambda piece: piece.box.left)
    text = " ".join(piece.text for piece in pieces if piece.text)
    return replace(element, text=text, box=Box.around([piece.box for piece in pieces])) if pieces[1:] else element


def _ink(element: Element) -> Box:
    return Box.around([word.box for word in element.words]) if element.words else element.content_box


def is_centred(element: Element) -> bool:
    """As a button's text is, and a field's is not."""
    ink, box = _ink(element), element.box
    return bool(element.words) and abs(ink.centre[0] - box.centre[0]) <= max(4, box.width // 25)


def in_paragraph(screen: Screen, element: Element) -> bool:
    """Whether another line is set right above or below it, more tightly than a menu's items are."""
    ink = _ink(element)
    lines = (_ink(other) for other in screen.elements if other.is_words and not other.box.shares_row(element.box))
    return any(
        abs(line.left - ink.left) <= 4 and abs(line.centre[1] - ink.centre[1]) <= 1.6 * max(line.height, ink.height)
        for line in lines
    )


def is_under_column_letters(screen: Screen, point: Point) -> bool:
    """As a spreadsheet's cells are."""
    letters = [e for e in screen.elements if len(e.text) == 1 and "A" <= e.text <= "Z" and e.box.top < point[1]]
    for first in letters:
        row = sorted((e for e in letters if e.box.shares_row(first.box)), key=lambda e: e.box.left)
        in_order = sum(ord(right.text) - ord(left.text) == 1 for left, right in pairwise(row))
        if in_order >= 3 and row[0].box.left - 200 < point[0] < row[-1].box.right + 200:
            return True
    return False


def is_sheet_cell(screen: Screen, element: Element) -> bool:
    if element.role not in ("cell", "text") or not is_under_column_letters(screen, element.box.centre):
        return False
    return surface_under(screen.pixels, element.content_box).box.height < 2 * element.box.height  # not a menu


def as_text(elements: Sequence[Element]) -> str:
    """Lines in reading order. A line that seems to be wrapped runs on into the next."""
    text, last = "", None
    for element in elements:
        if last and last.box.shares_row(element.box):
            runs_on = last.box.distance(element.box) < 2 * last.box.height
        else:
            wrapped = element.text[:1].islower() or len(last.text if last else "") > 24
            runs_on = bool(last and wrapped and last.box.distance(element.box) < 0.7 * last.box.height)
        text, last = text + (" " if runs_on else "\n") + element.text, element
    return text.strip()


def highlighted(pixels: Pixels, items: Sequence[Element]) -> list[Element]:
    """The items that do not lie on the colour that most of them do."""
    colours = [background(pixels, item.box) for item in items]
    usual = Counter(colours).most_common(1)[0][0] if colours else ()
    return [
        item
        for item, colour in zip(items, colours, strict=True)
        if "selected" in item.states or not alike(colour, usual)
    ]
