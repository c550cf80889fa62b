"""What a row has typed, and whether the screen still shows it."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from omnitool.errors import Surprise
from omnitool.executor.eyes import Eyes
from omnitool.parser import Parser
from omnitool.routines.anchors import anchor_of
from omnitool.routines.comparing import holds, holds_start, is_readable, nearly_holds, says
from omnitool.routines.finding import find
from omnitool.routines.moves import Move
from omnitool.screen import VALUE_ROLES, Box, Element, Screen, Word

_BLINK_S = 0.7
_ENLARGEMENTS = (2, 1.4)
_MARGIN = 24


@dataclass
class Entry:
    """A field that has been typed into."""

    move: Move
    value: str
    field: Element
    screen: Screen
    """As it was just after the typing."""
    locate: Callable[[Screen], Element] | None
    """Finds the step's target, if it has one."""
    replaceable: bool
    """Whether all that the field holds is this row's to replace."""
    retyped: bool = False

    def on(self, screen: Screen) -> Element | None:
        if screen is self.screen:
            return self.field
        # A field that is known by the hint in it has lost that name by now.
        for locate in (self.locate, lambda now: find(now, anchor_of(self.field, self.screen, {}), {}).element):
            try:
                if locate and (field := locate(screen)).role in VALUE_ROLES:
                    return field
            except Surprise:
                continue
        return None

    def shows_on(self, screen: Screen) -> bool:
        return (field := self.on(screen)) is not None and (
            holds(field, self.value) or holds_start(field, self.value) or field.text == self.field.text
        )


class Proofreader:
    """Does not trust one reading that differs: a caret or a small font can spoil it."""

    def __init__(self, eyes: Eyes, parser: Parser) -> None:
        self._eyes, self._parser = eyes, parser

    async def misfit(self, entry: Entry) -> Element | None:
        """The field, if it does not hold its value. One that is out of view is judged as it was last seen."""
        screen = (await self._eyes.current()).screen
        field = entry.on(screen)
        if holds(field or entry.field, entry.value):
            return None
        if field and holds_start(field, entry.value) and holds(entry.field, entry.value):
            return None  # it showed the end while it had the focus
        readings = [field or entry.field]
        async for found in self._opinions(readings[0].box, screen if field else entry.screen, bool(field)):
            words = tuple(word for element in found for word in element.words)
            readings.append(replace(readings[0], text=" ".join(element.text for element in found), words=words))
            if holds(readings[-1], entry.value):
                return None
        # A slip of the keys would not come twice, so after a second typing a slip in a letter is the reader's.
        forgiven = entry.retyped and any(nearly_holds(reading, entry.value) for reading in readings)
        return None if forgiven else readings[0]

    async def shows(self, value: str, places: list[Box], within_words: bool = False) -> bool:
        """For text that is in no field of its own: whether it stands in those places."""
        screen = (await self._eyes.current()).screen
        touched = [element for element in screen.elements if any(map(element.box.overlaps, places))]

        def stands_in(found: list[Element]) -> bool:
            return says(" ".join(element.value or element.text for element in found), value, within_words)

        if stands_in(touched) or (places and not is_readable(value)):
            return True
        for box in places[:3]:
            async for found in self._opinions(box, screen, live=True):
                if stands_in(found):
                    return True
        return False

    async def _opinions(self, box: Box, screen: Screen, live: bool) -> AsyncIterator[list[Element]]:
        """What is read in the box when it is enlarged, and once more when the caret has blinked."""
        for factor in _ENLARGEMENTS:
            yield await self._enlarged(box, screen, factor)
        if live:
            await self._eyes.view.next_update(_BLINK_S)
            if not np.array_equal(
                box.crop((again := (await self._eyes.current(exact=True)).screen).pixels), box.crop(screen.pixels)
            ):
                yield [element for element in again.elements if element.text and box.holds(element.box.centre)]
                yield await self._enlarged(box, again, _ENLARGEMENTS[0])

    async def _enlarged(self, box: Box, screen: Screen, factor: float) -> list[Element]:
        area = box.grown(_MARGIN).intersection(screen.box)
        pixels = cv2.resize(area.crop(screen.pixels), None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)

        def back(inner: Box) -> Box:
            return Box(*(round(edge / factor) for edge in inner)).moved(area.left, area.top)

        found = (await self._parser.parse(np.asarray(pixels, np.uint8))).elements
        inside = (element for element in found if element.text and box.holds(back(element.box).centre))
        return [replace(e, words=tuple(Word(word.text, back(word.box)) for word in e.words)) for e in inside]
