"""Parsed views of the live screen, with secrets masked."""

import asyncio
import re
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from time import monotonic

from xxhash import xxh3_64_hexdigest

from omnitool.desktop.changes import changed_regions, is_window_sized
from omnitool.desktop.guest import About
from omnitool.desktop.view import Frame, View
from omnitool.executor.extras import Extras
from omnitool.executor.masking import Masker
from omnitool.executor.tree import improved
from omnitool.parser import Parser
from omnitool.screen import Box, Element, Pixels, Screen
from omnitool.settings import tuned

_LOOKS = 3
_BRIEF_QUIET_S = 0.01
_QUICK_PARSE_S = 0.25
_REMEMBERED = 6
_TIME = re.compile(r"(\w+\.?,? ){0,3}\d{1,2}:\d\d(:\d\d)?( ?[AaPp][Mm])?( [\d./-]+)?")
_PANEL = 0.07  # of the screen's height


@dataclass(frozen=True)
class Sight:
    screen: Screen
    frame: Frame
    """The pixels as they are, for telling what has changed. They may show a secret."""
    parse_seconds: float = 0
    helper: About | None = None
    """What the guest helper offers, if one answered."""
    title: str = ""
    """Of the window in front, if the helper told it."""
    ticking: tuple[Box, ...] = ()
    """Clocks, and whatever else changes by itself."""

    @cached_property
    def wording(self) -> str:
        """The same for screens that read the same."""
        steady = (e for e in self.screen.elements if not any(map(e.box.overlaps, self.ticking)))
        return xxh3_64_hexdigest(repr(sorted(element.text for element in steady if element.text)).encode())

    @cached_property
    def fingerprint(self) -> str:
        """The same for screens that look the same."""
        pixels = self.screen.pixels[::2, ::2].copy()
        for left, top, right, bottom in self.ticking:
            # On a coarse grid, since a clock's box changes with its digits.
            Box(left // 64 * 32 - 32, top // 64 * 32, right // 64 * 32 + 64, bottom // 64 * 32 + 32).crop(pixels)[:] = 0
        return xxh3_64_hexdigest(pixels.tobytes())


class Eyes:
    def __init__(self, view: View, parser: Parser, extras: Extras, masker: Masker) -> None:
        self.view, self.masker = view, masker
        self.last: Sight | None = None
        self._parser, self._extras = parser, extras
        self._parsing: tuple[Pixels, asyncio.Task[Screen]] | None = None
        self._quickest = inf
        self._recent: deque[tuple[Pixels, str]] = deque(maxlen=_REMEMBERED)

    @property
    def screen_box(self) -> Box:
        return Box.of(self.view.pixels)

    def recognise(self, sight: Sight) -> str:
        """Its fingerprint, or that of a recent screen from which it differs only in carets and clocks."""
        now, ticking = sight.screen.pixels, sight.ticking
        for pixels, fingerprint in self._recent:
            if all(
                any(map(box.overlaps, ticking)) and not is_window_sized(box) for box in changed_regions(pixels, now)
            ):
                return fingerprint
        self._recent.appendleft((now, sight.fingerprint))
        return sight.fingerprint

    async def current(self, exact: bool = False) -> Sight:
        """The last look, if the screen is still the same: but for carets and clocks, or with `exact` in every pixel."""
        last = self.last
        if last and (last.frame.pixels is self.view.pixels or not (exact or self.view.changes_since(last.frame))):
            return last
        return await self.look()

    async def look(self) -> Sight:
        """The screen, parsed. If a window comes or goes during the parse, it looks again."""
        seconds = 0.0
        for _ in range(_LOOKS):
            await self.view.still()
            frame = self.view.frame()
            screen, told = await self._extras.beside(self._start_parsing(frame.pixels))
            changes = self.view.changes_since(frame)
            # Where the screen has moved on since the frame, so may the tree.
            screen = improved(screen, [node for node in told.nodes if not any(map(node.box.overlaps, changes))])
            if self.masker.needed:
                screen = await asyncio.to_thread(self.masker.mask, screen)
            self.view.clocks = [element.box for element in screen.elements if _is_clock(element, screen.box)]
            seconds += monotonic() - frame.taken
            self.last = sight = Sight(screen, frame, seconds, self._extras.about, told.title, self.view.ticking())
            if not any(map(is_window_sized, changes)):
                break
        return sight

    @asynccontextmanager
    async def reading_ahead(self, before: Frame) -> AsyncIterator[None]:
        """Meanwhile, a small change is parsed while the screen proves to be at rest, which it mostly is already."""

        async def read_ahead() -> None:
            changed = await self.view.settle(before, quiet=_BRIEF_QUIET_S)
            if changed and not any(map(is_window_sized, changed)):
                self._start_parsing(self.view.pixels)

        # A slow parser would make the real parse wait for a wasted one.
        task = asyncio.create_task(read_ahead()) if self._quickest < _QUICK_PARSE_S else None
        try:
            yield
        finally:
            if task:
                task.cancel()

    def _start_parsing(self, pixels: Pixels) -> asyncio.Task[Screen]:
        began = monotonic()

        def ended(task: asyncio.Task[Screen]) -> None:
            if task.cancelled() or task.exception():
                self._parsing = None
            else:
                self._quickest = min(self._quickest, monotonic() - began)

        if not self._parsing or self._parsing[0] is not pixels:
            self._parsing = pixels, asyncio.create_task(self._parser.parse(pixels))
            self._parsing[1].add_done_callback(ended)
        return self._parsing[1]

    async def look_at_rest(self) -> Sight:
        """For a model, whose time is too dear to spend on a half-drawn window. The parse overlaps the wait."""
        earlier, sight = self.last, await self.look()
        if earlier and earlier.frame.pixels is sight.frame.pixels:  # parsed already, to read the last action's effect
            sight = replace(sight, parse_seconds=max(earlier.parse_seconds, sight.parse_seconds))
        await self.view.still(tuned.value("drawn_s"))  # a window comes in stages, with shorter gaps than this
        if not self.view.changes_since(sight.frame):
            return sight
        again = await self.look()
        return replace(again, parse_seconds=sight.parse_seconds + again.parse_seconds)


def _is_clock(element: Element, screen: Box) -> bool:
    """A panel's clock, which ticks too seldom to be learned. A time elsewhere may be an action's result."""
    in_panel = not _PANEL < element.box.centre[1] / screen.height < 1 - _PANEL
    return in_panel and element.role != "field" and bool(_TIME.fullmatch(element.text))
