"""Rollouts on copies of the user's desktop, which is itself left alone until one of them has won."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from omnitool import api, fleet, wiring
from omnitool.desktop.sandbox import homes
from omnitool.errors import InputError
from omnitool.executor.person import Control
from omnitool.gym.outside import Gate
from omnitool.settings import Settings, tuned


@dataclass(frozen=True)
class Rollout:
    number: int
    task: str
    tuning: dict[str, float]
    home: Path | bytes
    """A spare sandbox's, which is left holding what the rollout made of it; or an archive, for another machine."""


class Rolled(BaseModel, frozen=True):
    number: int
    run: Path
    home: bytes = b""


class Copies(Protocol):
    def roll(self, task: str, count: int) -> AsyncGenerator[Rolled]: ...

    async def adopt(self, winner: Rolled) -> str:
        """Give the user's desktop the winner's state, and say where the one before it is kept."""


async def run_rollout(rollout: Rollout, settings: Settings, gate: Gate | None = None) -> Rolled:
    start = rollout.home
    async with wiring.throwaway_sandbox(settings, start) as own:
        with tuned.using(rollout.tuning):
            run = await api.run_async(rollout.task, own, control=Control(gate or Gate(None)))
        home = wiring.sandbox(own).places.home
        if isinstance(start, bytes):
            return Rolled(number=rollout.number, run=run.folder, home=await asyncio.to_thread(homes.pack, home))
        await wiring.sandbox(settings.model_copy(update={"desktop": f"sandbox:{start.parent.name}"})).reset(home)
    return Rolled(number=rollout.number, run=run.folder)


class _Sandboxes:
    def __init__(self, settings: Settings, gate: Gate, desktops: int, ray: str | None, stack: AsyncExitStack) -> None:
        self._settings, self._box, self._stack = settings, wiring.sandbox(settings), stack
        self._work = run_rollout if ray else partial(run_rollout, gate=gate)
        self._spread, self._remote = fleet.spread(desktops, ray), ray is not None
        self._starts: list[Path | bytes] = []

    async def roll(self, task: str, count: int) -> AsyncGenerator[Rolled]:
        home = self._box.places.home
        homes.recover(home)
        if self._remote:
            self._starts = [await asyncio.to_thread(homes.pack, home)] * count
        while len(self._starts) < count:  # all at once, so that they are alike
            copy = await self._stack.enter_async_context(wiring.throwaway_sandbox(self._settings, home))
            self._starts.append(wiring.sandbox(copy).places.home)
        rollouts = [Rollout(number, task, tuned.current(), start) for number, start in enumerate(self._starts)]
        async with aclosing(self._spread(self._work, rollouts, self._settings)) as coming:
            async for rolled in coming:
                yield rolled

    async def adopt(self, winner: Rolled) -> str:
        places = self._box.places
        await asyncio.to_thread(homes.replace, kept := places.root / "before-best-of", places.home)
        await self._box.reset(winner.home or self._starts[winner.number])
        return f"The sandbox's home is now the winner's: {places.home}\nThe one before it is kept in {kept}"


class _Machines:
    """One at a time, since each takes the memory of a whole VM."""

    def __init__(self, settings: Settings, gate: Gate, clones: wiring.Clones) -> None:
        self._settings, self._gate, self._clones = settings, gate, clones

    async def roll(self, task: str, count: int) -> AsyncGenerator[Rolled]:
        for number in range(count):
            desktop = await asyncio.to_thread(self._clones.start_offline, number)
            own = self._settings.model_copy(update={"desktop": desktop})
            run = await api.run_async(task, own, control=Control(self._gate))
            await asyncio.to_thread(self._clones.stop, number)
            yield Rolled(number=number, run=run.folder)

    async def adopt(self, winner: Rolled) -> str:
        return await asyncio.to_thread(self._clones.adopt, winner.number)


@asynccontextmanager
async def copies_of(
    settings: Settings, gate: Gate, desktops: int, ray: str | None, say: Callable[[str], None]
) -> AsyncIterator[Copies]:
    """A copy has the files and not the open windows, so a desktop that is running is refused."""
    if settings.desktop.startswith("sandbox"):
        if wiring.sandbox(settings).running:
            named = f" --desktop {settings.desktop}" * (settings.desktop != "sandbox")
            raise InputError(
                "--best-of would lose what is open in the running sandbox. "
                f"Save your work there, then run `omnitool sandbox stop{named}`."
            )
        async with AsyncExitStack() as stack:
            yield _Sandboxes(settings, gate, desktops, ray, stack)
        return
    if ray or desktops > 1:
        raise InputError("On omnibox, --best-of runs one rollout at a time, on this machine.")
    clones = await asyncio.to_thread(wiring.Clones, settings, say)
    try:
        yield _Machines(settings, gate, clones)
    finally:
        await asyncio.to_thread(clones.erase)
