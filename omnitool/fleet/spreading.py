"""The simple case: jobs that bring their own desktop, and are safe to repeat."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from omnitool.fleet.parts import Do, Seat
from omnitool.fleet.pool import Fleet
from omnitool.settings import Settings

Work = Callable[[Any, Settings], Awaitable[Any]]
Spread = Callable[[Work, Sequence[Any], Settings], AsyncGenerator[Any]]


def spread(desktops: int = 1, ray: str | None = None) -> Spread:
    """A function that calls `work(item, settings)` for each item, so many at once, and yields results as they come."""
    return partial(_spread, desktops, ray)


async def _spread(
    desktops: int, ray: str | None, work: Work, items: Sequence[Any], settings: Settings
) -> AsyncGenerator[Any]:
    fleet = Fleet.of(settings.model_copy(update={"desktop": "sandbox"}), desktops, ray)
    collector = _Collector()
    running = asyncio.create_task(
        fleet.run(partial(_worker, work, settings.desktop, ray is not None), items, collector)
    )
    running.add_done_callback(lambda _: collector.results.put_nowait(collector))
    try:
        while (result := await collector.results.get()) is not collector:
            yield result
        await running
    finally:
        running.cancel()
        await asyncio.wait([running])


class _Collector:
    def __init__(self) -> None:
        self.results: asyncio.Queue[Any] = asyncio.Queue()

    async def finished(self, job: Any, result: Any) -> None:
        self.results.put_nowait(result)

    async def answer(self, job: Any, message: Any) -> None:
        pass

    async def lost(self, job: Any, why: str) -> bool:
        return True


@asynccontextmanager
async def _worker(work: Work, desktop: str, remote: bool, seat: Seat) -> AsyncIterator[Do]:
    settings = seat.settings.model_copy(update={"desktop": desktop})

    async def do(item: Any) -> Any:
        result = await work(item, settings)
        if not remote:
            return result
        summaries = sorted(settings.run_folder.rglob("run.json"))
        return _repointed(result, {str(path.parent): await seat.hand_in(path.parent) for path in summaries})

    yield do


def _repointed(result: Any, moved: dict[str, Path]) -> Any:
    if not isinstance(result, BaseModel):
        return result
    paths = {name: value for name, value in result if isinstance(value, str | Path) and str(value) in moved}
    return result.model_copy(update={name: type(value)(moved[str(value)]) for name, value in paths.items()})
