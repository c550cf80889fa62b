"""Plays a new routine from a clean start, where there is one to be had."""

import asyncio
from contextlib import AsyncExitStack

from omnitool import wiring
from omnitool.errors import DesktopError, InputError
from omnitool.executor.person import Control
from omnitool.routines.batch import Order, play
from omnitool.routines.player import Manner
from omnitool.routines.routine import Routine
from omnitool.settings import Settings

_RESET_S = 900


def can_prove(settings: Settings, reset: str | None) -> bool:
    """A sandbox with the internet is no safe place to do something twice."""
    return bool(reset) or (settings.desktop.partition(":")[0] == "sandbox" and not settings.sandbox_internet)


async def prove(routine: Routine, settings: Settings, reset: str | None = None, control: Control | None = None) -> str:
    """Play its example with no model: after the user's own `reset` command, or else in a new, empty sandbox.

    Returns what went wrong, which is nothing if it is verified.
    """
    if not can_prove(settings, reset):
        raise InputError(f"The desktop {settings.desktop} cannot be reset. Give a command that does so with --reset.")
    async with AsyncExitStack() as stack:
        if reset:
            await _run(reset)
        else:
            original = wiring.sandbox(settings).places
            settings = await stack.enter_async_context(wiring.throwaway_sandbox(settings))
            wiring.sandbox(settings).places.copy_kit(original)
        batch = await play(routine, settings, Order(manner=Manner(repairs=0)), control=control)
    return batch.why or next((result.detail for result in batch.results.values() if result.status != "done"), "")


async def _run(command: str) -> None:
    process = await asyncio.create_subprocess_shell(command, stdin=asyncio.subprocess.DEVNULL)
    try:
        if code := await asyncio.wait_for(process.wait(), _RESET_S):
            raise DesktopError(f"The --reset command ended with exit code {code}.")
    except TimeoutError:
        raise DesktopError(f"The --reset command did not end within {_RESET_S} s.") from None
    finally:
        if process.returncode is None:
            process.kill()
