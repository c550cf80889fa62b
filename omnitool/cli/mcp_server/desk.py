"""The desktop as one client has it: open from the first call to the last, and acted on by one call at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import anyio

from omnitool import wiring
from omnitool.errors import DesktopError, Stopped, Surprise
from omnitool.executor.executor import Executor
from omnitool.executor.eyes import Sight
from omnitool.executor.person import Control
from omnitool.images import read_image
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings

T = TypeVar("T")


class Desk:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.oversight = wiring.make_oversight(settings)
        self.seen: Sight | None = None
        """What the client's marks refer to."""
        self.is_current = False
        """Whether the client has been shown the screen since it last had anything done."""
        self._turn = asyncio.Lock()
        self._keeper: asyncio.Task[None] | None = None
        # One executor for all calls, so that Enter is judged with what an earlier call typed.
        self._executor: asyncio.Future[Executor] | None = None

    async def call(self, work: Callable[[Executor], Awaitable[T]]) -> T:
        # The server cancels every await of a cancelled call. A task of its own can still release keys and save a run.
        async with self._turn:
            task = asyncio.create_task(self._call(work))
            try:
                return await asyncio.shield(task)
            finally:
                await _end(task)

    async def close(self) -> None:
        async with self._turn:
            await self._disconnect()

    async def _disconnect(self) -> None:
        if keeper := self._keeper:
            self._keeper = self._executor = self.seen = None
            await _end(keeper)

    def control(self, own: Executor) -> Control:
        """For a run: it has no person, and what it learns of how a secret looks masks later screenshots too."""

        async def share_masks(record: RunWriter, executor: Executor) -> None:
            executor.eyes.masker = own.eyes.masker

        control = Control()
        control.chores.append(share_masks)
        return control

    async def _call(self, work: Callable[[Executor], Awaitable[T]]) -> T:
        if not self._executor:
            self._executor = asyncio.get_running_loop().create_future()
            self._keeper = asyncio.create_task(self._keep_open(self._executor))
        try:
            executor = await asyncio.shield(self._executor)
        except Exception:
            await self._disconnect()
            raise
        try:
            await executor.desktop.ready()
        except DesktopError:
            await self._disconnect()  # the next call starts afresh
            raise
        try:
            return await work(executor)
        except Stopped as stop:  # by the person at the desktop; the client is still waiting for an answer
            raise Surprise(str(stop)) from None

    async def _keep_open(self, opened: asyncio.Future[Executor]) -> None:
        try:
            async with wiring.open_desktop(self.settings) as desktop:
                opened.set_result(wiring.make_executor(self.settings, desktop, oversight=self.oversight))
                await asyncio.Event().wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):
                opened.set_exception(error)


def learn_masks(executor: Executor, folder: Path | None) -> None:
    """From the latest picture of a run that had a masker of its own."""
    eyes = executor.eyes
    if eyes.masker.needed and folder and (pictures := list(folder.glob("after_*.png"))):
        latest = max(pictures, key=lambda path: path.stat().st_mtime_ns)
        eyes.masker.recall(read_image(latest), eyes.view.pixels)


async def _end(task: asyncio.Task[T]) -> None:
    task.cancel()
    with anyio.CancelScope(shield=True):
        await asyncio.wait([task])
