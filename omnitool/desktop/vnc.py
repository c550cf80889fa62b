"""A Desktop on any VNC server."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import cv2
import numpy as np

from omnitool.actions import Button, Direction
from omnitool.desktop.guest import Guest
from omnitool.desktop.rfb import RfbConnection
from omnitool.desktop.view import View
from omnitool.desktop.vnc_link import RECONNECT_TIMEOUT_S, Endpoint, VncLink
from omnitool.errors import Surprise
from omnitool.keys import Chord, keysym, with_shift
from omnitool.screen import Box, Point

_BUTTONS: dict[Button, int] = {"left": 1, "middle": 2, "right": 4}
_WHEEL: dict[Direction, int] = {"up": 8, "down": 16, "left": 32, "right": 64}
_PASTE_TIMEOUT_S = 2
_SPARE_KEYS = 16


@asynccontextmanager
async def open_vnc(
    endpoint: Endpoint, guest: Guest | None = None, keyboard: str | None = None
) -> AsyncIterator["VncDesktop"]:
    view = View()
    link = VncLink(endpoint, view)
    await link.open()
    try:
        yield VncDesktop(link, view, guest, keyboard)
    finally:
        await link.close()


class VncDesktop:
    def __init__(self, link: VncLink, view: View, guest: Guest | None, keyboard: str | None) -> None:
        self.view, self.guest = view, guest
        self.pointer: Point | None = None
        self._link = link
        self._buttons = 0
        self._spare_keys_used: set[str] = set()

    @property
    def over_text(self) -> bool:
        shape = self._link.connection.cursor_shape
        if not shape.any():
            return False
        shape = Box.sized(*cv2.boundingRect(shape)).crop(shape)
        # An I-beam is narrow, and the same upside down; an arrow or a hand is not.
        return bool(shape.shape[1] <= 0.7 * shape.shape[0] and np.mean(shape == shape[::-1]) > 0.8)

    async def ready(self) -> None:
        await self._link.live()

    async def sync(self) -> None:
        await self._link.sync()

    async def move(self, point: Point) -> None:
        async with self._input() as connection:
            self.pointer = point
            self._set_buttons(connection, self._buttons)

    async def click(self, button: Button, count: int) -> None:
        await self._tap_buttons(_BUTTONS[button], count)

    async def wheel(self, direction: Direction, notches: int) -> None:
        await self._tap_buttons(_WHEEL[direction], notches)

    @asynccontextmanager
    async def button_down(self, button: Button) -> AsyncIterator[None]:
        async with self._input() as connection:
            self._set_buttons(connection, _BUTTONS[button])
            try:
                yield
            finally:
                self._set_buttons(connection, 0)

    @asynccontextmanager
    async def keys_down(self, keys: Chord) -> AsyncIterator[None]:
        async with self._input() as connection:
            for key in keys:
                connection.key(keysym(key), down=True)
            try:
                yield
            finally:
                for key in reversed(keys):
                    connection.key(keysym(key), down=False)

    async def press(self, chord: Chord) -> None:
        async with self.keys_down(with_shift(chord)):
            pass

    async def check_typable(self, text: str) -> None:
        # QEMU cuts keysyms to 16 bits, which turns a full-width bracket into Backspace.
        if self._link.connection.name.startswith("QEMU") and not text.isascii():
            char = next(char for char in text if not char.isascii())
            raise Surprise(f"QEMU's VNC server cannot type {char!r}, so nothing was typed; use ASCII text")

    async def type(self, text: str) -> None:
        await self.check_typable(text)
        for piece in re.split(r"([\n\t])", text):
            if piece.isascii() or not await self._paste(piece):
                await self._type_keys(piece)

    async def _paste(self, line: str) -> bool:
        """Xvnc binds each character that its layout lacks to a spare key, and once those run out it drops
        characters without a word. Its clipboard has no such limit, and says whether a program took the text.
        """
        clipboard = self._link.connection.clipboard
        if not clipboard.available:
            return False
        async with clipboard.lend(line) as pasted:
            before = self.view.frame()
            await self.press(("shift", "insert"))
            with suppress(TimeoutError):
                await asyncio.wait_for(pasted.wait(), _PASTE_TIMEOUT_S)
                # A program pastes in the background, so later keys could overtake the text.
                await self.view.settle(before, patience=_PASTE_TIMEOUT_S)
                return True
        needed = self._spare_keys_used | {char for char in line if not char.isascii()}
        if len(needed) > _SPARE_KEYS:
            raise Surprise(f"{line[:40]!r} was not typed: it has to be pasted, and nothing here takes a paste")
        self._spare_keys_used = needed
        return False

    async def _type_keys(self, text: str) -> None:
        for count, char in enumerate(text, 1):
            await self.press((char,))
            if count % 100 == 0:
                await asyncio.sleep(0)  # lets Stop in

    async def _tap_buttons(self, mask: int, count: int) -> None:
        async with self._input() as connection:
            for _ in range(count):
                self._set_buttons(connection, mask)
                self._set_buttons(connection, 0)

    def _set_buttons(self, connection: RfbConnection, mask: int) -> None:
        self._buttons = mask
        self.pointer = self.pointer or Box.of(self.view.pixels).centre
        connection.pointer(self.pointer, mask)

    @asynccontextmanager
    async def _input(self) -> AsyncIterator[RfbConnection]:
        """Input is never sent again, or carried over to a new connection: the screen may be another by then."""
        connection = self._link.connection
        self.view.note_input()
        yield connection
        try:
            async with asyncio.timeout(RECONNECT_TIMEOUT_S):
                await connection.flush()
        except OSError:
            connection.close()
        if connection.closed:
            await self._link.live()
            raise Surprise("the connection to the desktop broke, so the action may have arrived in part or not at all")
