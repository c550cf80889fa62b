"""Parsed views of the live screen."""

from dataclasses import dataclass
from time import monotonic

from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import Frame, View
from omnitool.parser import Parser
from omnitool.screen import Screen

_LOOKS = 3
_LONG_QUIET_S = 0.3  # a window comes in stages, and the gaps between them are shorter than this


@dataclass(frozen=True)
class Sight:
    screen: Screen
    taken: float
    parse_seconds: float = 0

    @property
    def frame(self) -> Frame:
        return Frame(self.screen.pixels, self.taken)


class Eyes:
    def __init__(self, view: View, parser: Parser) -> None:
        self.view = view
        self.last: Sight | None = None
        self._parser = parser

    async def look(self) -> Sight:
        """The screen, parsed. If a window comes or goes during the parse, it looks again."""
        seconds = 0.0
        for _ in range(_LOOKS):
            await self.view.still()
            frame = self.view.frame()
            unchanged = self.last is not None and self.last.screen.pixels is frame.pixels
            screen = self.last.screen if self.last and unchanged else await self._parser.parse(frame.pixels)
            seconds += monotonic() - frame.taken
            self.last = sight = Sight(screen, frame.taken, seconds)
            if not any(map(is_window_sized, self.view.changes_since(frame))):
                break
        return sight

    async def look_at_rest(self) -> Sight:
        """For a model, whose time is too dear to spend on a half-drawn window. The parse overlaps the wait."""
        sight = await self.look()
        await self.view.still(_LONG_QUIET_S)
        if not self.view.changes_since(sight.frame):
            return sight
        again = await self.look()
        return Sight(again.screen, again.taken, sight.parse_seconds + again.parse_seconds)
