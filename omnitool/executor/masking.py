"""Paints over secrets that a program shows in the clear, before anyone but the parser sees the screen.

A secret is found in two ways, since either can fail: by reading it, and by how it looked when it was typed.
"""

import re
from dataclasses import replace

import cv2
import numpy as np
from rapidfuzz import fuzz

from omnitool.executor.labels import skeleton
from omnitool.executor.secrets import PLACEHOLDER, Secret, Secrets
from omnitool.screen import VALUE_ROLES, Box, Element, Pixels, Screen

EARLIER = Secret("EARLIER", "")
"""Stands for a secret that was typed in an earlier run, or before this one was resumed."""
_PAINT = (61, 58, 67)  # no theme's own grey, so that it can be found again
_SURROUNDINGS = 160, 48
_CHANGED_INK = 0.5
MISREAD_SCORE = 80
FUZZY_FROM = 6  # shorter secrets must be read exactly, or ordinary words would match
_PIECE = 4
_SAME_LOOK = 0.9
_LINE_HEIGHT = 64
_ROW_REACH = 16
_INHERITED = 8  # each look costs a search of every screen


class Masker:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._looks: list[tuple[Secret, Pixels]] = []

    @property
    def needed(self) -> bool:
        return bool(self._secrets.by_name or self._looks)

    def learn(self, secret: Secret, pixels: Pixels, changed: list[Box], place: Box | None) -> None:
        """Remember how a secret looks, from what changed when it was typed at `place`."""
        lines = [box for box in changed if box.height <= _LINE_HEIGHT]
        inside = [box.intersection(place.grown(-2)) for box in changed if place and box.overlaps(place.grown(-2))]
        if not inside and lines:
            widest = max(lines, key=lambda box: box.width)
            inside = [box for box in lines if box.shares_row(widest) and box.distance(widest) <= _ROW_REACH]
        if inside:
            self._remember(secret, Box.around(inside).crop(pixels))

    def recall(self, masked: Pixels, pixels: Pixels) -> None:
        """Learn the looks again, from where an earlier picture is painted over. No look is ever stored."""
        painted = cv2.inRange(masked, np.array(_PAINT), np.array(_PAINT))
        for left, top, width, height, area in cv2.connectedComponentsWithStats(painted)[2][1:]:
            box = Box.sized(left, top, width, height)
            if min(width, height) > 6 and area > 0.8 * box.area and (now := _found_again(box, masked, pixels)):
                self._remember(EARLIER, now.grown(-2).crop(pixels))

    def inherit(self, other: "Masker") -> None:
        """Go on painting over what an earlier run on the same screen has typed."""
        self._looks += [(EARLIER, look) for _, look in other._looks[-_INHERITED:]]

    def _remember(self, secret: Secret, picture: Pixels) -> None:
        look = _grey(picture)
        if look.std() > 1 and not any(np.array_equal(look, known) for _, known in self._looks):
            self._looks.append((secret, look))

    def mask(self, screen: Screen) -> Screen:
        if not self.needed:
            return screen
        found = self._read(screen) + self._recognised(screen.pixels)
        pixels, marked = (screen.pixels.copy(), screen.marked.copy()) if found else (screen.pixels, screen.marked)
        for _, box in found:
            box.grown(2).crop(pixels)[:] = box.grown(2).crop(marked)[:] = _PAINT
        return Screen(pixels, tuple(self._cleaned(element, found) for element in screen.elements), marked)

    def _read(self, screen: Screen) -> list[tuple[Secret, Box]]:
        return [
            (secret, box)
            for element in screen.elements
            for secret in self._secrets.by_name.values()
            for box in _where_shown(secret.value, element)
        ]

    def _recognised(self, pixels: Pixels) -> list[tuple[Secret, Box]]:
        found, grey = [], _grey(pixels)
        for secret, look in self._looks:
            if Box.of(grey).covers(Box.of(look)):
                alike = np.abs(cv2.matchTemplate(grey, look, cv2.TM_CCOEFF_NORMED)) >= _SAME_LOOK  # or selected
                for left, top, width, height, _ in cv2.connectedComponentsWithStats(alike.astype(np.uint8))[2][1:]:
                    found.append((secret, Box.sized(left, top, width + look.shape[1] - 1, height + look.shape[0] - 1)))
        return found

    def _cleaned(self, element: Element, found: list[tuple[Secret, Box]]) -> Element:
        value, label, name = map(self._without_secrets, (element.value, element.label, element.name))
        element = replace(element, value=value, label=label, name=name)
        over = [(secret, box) for secret, box in found if box.overlaps(element.box.grown(-2))]
        if not over or not (element.text or element.value):
            return element
        words = tuple(word for word in element.words if not any(box.overlaps(word.box.grown(-1)) for _, box in over))
        if element.words and words == element.words:
            return element
        secret, box = over[0]
        before = [word.text for word in words if word.box.left < box.left]
        text = " ".join([*before, secret.placeholder, *(word.text for word in words if word.box.left >= box.left)])
        return replace(element, text=text, words=words, value="", key="")  # the key is a hash of the text

    def _without_secrets(self, text: str) -> str:
        """A check box's name is read from the screen, and so may hold a misread secret."""
        text = self._secrets.scrub(text)
        rest = Element("text", Box(0, 0, 0, 0), PLACEHOLDER.sub(" ", text))
        misread = (secret for secret in self._secrets.by_name.values() if text and _spans(secret.value, rest))
        return next((secret.placeholder for secret in misread), text)


def _found_again(box: Box, masked: Pixels, pixels: Pixels) -> Box | None:
    """Where a painted box is now, going by what surrounds it."""
    across, down = _SURROUNDINGS
    area = Box(box.left - across, box.top - down, box.right + across, box.bottom + down).intersection(Box.of(masked))
    if not Box.of(pixels).covers(area):
        return None
    then, now = _grey(area.crop(masked)), _grey(pixels)
    counts = np.full(then.shape, 1, np.uint8)
    box.moved(-area.left, -area.top).crop(counts)[:] = 0
    ink = np.count_nonzero(counts * (np.abs(then - np.median(then)) > 16))
    for left, top in (area[:2], cv2.minMaxLoc(cv2.matchTemplate(now, then, cv2.TM_SQDIFF, mask=counts))[2]):
        there = Box.sized(left, top, area.width, area.height).crop(now)
        if np.count_nonzero(counts * (cv2.absdiff(then, there) > 16)) <= _CHANGED_INK * ink:
            return box.moved(left - area.left, top - area.top)
    return None


def _where_shown(value: str, element: Element) -> list[Box]:
    """The parts of an element that show the secret or a piece of it."""
    if element.value and value in element.value and not element.words:
        return [element.box]
    found = []
    for start, end in _spans(value, element):
        boxes, offset = [], 0
        for word in element.words:
            begins, offset = offset, offset + len(skeleton(word.text))
            if begins < end and offset > start:
                boxes.append(word.box)
        found.append(Box.around(boxes) if boxes else element.box)
    return found


def _spans(value: str, element: Element) -> list[tuple[int, int]]:
    """Where the secret stands in the skeleton of an element's text."""
    wanted, shown = skeleton(value) or value, skeleton(element.text)
    if _is_piece(shown, wanted, element):
        return [(0, len(shown))]
    spans = [match.span() for match in re.finditer(re.escape(wanted), shown)]
    # The caption "Password" beside the secret "password1" is not the secret.
    is_caption = element.role not in VALUE_ROLES and _is_a_word(element.text) and not value.isalpha()
    if len(wanted) >= FUZZY_FROM and len(shown) >= 0.8 * len(wanted) and not is_caption:
        rest = shown.replace(wanted, "\0" * len(wanted))
        while match := fuzz.partial_ratio_alignment(wanted, rest, score_cutoff=MISREAD_SCORE):
            start, end = match.dest_start, match.dest_end
            spans.append((start - 1, end + 1))
            rest = rest[:start] + "\0" * (end - start) + rest[end:]
    # A line break or a window's edge cuts the secret, with other words before or after it.
    words = element.text.split() or [""]
    first, last = ("" if _is_a_word(word) else skeleton(word) for word in (words[0], words[-1]))
    if len(first) >= _PIECE and wanted.endswith(first):
        spans.append((0, len(first)))
    if len(last) >= _PIECE and wanted.startswith(last):
        spans.append((len(shown) - len(last), len(shown)))
    return spans


def _is_piece(shown: str, wanted: str, element: Element) -> bool:
    """A narrow field, a window in front or a line break leaves only a piece in view."""
    if (
        len(shown) < _PIECE
        or len(shown) >= len(wanted)
        or (element.role not in VALUE_ROLES and _is_a_word(element.text))
    ):
        return False
    return shown in wanted or (len(shown) >= 2 * _PIECE and fuzz.partial_ratio(shown, wanted) >= MISREAD_SCORE)


def _is_a_word(text: str) -> bool:
    word = text.strip(":：*. ")
    return word.isalpha() and word[1:].islower()


def _grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
