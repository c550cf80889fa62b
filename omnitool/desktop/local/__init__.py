"""The screen, pointer and keyboard of the machine that omnitool runs on."""

import os
import re
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.util import find_spec

from omnitool.desktop.local.desktop import LocalDesktop
from omnitool.desktop.local.hands import NO_WAYLAND, Hands
from omnitool.desktop.local.station import Station
from omnitool.desktop.local.worker import Worker
from omnitool.errors import DesktopError, InputError, how_to_add

__all__ = ["LocalDesktop", "open_local", "x_variable"]


@asynccontextmanager
async def open_local(display: str | None) -> AsyncIterator[LocalDesktop]:
    """Throwing the pointer into a corner cancels the block, which then raises Stopped."""
    display = _x_display(display)
    make_hands = _hands_for(display)
    async with Worker() as worker:
        station = Station(display)
        try:
            await worker.call(partial(station.open, make_hands))
            async with LocalDesktop(station, worker).running() as desktop:
                yield desktop
        finally:
            await worker.finish(station.close)


def x_variable(display: str) -> dict[str, str]:
    """For a program that is to run on the display of `local:DISPLAY`. Empty if none is named."""
    return {"DISPLAY": display if ":" in display else f":{display}"} if display else {}


def _x_display(display: str | None) -> str | None:
    if sys.platform in ("win32", "darwin"):
        if display:
            raise InputError("A display can be named only on X11. Use --desktop local, which covers every monitor.")
        return None
    if display:
        if not re.fullmatch(r"([\w.-]*:)?\d{1,4}(\.\d+)?", display, re.ASCII):
            raise InputError(f"{display!r} is not an X display. Write it as in --desktop local:1")
        return x_variable(display)["DISPLAY"]
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise DesktopError(NO_WAYLAND)
    if not os.environ.get("DISPLAY"):
        raise DesktopError("There is no screen here: DISPLAY is not set. Name one, as in --desktop local:0")
    return os.environ["DISPLAY"]


def _hands_for(display: str | None) -> Callable[[], Hands]:
    for library in ("mss", "Xlib" if display else "pynput"):
        if not find_spec(library):
            raise DesktopError(
                f"--desktop local needs the `local` extra, and {library} is missing. {how_to_add('local')}"
            )
    if sys.platform == "win32":
        from omnitool.desktop.local.windows import WindowsHands

        return WindowsHands
    elif sys.platform == "darwin":  # noqa: RET505 - the type checker skips other systems' branches only in this form
        from omnitool.desktop.local.macos import MacHands

        hands = MacHands()  # here, since macOS tells its keyboard layout only to the main thread
        return lambda: hands
    else:
        from omnitool.desktop.local.x11 import X11Hands

        return partial(X11Hands, display)
