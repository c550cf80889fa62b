"""One thread for all calls to the window system, which keeps them in order and the event loop free."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from omnitool.errors import DesktopError, OmnitoolError

TIMEOUT_S = 10.0
T = TypeVar("T")


class Worker:
    """Not a ThreadPoolExecutor: Python would wait at exit for a thread that a frozen X server holds."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._frozen = False

    async def __aenter__(self) -> Self:
        threading.Thread(target=self._work, name="local desktop", daemon=True).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._jobs.put(None)

    async def call(self, job: Callable[[], T]) -> T:
        """If cancelled before its turn, the job is dropped."""
        return await self._wait(job, Future())

    async def finish(self, job: Callable[[], None]) -> None:
        """For letting go: the job runs even if this is cancelled, and its failure hides no earlier one."""
        future: Future[None] = Future()
        future.set_running_or_notify_cancel()
        if self._frozen:
            self._jobs.put((job, future))
            return
        with suppress(OmnitoolError):
            await self._wait(job, future)

    async def _wait(self, job: Callable[[], T], future: Future[T]) -> T:
        self._jobs.put((job, future))
        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await asyncio.wrap_future(future)
        except TimeoutError:
            self._frozen = True
            raise DesktopError(
                f"Lost the desktop: the window system has not answered for {TIMEOUT_S:g} s. Check that it is running."
            ) from None

    def _work(self) -> None:
        while item := self._jobs.get():
            job, future = item
            if future.running() or future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except OmnitoolError as error:
                    future.set_exception(error)
                except Exception as error:  # each library has errors of its own for a screen that is gone
                    failure = DesktopError(f"Lost the desktop ({error!r}). Check that it is running and unlocked.")
                    failure.__cause__ = error
                    future.set_exception(failure)
            self._frozen = False
