"""A Desktop on this machine's own screen."""

import asyncio
import sys
import unicodedata
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import Self, TypeVar

from omnitool.actions import Button, Direction
from omnitool.desktop.guest import Guest
from omnitool.desktop.local.corner import Cornered
from omnitool.desktop.local.geometry import Layout
from omnitool.desktop.local.hands import Release
from omnitool.desktop.local.live import PolledView
from omnitool.desktop.local.station import Station
from omnitool.desktop.local.worker import Worker
from omnitool.desktop.view import View
from omnitool.errors import DesktopError, Surprise
from omnitool.keys import Chord
from omnitool.screen import Point

STALL_LIMIT_S = 5.0
_WATCH_GAP_S = 0.02
_BURST_GAP_S = 0.01
T = TypeVar("T")


class LocalDesktop:
    def __init__(self, station: Station, worker: Worker) -> None:
        self._station, self._worker, self._hands = station, worker, station.hands
        self._view = PolledView(station, worker)
        self._aim: tuple[Layout, Point] | None = None
        self._cancelled = False
        self.view: View = self._view
        self.guest: Guest | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        owner = asyncio.current_task()
        assert owner
        await self._view.refresh()
        chores = [asyncio.create_task(self._view.follow()), asyncio.create_task(self._watch(owner))]
        try:
            yield self
        except asyncio.CancelledError:
            if self._cancelled and owner.uncancel() == 0:
                raise Cornered from None
            raise
        finally:
            for chore in chores:
                chore.cancel()

    @property
    def layout(self) -> Layout:
        return self._view.layout

    @property
    def pointer(self) -> Point | None:
        return self._aim[1] if self._aim and self._aim[0] == self.layout else None

    @property
    def over_text(self) -> bool:
        return self._station.over_text

    async def ready(self) -> None:
        await self._view.refresh()

    async def sync(self) -> None:
        await self._view.refresh()

    async def move(self, point: Point) -> None:
        layout = self.layout
        await self._send(partial(self._station.move, point, layout))
        self._aim = layout, point

    async def click(self, button: Button, count: int) -> None:
        await self._send(self._aimed(partial(self._hands.click, button, count)))

    async def wheel(self, direction: Direction, notches: int) -> None:
        await self._send(self._aimed(partial(self._hands.wheel, direction, notches)))

    def button_down(self, button: Button) -> AbstractAsyncContextManager[None]:
        return self._holding([self._aimed(partial(self._hands.hold_button, button))])

    def keys_down(self, keys: Chord) -> AbstractAsyncContextManager[None]:
        return self._holding([partial(self._hands.hold_key, key) for key in keys])

    async def press(self, chord: Chord) -> None:
        if sys.platform == "darwin" and chord == ("ctrl", "a"):
            chord = ("win", "a")  # overwriting a field relies on this to select all
        held = ExitStack()

        def tap() -> None:  # in one job, or a picture taken in between could hold the key until it repeats
            with held:
                for key in chord:
                    held.callback(self._hands.hold_key(key))

        await self._send(tap)

    async def check_typable(self, text: str) -> None:
        for char in text:
            if char not in "\n\t" and unicodedata.category(char) in ("Cc", "Cs"):
                raise Surprise(f"{char!r} is not a character that can be typed, so nothing was; use the key action")
        await self._worker.call(partial(self._hands.check_typable, text))

    async def type(self, text: str) -> None:
        await self.check_typable(text)
        done, progress = 0, monotonic()
        while done < len(text):
            if count := await self._send(partial(self._hands.type_some, text[done:])):
                done, progress = done + count, monotonic()
            elif monotonic() - progress > STALL_LIMIT_S:
                raise Surprise(
                    f"only {done} of {len(text)} characters were typed: "
                    "a key such as Ctrl is being held down, or the program has stopped taking keys"
                )
            await asyncio.sleep(_BURST_GAP_S)

    def _aimed(self, send: Callable[[], T]) -> Callable[[], T]:
        def aim_and_send() -> T:
            self._station.aim()
            return send()

        return aim_and_send

    @asynccontextmanager
    async def _holding(self, presses: list[Callable[[], Release]]) -> AsyncIterator[None]:
        held = ExitStack()
        try:
            await self._send(partial(self._station.hold, held, presses))
            yield
        finally:
            await self._worker.finish(partial(self._station.release, held))

    async def _send(self, send: Callable[[], T]) -> T | None:
        self._station.armed = True
        self.view.note_input()
        result = await self._worker.call(partial(self._station.guarded, send))
        if self._station.thrown:
            raise Cornered
        return result

    async def _watch(self, owner: asyncio.Task[object]) -> None:
        while not self._station.thrown:
            with suppress(DesktopError):  # the next action reports it
                await self._worker.call(self._station.watch)
            await asyncio.sleep(_WATCH_GAP_S)
        self._cancelled = True
        owner.cancel()
