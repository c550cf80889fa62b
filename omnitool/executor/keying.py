"""Breaks typed text and repeated keys into strokes, so that no Enter goes unjudged."""

from itertools import pairwise

from omnitool.actions import Key, Type
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.keys import parse_chord
from omnitool.screen import Element

ENTER = Key(keys="enter")
_LINES_AS_PROOF = 3
_WORTH_A_BURST = 4
_LINE_PITCH = 1.7  # in heights of a line's box; the fields of a form lie further apart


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
    total, seen = len(lines), list[Element]()
    stroke = action.model_copy(update={"text": lines.pop(0), "enter": False})
    while True:
        if stroke.text or stroke.overwrite or stroke.target is not None or total == 1:
            landed = await strokes.send(turn, stroke, ENTER if lines else turn.following)
            seen += landed.holders[:1]
            turn.effect.result = f"line {total - len(lines)}: " * (total > 2) + landed.words
        if not lines:
            return
        last = lines == [""]
        landed = await strokes.send(turn, ENTER, turn.following if last else ENTER, hurried=not last)
        turn.report(f"Enter: {landed.words}")
        count = len(lines) - 2 if await _flows(strokes, turn, seen, lines) else 1
        stroke, lines = Type(text="\n".join(lines[:count])), lines[count:]


async def _flows(strokes: Strokes, turn: Turn, seen: list[Element], lines: list[str]) -> bool:
    """Whether Enter has proved to make nothing but new lines, so that most of the rest can go at once."""
    if len(seen) < _LINES_AS_PROOF or len(lines) < _WORTH_A_BURST + 2 or turn.effect.guard:
        return False
    for above, below in pairwise(seen[-_LINES_AS_PROOF:]):
        pitch = below.box.centre[1] - above.box.centre[1]
        if below.role == "field" or not 0 < pitch <= _LINE_PITCH * max(above.box.height, below.box.height):
            return False
    sight = await strokes.eyes.current()
    return all(not PLACEHOLDER.search(line) and strokes.is_ordinary(turn, ENTER, sight, line) for line in lines)
