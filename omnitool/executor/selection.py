"""The select_text action: a drag from the first letter's ink to the last one's."""

import unicodedata
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from omnitool.actions import Click, Drag, SelectText
from omnitool.errors import Surprise
from omnitool.executor.phrases import Letter, places_of
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.screen import Box, Pixels, Point, Screen

_INK = 0.35  # of the line's greatest contrast
_SAME_COLOUR, _COLOURFUL = 12, 60
_SURROUNDINGS = 150
_NARROW, _WIDE = "iljtfr.,:;!|'()[] I", "mwMW@"


async def select_text(strokes: Strokes, turn: Turn, action: SelectText) -> None:
    screen = (await strokes.eyes.current()).screen
    first, last = _ends(action, screen)
    start, end = _edge(screen.pixels, first, after=False), _edge(screen.pixels, last, after=True)
    # A drag that starts in a selection would move that text. The click is far from the start, or the two would
    # make a double click.
    if _looks_selected(screen.pixels, first) and last.line.role not in ("link", "button"):
        await strokes.send(turn, Click(target=end), None, hurried=True)
    landed = await strokes.send(turn, Drag(target=start, to=end), turn.following)
    if not landed.changed:
        raise Surprise("nothing was highlighted, so this text cannot be selected")
    turn.effect.appeared = []
    turn.report(f"selected from {list(start)} to {list(end)}")


def _ends(action: SelectText, screen: Screen) -> tuple[Letter, Letter]:
    places = places_of(action.text, screen)
    if not places:
        raise Surprise(f'"{action.text}" is not on the screen as whole words')
    if (action.nth or 0) > len(places) or (len(places) > 1 and not action.nth):
        where = ", ".join(f"{nth} at {list(place[0].word.box.centre)}" for nth, place in enumerate(places[:8], 1))
        raise Surprise(f'"{action.text}" stands on the screen {len(places)} times; give "nth": {where}')
    place = places[(action.nth or 1) - 1]
    if not action.to:
        return place[0], place[-1]
    endings = [ending[-1] for ending in places_of(action.to, screen) if not _precedes(ending[-1], place[-1])]
    if not endings:
        raise Surprise(f'"{action.to}" is not on the screen after "{action.text}"')
    column = place[0].line.box  # rather than in a side bar or another window
    return place[0], min(endings, key=lambda end: not column.intersection(end.line.box).width > 0)


def _precedes(one: Letter, other: Letter) -> bool:
    if one.word.box.shares_row(other.word.box):
        return (one.word.box.left, one.offset) < (other.word.box.left, other.offset)
    return one.word.box.top < other.word.box.top


def _edge(pixels: Pixels, letter: Letter, after: bool) -> Point:
    """The point just outside a letter. A word's box is too loose: it ends somewhere in the space."""
    box, text = letter.word.box, letter.word.text
    glyphs, cut = _glyphs(pixels, letter), letter.offset + after
    if not glyphs:
        return box.right if after else box.left, box.centre[1]
    if cut in (0, len(text)) or len(glyphs) == 1:
        share = cut / len(text)
        return round((glyphs[0][0] - 1) * (1 - share) + (glyphs[-1][1] + 1) * share), box.centre[1]
    gaps = [(left[1] + right[0]) // 2 for left, right in pairwise(glyphs)]
    if len(glyphs) == len(text) and text.isascii():
        return gaps[cut - 1], box.centre[1]
    if text[cut:] in tuple(".,:;!?)]'") or text[:cut] in tuple("(['"):
        return gaps[-1 if after else 0], box.centre[1]
    guess = glyphs[0][0] + (glyphs[-1][1] - glyphs[0][0]) * _width(text[:cut]) / _width(text)
    return min(gaps, key=lambda gap: abs(gap - guess)), box.centre[1]


def _glyphs(pixels: Pixels, letter: Letter) -> list[tuple[int, int]]:
    """The stretches of columns that hold ink, in the letter's word."""
    word = letter.word.box
    box = Box(word.left - word.height, word.top, word.right + word.height, word.bottom).intersection(Box.of(pixels))
    grey = box.crop(pixels).mean(axis=2)
    contrast = np.abs(grey - np.median(grey, axis=1, keepdims=True))  # by row, so that an underline is no ink
    # Taken against the column's own top, the edge of a highlight is none either.
    contrast = np.minimum(contrast, np.abs(grey - grey[len(grey) // 6]))
    inked = (contrast > _INK * contrast.max()).any(axis=0)
    edges = np.flatnonzero(np.diff(inked, prepend=False, append=False)) + box.left
    runs = [(int(left), int(right)) for left, right in edges.reshape(-1, 2)]
    return [(left, right) for left, right in runs if word.left <= (left + right) // 2 < word.right]


def _width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + 0.8 * wide + 0.5 * (sum(map(_WIDE.__contains__, text)) - sum(map(_NARROW.__contains__, text)))


def _looks_selected(pixels: Pixels, letter: Letter) -> bool:
    box = letter.word.box
    behind, around = _background(pixels, box), _background(pixels, box.grown(_SURROUNDINGS))
    line = _background(pixels, letter.line.box)
    return bool(np.abs([behind - around, behind - line]).max() > _SAME_COLOUR or np.ptp(behind) > _COLOURFUL)


def _background(pixels: Pixels, box: Box) -> NDArray[np.float64]:
    return np.asarray(np.median(box.crop(pixels), axis=(0, 1)))
