"""Where a letter begins and ends. A word's box is too loose for that: it ends somewhere in the space."""

import unicodedata
from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from omnitool.executor.phrases import Letter
from omnitool.screen import Box, Element, Pixels, Point

_INK = 0.3  # of the greatest contrast in the word
_MARK = 0.42  # of the word's height; every letter is taller
_SNAP = 2
_WIDTHS = {"il'|": 0.23, "jtfI.,:;!/[] ": 0.28, 'r()-"': 0.34, "w": 0.72, "mM": 0.83, "W@": 0.97}
"""In ems, as in most sans-serif fonts."""
Gap = tuple[int, int]
"""A stretch of columns without ink."""


def edge(pixels: Pixels, letter: Letter, after: bool) -> Point:
    """The point just before a letter, or just after it."""
    box, text, cut = letter.word.box, letter.word.text, letter.offset + after
    around = Box(box.left - box.height, box.top, box.right + box.height, box.bottom).intersection(Box.of(pixels))
    ink = _ink(around.crop(pixels))
    edges = np.flatnonzero(np.diff(~ink.any(axis=0), prepend=False, append=False)) + around.left
    gaps = [(int(start), int(end)) for start, end in edges.reshape(-1, 2)]
    left, right = _space_near(gaps, box.left, box.height)[1], _space_near(gaps, box.right, box.height)[0]
    if left >= right:
        left, right = box.left + 1, box.right - 1
    if text[-1].isascii() and text[-1].isalnum():  # a closing full stop or quotation mark may not have been read
        word = ink[:, left - around.left : right - around.left]
        for start, end in [gap for gap in reversed(gaps) if left < gap[0] and gap[1] < right][:2]:
            if not _is_mark(word[:, end - left :], word):
                break
            right = start
    if cut in (0, len(text)):
        return right if after else left - 1, box.centre[1]
    width = _measure(letter.line)
    guess = round(left - 1 + (right - left + 2) * width(text[:cut]) / width(text))
    within = [gap for gap in gaps if left < gap[0] and gap[1] < right and _distance(gap, guess) <= _SNAP]
    start, end = min(within, key=lambda gap: _distance(gap, guess), default=(guess, guess))
    return (start + end) // 2, box.centre[1]


def _ink(pixels: Pixels) -> NDArray[np.bool_]:
    """Steps from row to row find ink on any background. Long ones are underlines and the edges of highlights."""
    steps = np.abs(np.diff(pixels.mean(axis=2), axis=0)).astype(np.uint8)
    short = cv2.morphologyEx(steps, cv2.MORPH_TOPHAT, np.ones((1, len(pixels) | 1), np.uint8))
    return np.asarray(short > _INK * short.max())


def _is_mark(ink: NDArray[np.bool_], word: NDArray[np.bool_]) -> bool:
    """Short, and at the very top or low down. What a thin letter falls into lies between."""
    rows, all_rows = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(word.any(axis=1))
    if not rows.size or np.ptp(rows) > _MARK * np.ptp(all_rows):
        return False
    is_raised = rows[0] <= all_rows[0] + 1 and len(word) / 2 > rows[-1]
    return bool(is_raised or rows[0] > (all_rows[0] + all_rows[-1]) / 2)


def _space_near(gaps: list[Gap], x: int, height: int) -> Gap:
    near = [gap for gap in gaps if _distance(gap, x) <= height / 2]
    return max(near, key=lambda gap: min(gap[1] - gap[0], height) - _distance(gap, x) / 2, default=(x, x))


def _distance(gap: Gap, x: int) -> int:
    return max(gap[0] - x, x - gap[1], 0)


def _measure(line: Element) -> Callable[[str], float]:
    """Whichever fits the line's words better: a fixed pitch or a proportional font."""

    def misfit(width: Callable[[str], float]) -> float:
        pitches = [(b.box.left - a.box.left) / width(f"{a.text} ") for a, b in pairwise(line.words)]
        return float(np.std(pitches) / np.mean(pitches)) if len(pitches) > 1 and min(pitches) > 0 else 0

    return min((_proportional, _fixed), key=misfit)


def _fixed(text: str) -> float:
    return sum(1 + _is_wide(char) for char in text)


def _proportional(text: str) -> float:
    usual = (1 if _is_wide(char) else 0.68 if char.isupper() else 0.54 for char in text)
    return sum(
        next((width for chars, width in _WIDTHS.items() if char in chars), otherwise)
        for char, otherwise in zip(text, usual, strict=True)
    )


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF"
