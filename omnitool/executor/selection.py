"""The select_text action: a drag from the first letter's ink to the last one's."""

import numpy as np
from numpy.typing import NDArray

from omnitool.actions import Click, Drag, SelectText
from omnitool.errors import Surprise
from omnitool.executor.ink import edge
from omnitool.executor.phrases import Letter, places_of
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.screen import Box, Pixels, Point, Screen

_SAME_COLOUR, _COLOURFUL = 12, 60
_SURROUNDINGS = 150


async def select_text(strokes: Strokes, turn: Turn, action: SelectText) -> None:
    screen = (await strokes.eyes.current()).screen
    (first, last), (start, end) = _ends(action, screen), span(action, screen)
    # A drag that starts in a selection would move that text. The click is far from the start, or the two would
    # make a double click.
    if _looks_selected(screen.pixels, first) and last.line.role not in ("link", "button"):
        await strokes.send(turn, Click(target=end), None, hurried=True)
    landed = await strokes.send(turn, Drag(target=start, to=end), turn.following)
    if not landed.changed:
        raise Surprise("nothing was highlighted, so this text cannot be selected")
    turn.effect.appeared = []
    turn.report(f"selected from {list(start)} to {list(end)}")


def span(action: SelectText, screen: Screen) -> tuple[Point, Point]:
    """Where the drag starts and ends."""
    first, last = _ends(action, screen)
    return edge(screen.pixels, first, after=False), edge(screen.pixels, last, after=True)


def _ends(action: SelectText, screen: Screen) -> tuple[Letter, Letter]:
    places = places_of(action.text, screen)
    if not places:
        advice = '; give only its first words, and its last as "to"' * (len(action.text.split()) > 3)
        raise Surprise(f'"{action.text}" is not on the screen as whole words{advice}')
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


def _looks_selected(pixels: Pixels, letter: Letter) -> bool:
    box = letter.word.box
    behind, around = _background(pixels, box), _background(pixels, box.grown(_SURROUNDINGS))
    line = _background(pixels, letter.line.box)
    return bool(np.abs([behind - around, behind - line]).max() > _SAME_COLOUR or np.ptp(behind) > _COLOURFUL)


def _background(pixels: Pixels, box: Box) -> NDArray[np.float64]:
    return np.asarray(np.median(box.crop(pixels), axis=(0, 1)))
