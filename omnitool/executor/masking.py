"""Paints over secrets that a program shows in the clear, before anyone but the parser sees the screen.

A secret is found in two ways, since either can fail: by reading it, and by how it looked when it was typed.
"""

from dataclasses import replace

import cv2
import numpy as np
from rapidfuzz import fuzz

from omnitool.executor.labels import skeleton
from omnitool.executor.secrets import Secret, Secrets
from omnitool.screen import VALUE_ROLES, Box, Element, Pixels, Screen

_PAINT = (60, 60, 60)
_MISREAD_SCORE = 80
_FUZZY_FROM = 6  # shorter secrets must be read exactly, or ordinary words would match
_PIECE = 4
_SAME_LOOK = 0.9
_LINE_HEIGHT = 64
_ROW_REACH = 16


class Masker:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._looks: list[tuple[Secret, Pixels]] = []

    @property
    def needed(self) -> bool:
        return bool(self._secrets.by_name)

    def learn(self, secret: Secret, pixels: Pixels, changed: list[Box], place: Box | None) -> None:
        """Remember how a secret looks, from what changed when it was typed at `place`."""
        lines = [box for box in changed if box.height <= _LINE_HEIGHT]
        inside = [box.intersection(place.grown(-2)) for box in changed if place and box.overlaps(place.grown(-2))]
        if not inside and lines:
            widest = max(lines, key=lambda box: box.width)
            inside = [box for box in lines if box.shares_row(widest) and box.distance(widest) <= _ROW_REACH]
        if inside and (look := _grey(Box.around(inside).crop(pixels))).std() > 1:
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
            if (box := _where_shown(secret.value, element))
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
        scrub = self._secrets.scrub
        element = replace(element, value=scrub(element.value), label=scrub(element.label), name=scrub(element.name))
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


def _where_shown(value: str, element: Element) -> Box | None:
    """The part of an element that shows the secret or a piece of it."""
    wanted, shown = skeleton(value) or value, skeleton(element.text)
    if element.value and value in element.value and not element.words:
        return element.box
    if start := shown.find(wanted) + 1:
        span = start - 1, start - 1 + len(wanted)
    elif _is_piece(shown, wanted, element):
        span = 0, len(shown)
    elif len(wanted) >= _FUZZY_FROM and len(shown) >= 0.8 * len(wanted):
        if not (match := fuzz.partial_ratio_alignment(wanted, shown, score_cutoff=_MISREAD_SCORE)):
            return None
        span = match.dest_start - 1, match.dest_end + 1
        if element.role not in VALUE_ROLES and _is_a_word(element.text) and not value.isalpha():
            return None  # the caption "Password" beside the secret "password1"
    else:
        return None
    boxes, offset = [], 0
    for word in element.words:
        begins, offset = offset, offset + len(skeleton(word.text))
        if begins < span[1] and offset > span[0]:
            boxes.append(word.box)
    return Box.around(boxes) if boxes else element.box


def _is_piece(shown: str, wanted: str, element: Element) -> bool:
    """A narrow field, a window in front or a line break leaves only a piece in view."""
    if (
        len(shown) < _PIECE
        or len(shown) >= len(wanted)
        or (element.role not in VALUE_ROLES and _is_a_word(element.text))
    ):
        return False
    return shown in wanted or (len(shown) >= 2 * _PIECE and fuzz.partial_ratio(shown, wanted) >= _MISREAD_SCORE)


def _is_a_word(text: str) -> bool:
    word = text.strip(":：*. ")
    return word.isalpha() and word[1:].islower()


def _grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
