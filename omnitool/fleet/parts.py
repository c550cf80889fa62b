"""The two halves of a batch: workers, which act on desktops and may be lost, and the driver, which keeps the record."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from omnitool.errors import DesktopError
from omnitool.settings import Settings

Ask = Callable[[Any], Awaitable[Any]]
Do = Callable[[Any], Awaitable[Any]]


@dataclass(frozen=True)
class Seat:
    """A worker's place in the fleet."""

    number: int
    settings: Settings
    """They name this worker's own desktop."""
    ask: Ask
    """Sends a message about the job in hand to `Driver.answer`, and waits for the answer."""
    hand_in: Callable[[Path], Awaitable[Path]]
    """Gives a finished run folder to the driver, and returns its path there."""


Worker = Callable[[Seat], AbstractAsyncContextManager[Do]]
"""Sets up a desktop, and gives the function that does one job on it. It, its jobs and its results must pickle."""


class Driver(Protocol):
    """Runs in the user's process, so that what it has written outlives any worker."""

    async def finished(self, job: Any, result: Any) -> None: ...

    async def answer(self, job: Any, message: Any) -> Any:
        """The worker waits meanwhile, so that "about to commit" can be on disk before the commit."""

    async def lost(self, job: Any, why: str) -> bool:
        """The job's worker has died or failed, and will not be heard again. True gives the job to another."""


class Halt(Exception):
    """Ends the batch with this error, once the jobs in hand are finished."""

    def __init__(self, error: BaseException) -> None:
        super().__init__(error)
        self.error = error


class WorkerLost(DesktopError):
    """A worker's process or machine is gone."""
