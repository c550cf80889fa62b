"""The read action: a value from the screen, with its crop as evidence."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from omnitool.actions import Read, Target
from omnitool.errors import Surprise, quoted
from omnitool.executor.eyes import Eyes
from omnitool.executor.grid import ADDRESS, Grid
from omnitool.executor.labels import find_label, plain, skeleton
from omnitool.executor.turn import Turn
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Element, Screen

_MARGIN = 6
_ROW_REACH = 20  # in heights of the caption


class _Found(NamedTuple):
    element: Element
    shown: Box
    """The value and its caption, so that the crop speaks for itself."""


async def read(eyes: Eyes, turn: Turn, action: Read) -> None:
    screen, found = await _find(eyes, turn, action.target)
    element, effect = found.element, turn.effect
    effect.point, effect.target = element.box.centre, element.to_wire(screen.box)
    effect.value = _value(element)
    effect.before = await turn.record.keep(screen.pixels, "before", turn.index)
    effect.evidence = await turn.record.keep(found.shown.grown(_MARGIN).crop(screen.pixels), "read", turn.index)
    turn.report(quoted(effect.value))


async def _find(eyes: Eyes, turn: Turn, target: Target) -> tuple[Screen, _Found]:
    screen = (await eyes.current(exact=True)).screen
    if found := _named(screen, target):
        return screen, found
    try:
        spot = await turn.targets.resolve(target)  # waits for a label, or says why there is none
    except Surprise:
        screen = (await eyes.current(exact=True)).screen
        if found := _named(screen, target):  # its window has come meanwhile
            return screen, found
        raise
    screen = (await eyes.current(exact=True)).screen
    if not (element := screen.element_at(spot.point)):
        raise Surprise(f"there is nothing to read at {list(spot.point)}")
    return screen, _named(screen, target) or _Found(element, element.box)


def _named(screen: Screen, target: Target) -> _Found | None:
    return (_cell(screen, target) or _captioned(screen, target)) if isinstance(target, str) else None


def _value(element: Element) -> str:
    if element.role in CHOICE_ROLES:
        return "true" if "checked" in element.states else "false"
    if not (element.text or element.value or element.role in ("field", "dropdown", "cell")):
        raise Surprise(f"{element} at {list(element.box.centre)} shows no text")
    return element.value or element.text


def _cell(screen: Screen, label: str) -> _Found | None:
    if not (address := ADDRESS.fullmatch(label.strip())) or len(grids := Grid.all_on(screen)) != 1:
        return None
    grid, box = grids[0], grids[0].cell(screen, address[1].upper(), int(address[2]))
    # By words, since the texts of two neighbours can be read as one element.
    row = [word for e in screen.elements for word in e.words if box.top <= word.box.centre[1] < box.bottom]
    words = [word for word in row if word.box.intersection(box).width > _MARGIN + 2]
    text, extent = " ".join(word.text for word in words), Box.around([word.box for word in words] or [box])
    fills = extent.left <= box.left + _MARGIN and extent.right >= box.right and any(map(str.isalpha, text))
    doubtful = fills or not box.grown(_MARGIN + 2).covers(extent)
    typed = grid.formula(screen) if grid.is_at(screen, address[0]) else ""
    if typed and not typed.startswith("=") and (doubtful or skeleton(typed) == skeleton(text)):
        # The frame of the active cell touches its text, so the formula bar reads better.
        return _Found(Element("cell", box, typed.removeprefix("'")), grid.name_box._replace(right=screen.box.right))
    if doubtful:
        raise Surprise(f"the text at {address[0]} is cut off or runs into another cell; click it, and read it again")
    return _Found(Element("cell", box, text, tuple(words)), box)


def _captioned(screen: Screen, label: str) -> _Found | None:
    """The value that a caption stands for."""
    named = None
    for for_typing in (False, True):
        with suppress(Surprise):
            named = find_label(screen, label, for_typing)
            if named.role in CHOICE_ROLES + VALUE_ROLES:
                captions = [e.box for e in screen.elements if plain(e.text).casefold() == plain(label).casefold()]
                nearest = sorted(captions, key=named.box.distance)[:1]
                return _Found(named, Box.around([named.box, *nearest]))
    if not named:
        return _after_colon(screen, label)
    if not named.is_words or not any(map(str.isalpha, label)):
        return None
    if value := _beside(screen, named):
        return _Found(value, Box.around([named.box, value.box]))
    if named.text.endswith((":", "：")):
        raise Surprise(f'no value stands beside "{named.text}"')
    return None


def _beside(screen: Screen, caption: Element) -> Element | None:
    box, texts = caption.box, [e for e in screen.elements if e.text and e is not caption]
    row = [e for e in texts if _side_by_side(box, e.box) and e.box.left > box.centre[0]]
    below = [e for e in texts if e.box.top > box.centre[1] and abs(e.box.left - box.left) <= box.height]
    below = [e for e in below if box.distance(e.box) <= box.height]
    if caption.text.endswith((":", "：")):  # with anything beside it, that is the form's next caption
        below = [e for e in below if not any(o is not e and _side_by_side(e.box, o.box) for o in screen.elements)]
    value = min(row or below, key=lambda element: box.distance(element.box), default=None)
    is_value = value and value.role != "button" and not re.search(r"[:：]$|^\D+[:：] ", value.text)
    return value if is_value else None


def _side_by_side(one: Box, other: Box) -> bool:
    return one.shares_row(other) and one.distance(other) <= _ROW_REACH * one.height


def _after_colon(screen: Screen, label: str) -> _Found | None:
    """A caption and its value that were read as one line: "Total: 42.50"."""
    caption = r"\s*".join(map(re.escape, plain(label).split()))
    pattern = re.compile(rf"{caption}(?:\s*[:：=]\s*|\s+(?=[-+$€£¥]?\d))(\S.*)", re.IGNORECASE)
    found = [
        _Found(replace(element, text=match[1], value="", words=()), element.box)
        for element in screen.elements
        if (match := pattern.fullmatch(element.text))
    ]
    if len(found) > 1:
        choices = ", ".join(f'"{one.element.text}" at {list(one.shown.centre)}' for one in found[:8])
        raise Surprise(f'"{label}" is ambiguous: {choices}. Use a mark or a point')
    return found[0] if found else None
