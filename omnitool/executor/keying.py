"""Breaks typed text and repeated keys into strokes, so that no Enter goes unjudged."""

from itertools import takewhile

from rapidfuzz import fuzz

from omnitool.actions import Key, Type
from omnitool.executor.labels import skeleton
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.keys import parse_chord
from omnitool.screen import VALUE_ROLES, Box, Element, Screen

ENTER = Key(keys="enter")
_LINES_AS_PROOF = 3
_LINE_PITCH = 1.7  # in heights of a line's box; the fields of a form lie further apart
_SAME_LINE = 80


async def press(strokes: Strokes, turn: Turn, action: Key) -> None:
    may_answer_a_dialog = parse_chord(action.keys)[-1] in ("enter", " ")
    parts = [Key(keys=action.keys)] * action.count if may_answer_a_dialog else [action]
    for part in parts[:-1]:
        await strokes.send(turn, part, part, hurried=True)
        turn.effect.result = "pressed, but fewer times"
    words = (await strokes.send(turn, parts[-1], turn.following)).words
    turn.effect.result = words


async def write(strokes: Strokes, turn: Turn, action: Type) -> None:
    lines = (action.text + "\n" * action.enter).split("\n")
    done, flows = 0, False
    stroke = action.model_copy(update={"text": lines[0], "enter": False})
    while True:
        done += stroke.text.count("\n") + 1
        rest = lines[done:]
        if stroke.text or stroke.overwrite or stroke.target is not None or len(lines) == 1:
            landed = await strokes.send(turn, stroke, ENTER if rest else turn.following)
            turn.effect.result = f"line {done}: " * (len(lines) > 2) + landed.words
            if rest and not flows and done >= _LINES_AS_PROOF:
                flows = _stand_as_text((await strokes.eyes.current()).screen, lines[:done], landed.changed)
        if not rest:
            return
        last = rest == [""]
        landed = await strokes.send(turn, ENTER, turn.following if last else ENTER, hurried=flows or not last)
        turn.report(f"Enter: {landed.words}")
        burst = await _harmless(strokes, turn, rest[:-1]) if flows and not turn.effect.guard else []
        stroke = Type(text="\n".join(burst or rest[:1]))


def _stand_as_text(screen: Screen, typed: list[str], changed: list[Box]) -> bool:
    """Whether the last lines stand right above one another, which proves that Enter makes nothing but new lines."""
    written = [(number, line) for number, line in enumerate(typed) if line.strip()][-_LINES_AS_PROOF:]
    if len(written) < _LINES_AS_PROOF:
        return False
    number, line = written.pop()
    chain = [element for element in _showing(screen, line) if any(map(element.box.overlaps, changed))]
    for earlier, line in reversed(written):
        apart, number = number - earlier, earlier
        chain = [above for above in _showing(screen, line) if any(_is_above(above, e, apart) for e in chain)]
    return bool(chain)


def _showing(screen: Screen, line: str) -> list[Element]:
    wanted = skeleton(line)
    texts = ((element, skeleton(element.text)) for element in screen.elements if element.role not in VALUE_ROLES)
    long_enough = ((element, text) for element, text in texts if len(text) >= min(len(wanted), 4))
    return [element for element, text in long_enough if fuzz.partial_ratio(text, wanted) >= _SAME_LINE]


def _is_above(above: Element, below: Element, lines: int) -> bool:
    pitch = below.box.centre[1] - above.box.centre[1]
    return 0 < pitch <= lines * _LINE_PITCH * max(above.box.height, below.box.height)


async def _harmless(strokes: Strokes, turn: Turn, lines: list[str]) -> list[str]:
    """The first lines that can go at once: in a terminal, Enter also runs them."""
    sight = await strokes.eyes.current()
    return list(
        takewhile(lambda line: not PLACEHOLDER.search(line) and strokes.is_ordinary(turn, ENTER, sight, line), lines)
    )
