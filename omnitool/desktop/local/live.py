"""A View of a screen that announces no changes, and so is photographed again and again."""

import asyncio
from contextlib import suppress
from time import monotonic

from omnitool.desktop.local.geometry import Layout
from omnitool.desktop.local.station import Station
from omnitool.desktop.local.worker import Worker
from omnitool.desktop.view import BUSY_LIMIT_S, View
from omnitool.errors import DesktopError

BLIND_LIMIT_S = 10.0
"""How long a screen may be unreadable, as it is while the resolution changes."""
_BUSY_GAP_S = 0.02
_IDLE_GAP_S = 0.2
_BUSY_FOR_S = 1.0


class PolledView(View):
    layout: Layout
    """The monitors as `pixels` shows them."""

    def __init__(self, station: Station, worker: Worker) -> None:
        super().__init__()
        self._station, self._worker = station, worker
        self._stirred = monotonic()
        self._wake = asyncio.Event()

    async def refresh(self) -> None:
        """Take a picture now."""
        deadline = monotonic() + BLIND_LIMIT_S
        while True:
            try:
                # Shielded, since the camera reports each change only once.
                return await asyncio.shield(self._start_picture())
            except DesktopError as error:
                if error.__cause__ or monotonic() > deadline:
                    raise
                await asyncio.sleep(_IDLE_GAP_S)

    async def follow(self) -> None:
        while True:
            began = monotonic()
            with suppress(DesktopError):  # whoever needs the picture gets the error from `refresh`
                await asyncio.shield(self._start_picture())
            await asyncio.sleep(max(_BUSY_GAP_S, monotonic() - began))  # half of one core at most
            if monotonic() - self._stirred > _BUSY_FOR_S:
                self._wake.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_IDLE_GAP_S):
                        await self._wake.wait()

    def note_input(self) -> None:
        super().note_input()
        self._stirred = monotonic()
        self._wake.set()

    async def still(self, quiet: float | None = None) -> None:
        """A large screen takes longer to photograph than `quiet`, so no news is not yet proof of rest."""
        self._station.armed = True
        deadline = monotonic() + BUSY_LIMIT_S
        while True:
            await super().still(quiet)
            motion = self.last_motion
            await self.refresh()
            if motion == self.last_motion or monotonic() > deadline:
                return

    def _start_picture(self) -> asyncio.Task[None]:
        task = asyncio.create_task(self._take_picture())
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # its caller may be gone
        return task

    async def _take_picture(self) -> None:
        self.layout, pixels = await self._worker.call(self._station.look)
        if pixels is not None:
            motion = self.last_motion
            self.show(pixels)
            if motion != self.last_motion:
                self._stirred = monotonic()
