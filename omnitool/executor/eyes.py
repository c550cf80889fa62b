"""Parsed views of the live screen."""

from dataclasses import dataclass, replace
from time import monotonic

from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.guest import About
from omnitool.desktop.view import Frame, View
from omnitool.executor.extras import Extras
from omnitool.executor.tree import improved
from omnitool.parser import Parser
from omnitool.screen import Screen

_LOOKS = 3
_LONG_QUIET_S = 0.3  # a window comes in stages, and the gaps between them are shorter than this


@dataclass(frozen=True)
class Sight:
    screen: Screen
    taken: float
    parse_seconds: float = 0
    helper: About | None = None
    """What the guest helper offers, if one answered."""

    @property
    def frame(self) -> Frame:
        return Frame(self.screen.pixels, self.taken)


class Eyes:
    def __init__(self, view: View, parser: Parser, extras: Extras) -> None:
        self.view = view
        self.last: Sight | None = None
        self._parser, self._extras = parser, extras
        self._parsed: Screen | None = None

    async def look(self) -> Sight:
        """The screen, parsed. If a window comes or goes during the parse, it looks again."""
        seconds = 0.0
        for _ in range(_LOOKS):
            await self.view.still()
            frame = self.view.frame()
            screen, nodes = await self._extras.beside(self._parse(frame))
            changes = self.view.changes_since(frame)
            # Where the screen has moved on since the frame, so may the tree.
            screen = improved(screen, [node for node in nodes if not any(map(node.box.overlaps, changes))])
            seconds += monotonic() - frame.taken
            self.last = sight = Sight(screen, frame.taken, seconds, self._extras.about)
            if not any(map(is_window_sized, changes)):
                break
        return sight

    async def _parse(self, frame: Frame) -> Screen:
        if not self._parsed or self._parsed.pixels is not frame.pixels:
            self._parsed = await self._parser.parse(frame.pixels)
        return self._parsed

    async def look_at_rest(self) -> Sight:
        """For a model, whose time is too dear to spend on a half-drawn window. The parse overlaps the wait."""
        sight = await self.look()
        await self.view.still(_LONG_QUIET_S)
        if not self.view.changes_since(sight.frame):
            return sight
        again = await self.look()
        return replace(again, parse_seconds=sight.parse_seconds + again.parse_seconds)
