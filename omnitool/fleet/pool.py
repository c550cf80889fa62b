"""Deals jobs out to one worker a desktop."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from omnitool.errors import DesktopError, InputError, Stopped, how_to_add
from omnitool.fleet.desktops import desktop_names
from omnitool.fleet.parts import Ask, Do, Driver, Halt, Seat, Worker, WorkerLost
from omnitool.settings import Settings

MAX_LOSSES = 3
"""Of one job, or of one desktop's worker."""
Hire = Callable[[int, Settings, Ask], AbstractAsyncContextManager[Do]]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fleet:
    settings: Settings
    desktops: tuple[str, ...]
    ray: str | None = None

    @classmethod
    def of(cls, settings: Settings, desktops: str | int | None = None, ray: str | None = None) -> Self:
        """From the values of --desktops and --ray."""
        if ray is not None and not find_spec("ray"):
            raise InputError(f"--ray needs Ray, on every machine. {how_to_add('ray')}")
        return cls(settings, desktop_names(settings, desktops), ray)

    async def run(self, worker: Worker, jobs: Iterable[Any], driver: Driver) -> None:
        """Return once each job is finished or lost. If no worker is left, raise what ended the last one."""
        batch = _Batch(list(jobs), driver)
        seats = [self.settings.model_copy(update={"desktop": name}) for name in self.desktops[: len(batch.jobs)]]
        if not seats:
            return
        if self.ray is None:
            await batch.run(partial(_hire_here, worker), seats)
            return
        from omnitool.fleet.on_ray import connected, hire

        async with connected(self.ray):
            await batch.run(partial(hire, worker), seats)


@asynccontextmanager
async def _hire_here(worker: Worker, number: int, settings: Settings, ask: Ask) -> AsyncIterator[Do]:
    async def keep_in_place(folder: Path) -> Path:
        return folder

    async with worker(Seat(number, settings, ask, keep_in_place)) as do:
        yield do


class _Batch:
    def __init__(self, jobs: list[Any], driver: Driver) -> None:
        self.jobs, self._driver = jobs, driver
        self._waiting = deque(range(len(jobs)))
        self._in_hand: dict[int, int] = {}
        """Each busy worker's job."""
        self._starting: dict[int, asyncio.Task[Any] | None] = {}
        self._losses: Counter[int] = Counter()
        self._changed = asyncio.Event()
        self._halt: BaseException | None = None
        self._failure: Exception | None = None
        self._crew = 0

    async def run(self, hire: Hire, seats: list[Settings]) -> None:
        self._crew = len(seats)
        async with asyncio.TaskGroup() as crew:
            for number, settings in enumerate(seats):
                crew.create_task(self._serve(hire, number, settings))
        if self._halt:
            raise self._halt
        if self._waiting:
            raise self._failure or Stopped("The workers were stopped.")

    async def _serve(self, hire: Hire, number: int, settings: Settings) -> None:
        for _ in range(MAX_LOSSES):
            try:
                return await self._work(hire(number, settings, partial(self._answer, number)), number)
            except (Halt, InputError, Stopped) as error:
                return self._stop_for(error)
            except Exception as error:
                self._failure = error
                if self._crew > 1:
                    _log.warning("The worker on %s has ended: %s", settings.desktop, error)
                # A worker that is merely cut off may still be acting, so only a sandbox gets a new one.
                if not (isinstance(error, WorkerLost) and settings.desktop.startswith("sandbox") and self._waiting):
                    return None
            finally:
                self._starting.pop(number, None)
                self._announce()
        return None

    async def _work(self, hired: AbstractAsyncContextManager[Do], number: int) -> None:
        self._starting[number] = asyncio.current_task()
        async with hired as do:
            self._starting.pop(number, None)
            while await self._job_waits():
                index = self._in_hand[number] = self._waiting.popleft()
                try:
                    result = await do(self.jobs[index])
                except (Halt, InputError, Stopped) as error:
                    self._stop_for(error)  # now, since closing this desktop takes a while
                    return
                except Exception as error:
                    await self._lose(index, error)
                    raise
                else:
                    await self._or_halt(self._driver.finished(self.jobs[index], result))
                finally:
                    del self._in_hand[number]
                    self._announce()

    async def _job_waits(self) -> bool:
        """A free worker stays while others are busy, since their jobs may come back."""
        while not (self._halt or self._waiting) and self._in_hand:
            await self._changed.wait()
        return bool(self._waiting) and not self._halt

    async def _answer(self, number: int, message: Any) -> Any:
        index = self._in_hand.get(number)
        return await self._driver.answer(None if index is None else self.jobs[index], message)

    async def _lose(self, index: int, error: Exception) -> None:
        if await self._or_halt(self._driver.lost(self.jobs[index], str(error) or repr(error))):
            self._losses[index] += 1
            self._waiting.appendleft(index)
            if self._losses[index] >= MAX_LOSSES:
                self._stop_for(DesktopError(f"One job has ended {MAX_LOSSES} workers, so the batch stops: {error}"))

    async def _or_halt(self, recording: Awaitable[Any]) -> Any:
        """No work goes on that the driver cannot record."""
        try:
            return await recording
        except Exception as error:
            return self._stop_for(error)

    def _stop_for(self, error: BaseException) -> None:
        self._halt = self._halt or (error.error if isinstance(error, Halt) else error)

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
        if self._halt or not (self._waiting or self._in_hand):  # a full cluster may never start the rest
            while self._starting:
                if task := self._starting.popitem()[1]:
                    task.cancel()
