"""The live picture of a desktop: what changed, what merely ticks, and when it has settled."""

import asyncio
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from time import monotonic

import numpy as np

from omnitool.desktop.changes import changed_regions, is_blank, is_window_sized
from omnitool.screen import Box, Pixels
from omnitool.settings import tuned

PATIENCE_S = 4.0
"""How long a screen is watched before "nothing changed" is said."""
BUSY_LIMIT_S = 3.0
"""How long a screen that keeps changing is waited for."""
RESIZE_QUIET_S = 0.5
"""After a change of resolution, windows are laid out again in several goes."""

_TICKS_TO_LEARN = 3
_TICK_GAP_S = 0.35
_FORGET_S = 1.6
_TICKER_MARGIN = 24  # a clock's other digits
_CLOCK_MARGIN = 6
_DETAIL = 0.1
_MAX_TICKERS = 64
_MAX_SLOWNESS = 3


def slowness() -> float:
    """By how much to stretch short waits. On an overloaded machine, programs pause in the middle of drawing."""
    load = 0 if sys.platform == "win32" else os.getloadavg()[0] / (os.cpu_count() or 1)
    return min(max(load, 1), _MAX_SLOWNESS)


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Pixels
    taken: float


@dataclass
class _Ticker:
    """A place that may be changing by itself: a clock, a spinner, a video."""

    box: Box
    born: float
    last_change: float
    last_tick: float
    ticks: int = 1

    def explains(self, region: Box) -> bool:
        return self.ticks >= _TICKS_TO_LEARN and self.box.grown(_TICKER_MARGIN).covers(region)


class View:
    def __init__(self) -> None:
        self.pixels: Pixels = np.zeros((0, 0, 3), np.uint8)
        self.version = 0
        self.lag = 0.0
        """How long a change may take to be sent, on a desktop that polls its screen."""
        self.clocks: list[Box] = []
        """Places that are known to change by themselves, however seldom."""
        self.outages = 0
        """How often the connection has broken."""
        self.last_motion = 0.0
        self._resized = self._went_blank = -inf
        self._tickers: list[_Ticker] = []
        self._updated = asyncio.Event()

    def frame(self) -> Frame:
        return Frame(self.pixels, monotonic())

    def show(self, pixels: Pixels) -> None:
        """Take the desktop's newest picture."""
        now = monotonic()
        regions = changed_regions(self.pixels, pixels)
        if regions and self.version:
            self._note_transition(pixels, now)
        self.pixels, self.version = pixels, self.version + 1
        self._tickers = self._live_tickers()
        if any(not any(ticker.explains(region) for ticker in self._tickers) for region in regions):
            self.last_motion = now
        if now not in (self._resized, self._went_blank):
            for region in regions[:_MAX_TICKERS]:
                self._track(region, now)
        self._announce()

    def note_outage(self) -> None:
        self.outages += 1
        self._announce()

    def note_input(self) -> None:
        """Changes with input between them are answers to it, not ticks."""
        self._tickers = [ticker for ticker in self._tickers if ticker.ticks >= _TICKS_TO_LEARN]

    def changes_since(self, frame: Frame, within: Box | None = None) -> list[Box]:
        """What differs from the frame, apart from carets and what was ticking already."""
        tickers = [ticker for ticker in self._live_tickers() if ticker.born < frame.taken]
        regions = changed_regions(frame.pixels, self.pixels, within)
        clocks = [clock.grown(_CLOCK_MARGIN) for clock in self.clocks if frame.taken]
        regions = [region for region in regions if not any(clock.covers(region) for clock in clocks)]
        return [region for region in regions if not any(ticker.explains(region) for ticker in tickers)]

    def ticking(self) -> tuple[Box, ...]:
        return *self.clocks, *(ticker.box for ticker in self._live_tickers() if ticker.explains(ticker.box))

    async def next_update(self, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._updated.wait()

    async def still(self, quiet: float | None = None) -> None:
        """Wait until nothing has moved for `quiet` seconds, or the screen proves too busy."""
        deadline, quiet = monotonic() + BUSY_LIMIT_S, (tuned.value("quiet_s") if quiet is None else quiet) * slowness()
        while (left := min(self._at_rest(quiet), deadline) - monotonic()) > 0:
            await self.next_update(left)

    async def settle(
        self, before: Frame, patience: float = PATIENCE_S, quiet: float | None = None, ignoring: Sequence[Box] = ()
    ) -> list[Box]:
        """Wait for the screen to differ from `before` and come to rest; return where it differs.

        A button that flashes and looks as before has changed nothing, so the watch goes on.
        """
        deadline, outages = monotonic() + patience, self.outages
        while True:
            await self.still(quiet)
            changes = [box for box in self.changes_since(before) if not any(area.covers(box) for area in ignoring)]
            if changes or monotonic() >= deadline or self.outages != outages:
                return changes
            await self.next_update(deadline - monotonic())

    def _announce(self) -> None:
        self._updated.set()
        self._updated = asyncio.Event()

    def _at_rest(self, quiet: float) -> float:
        return max(self.last_motion + quiet + self.lag, self._resized + RESIZE_QUIET_S, self._went_blank + BUSY_LIMIT_S)

    def _note_transition(self, pixels: Pixels, now: float) -> None:
        """A guest that locks, restarts or changes resolution passes through blank screens, which are not its answer."""
        resized, blank = pixels.shape != self.pixels.shape, is_blank(pixels)
        self._went_blank = now if blank else -inf
        if resized:
            self._resized = now
        if resized or blank:
            self._tickers = []

    def _live_tickers(self) -> list[_Ticker]:
        return [ticker for ticker in self._tickers if monotonic() - ticker.last_change < _FORGET_S]

    def _track(self, region: Box, now: float) -> None:
        for ticker in self._tickers:
            reach = ticker.box.grown(_TICKER_MARGIN)
            # A dialog that opens over a spinner is not part of the spinner, nor is a clock the window that holds it.
            is_a_detail = is_window_sized(ticker.box) and region.area < _DETAIL * ticker.box.area
            if reach.overlaps(region) and region.area <= reach.area and not is_a_detail:
                ticker.box = Box.around([ticker.box, region])
                ticker.last_change = now
                if now - ticker.last_tick >= _TICK_GAP_S:
                    ticker.ticks, ticker.last_tick = ticker.ticks + 1, now
                return
        if len(self._tickers) < _MAX_TICKERS:
            self._tickers.append(_Ticker(region, born=now, last_change=now, last_tick=now))
