"""A scratch window, on which input can be tried without touching the user's programs.

The window is a program of its own, sent as source text so that a guest can run it too. It speaks through the colour of
one small target: magenta at first, green under the pointer, and cyan once clicked, for as long as it has the keyboard.
A second click closes it, and it then prints the text that it got, as JSON.
"""

import asyncio
import json
from collections.abc import Awaitable
from importlib.resources import files
from time import monotonic

import cv2
import numpy as np

from omnitool.desktop.base import Desktop
from omnitool.errors import DesktopError, Surprise
from omnitool.screen import Box, Pixels, Point

LIFETIME_S = 40
"""The window closes by itself after this, as its programs also state."""
APPEAR_S = 10.0
ANSWER_S = 3.0
_WAITING, _HOVERED, _FOCUSED = (255, 0, 255), (0, 255, 0), (0, 255, 255)
_TOLERANCE = 125  # macOS shows colours through the monitor's profile


class NoWindow(DesktopError):
    """The scratch window could not be started, which says nothing about input."""


def program(windows: bool) -> str:
    """Windows gets a program of its own, since the guest's Python comes without Tk."""
    return files(__name__).joinpath("win32_window.py" if windows else "tk_window.py").read_text("utf-8")


class Scratch:
    def __init__(self, desktop: Desktop, running: Awaitable[str]) -> None:
        """`running` starts the program, and gives its output once it has ended."""
        self._desktop = desktop
        self._before = desktop.view.pixels
        self._output = asyncio.ensure_future(running)
        self._target: Point = (0, 0)

    async def click(self) -> Point:
        """The button is pressed only once the window has shown that the pointer is on the target."""
        self._target = await self._find_target()
        await self._desktop.move(self._target)
        if not await self._turns(_HOVERED):
            raise Surprise(f"the pointer was sent to {list(self._target)} and did not arrive, so nothing was clicked")
        await self._desktop.click("left", 1)
        if not await self._turns(_FOCUSED):
            raise Surprise("the pointer arrived, but the click did not give the scratch window the keyboard")
        return self._target

    async def type(self, text: str) -> str:
        """Returns what arrived."""
        if not await self._turns(_FOCUSED):
            raise Surprise("another window took the keyboard, so nothing was typed")
        before = self._desktop.view.frame()
        await self._desktop.type(text)
        await self._desktop.view.settle(before, ANSWER_S, quiet=0.3)
        if not await self._dismiss():
            raise Surprise("the scratch window did not tell what it got")
        try:
            return str(json.loads(self._output.result().splitlines()[-1]))
        except (ValueError, IndexError):
            raise Surprise(f"the scratch window failed: {self._output.result()[-200:]}") from None

    async def close(self) -> None:
        try:
            await self._dismiss()
        finally:
            self._output.cancel()
            await asyncio.gather(self._output, return_exceptions=True)

    async def _dismiss(self) -> bool:
        if not self._output.done() and self._shows(_FOCUSED):
            await self._desktop.click("left", 1)
            await asyncio.wait([self._output], timeout=ANSWER_S)
        return self._output.done()

    async def _find_target(self) -> Point:
        view, deadline = self._desktop.view, monotonic() + APPEAR_S
        while monotonic() < deadline:
            if self._output.done():
                raise NoWindow((self._output.result().strip().splitlines() or ["it ended at once"])[-1])
            await view.next_update(0.1)
            if _new_target(self._before, view.pixels):
                await view.still()  # windows slide and fade in
                if target := _new_target(self._before, view.pixels):
                    return target.centre
        raise Surprise(f"a scratch window was opened, and did not show on the screen within {APPEAR_S:g} s")

    def _shows(self, colour: tuple[int, int, int]) -> bool:
        # Beside the pointer's tip, since some desktops draw the pointer into the picture.
        patch = Box.sized(self._target[0] - 5, self._target[1] - 5, 2, 2).crop(self._desktop.view.pixels)
        return bool(patch.size and _near(patch, colour).all())

    async def _turns(self, colour: tuple[int, int, int]) -> bool:
        deadline = monotonic() + ANSWER_S
        while not self._shows(colour) and monotonic() < deadline:
            await self._desktop.view.next_update(0.1)
        return self._shows(colour)


def _near(pixels: Pixels, colour: tuple[int, int, int]) -> Pixels:
    return np.asarray(cv2.inRange(pixels, np.array(colour) - _TOLERANCE, np.array(colour) + _TOLERANCE), np.uint8)


def _new_target(before: Pixels, now: Pixels) -> Box | None:
    """A solid square of the waiting colour on black, which was not there before."""
    for outline in cv2.findContours(_near(now, _WAITING), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box.sized(*cv2.boundingRect(outline))
        if box.width >= 14 and abs(box.width - box.height) <= 2 and Box.of(now).covers(box.grown(8)):
            surround = box.grown(8).crop(now)
            lit = np.count_nonzero(surround.max(axis=2) > 40)
            if lit <= box.grown(2).area and not np.array_equal(surround, box.grown(8).crop(before)):
                return box
    return None
