"""The select_text action: a drag between word boxes."""

from omnitool.actions import Drag, SelectText
from omnitool.errors import Surprise
from omnitool.executor.labels import skeleton
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.screen import Screen, Word


async def select_text(strokes: Strokes, turn: Turn, action: SelectText) -> None:
    words = _in_reading_order((await strokes.eyes.current()).screen)
    starts = _spans(words, action.text)
    if len(starts) > 1:
        raise Surprise(f'"{action.text}" stands on the screen {len(starts)} times; give more of the text')
    first, last = starts[0]
    if action.to:
        last = first + _spans(words[first:], action.to)[0][1]
    start, end = words[first].box, words[last].box
    drag = Drag(target=(start.left, start.centre[1]), to=(end.right, end.centre[1]))
    turn.report((await strokes.send(turn, drag, turn.following)).words)


def _in_reading_order(screen: Screen) -> list[Word]:
    return [word for element in screen.elements for word in element.words if skeleton(word.text)]


def _spans(words: list[Word], phrase: str) -> list[tuple[int, int]]:
    """The first and last word of each place where the phrase stands."""
    wanted, spans = skeleton(phrase), []
    for first in range(len(words)):
        joined, last = "", first
        while last < len(words) and wanted.startswith(joined) and joined != wanted:
            joined, last = joined + skeleton(words[last].text), last + 1
        if joined == wanted:
            spans.append((first, last - 1))
    if not spans:
        raise Surprise(f'"{phrase}" is not on the screen as whole words')
    return spans
