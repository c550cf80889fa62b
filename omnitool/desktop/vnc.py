"""A Desktop on any VNC server."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import cv2
import numpy as np

from omnitool.actions import Button, Direction
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.guest import Guest
from omnitool.desktop.layouts import LAYOUTS, Layout
from omnitool.desktop.qemu_keyboard import QemuKeyboard, chord_keys
from omnitool.desktop.rfb import RfbConnection
from omnitool.desktop.typing_route import TypingRoute
from omnitool.desktop.view import View
from omnitool.desktop.vnc_link import RECONNECT_TIMEOUT_S, Endpoint, VncLink
from omnitool.errors import Surprise, Unsure
from omnitool.keys import Chord, keysym, with_shift
from omnitool.screen import Box, Point

_BUTTONS: dict[Button, int] = {"left": 1, "middle": 2, "right": 4}
_WHEEL: dict[Direction, int] = {"up": 8, "down": 16, "left": 32, "right": 64}
_PASTE_TIMEOUT_S = 2
_SPARE_KEYS = 16
_TABLET_S = 0.02


@asynccontextmanager
async def open_vnc(
    endpoint: Endpoint, guest: Guest | None = None, keyboard: str | None = None
) -> AsyncIterator["VncDesktop"]:
    """`keyboard` is the guest's layout, which matters on QEMU alone."""
    view, route = View(), TypingRoute(guest, keyboard)
    link = VncLink(endpoint, view)
    await link.open()
    try:
        yield VncDesktop(link, view, guest, route)
    finally:
        await link.close()


class VncDesktop:
    def __init__(self, link: VncLink, view: View, guest: Guest | None, route: TypingRoute) -> None:
        self.view, self.guest = view, guest
        self.pointer: Point | None = None
        self._link, self._route = link, route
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
        async with self._pointer_input() as connection:
            self.pointer = point
            self._set_buttons(connection, self._buttons)
            await _let_tablet_catch_up(connection)

    async def click(self, button: Button, count: int) -> None:
        await self._tap_buttons(_BUTTONS[button], count)

    async def wheel(self, direction: Direction, notches: int) -> None:
        if self._link.connection.qemu and direction in ("left", "right"):
            # QEMU has no sideways wheel; programs take Shift and the wheel for one.
            async with self.keys_down(("shift",)):
                await self._tap_buttons(_WHEEL["up" if direction == "left" else "down"], notches)
        else:
            await self._tap_buttons(_WHEEL[direction], notches)

    @asynccontextmanager
    async def button_down(self, button: Button) -> AsyncIterator[None]:
        async with self._pointer_input() as connection:
            self._set_buttons(connection, _BUTTONS[button])
            try:
                await _let_tablet_catch_up(connection)
                yield
            finally:
                self._set_buttons(connection, 0)
            await _let_tablet_catch_up(connection)

    @asynccontextmanager
    async def keys_down(self, keys: Chord) -> AsyncIterator[None]:
        async with self._input() as connection:
            if connection.qemu and keys:
                layout = await self._route.layout() if len(keys[-1]) == 1 else LAYOUTS["us"]
                async with QemuKeyboard(connection.qemu, self.view).holding(chord_keys(keys, layout)):
                    yield
                return
            for key in keys:
                connection.key(keysym(key), down=True)
            try:
                yield
            finally:
                for key in reversed(keys):
                    connection.key(keysym(key), down=False)

    async def press(self, chord: Chord) -> None:
        qemu = self._link.connection.qemu
        if qemu and len(chord) == len(chord[0]) == 1:
            await self.type(chord[0])  # it may be on a dead key, or Caps Lock may be on
        else:
            async with self.keys_down(chord if qemu else with_shift(chord)):
                pass

    async def check_typable(self, text: str) -> None:
        if self._link.connection.qemu:
            await self._route.choose(text)

    async def type(self, text: str) -> None:
        connection = self._link.connection
        if connection.qemu:
            await self._type_through_qemu(text)
        elif not (text.isascii() or connection.clipboard.available) and (helper := await self._route.helper()):
            await self.sync()  # or the text could overtake the click that gave the focus
            self.view.note_input()
            await helper.type(text)
        else:
            for piece in re.split(r"([\n\t])", text):
                if piece.isascii() or not await self._paste(piece):
                    await self._type_keys(piece)

    async def _type_through_qemu(self, text: str) -> None:
        async with self._input() as connection:
            if connection.qemu and text:
                keyboard, route = QemuKeyboard(connection.qemu, self.view), await self._route.choose(text)
                if isinstance(route, Layout):
                    await keyboard.type(text, route)
                else:
                    await keyboard.drain()  # or the text could overtake a Ctrl+A
                    await route.type(text)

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
        if any(map(is_window_sized, self.view.changes_since(before))):
            raise Surprise(f"a window has appeared, so nothing was typed of {line[:40]!r}")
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
        async with self._pointer_input() as connection:
            for _ in range(count):
                self._set_buttons(connection, mask)
                self._set_buttons(connection, 0)
                await _let_tablet_catch_up(connection)

    def _set_buttons(self, connection: RfbConnection, mask: int) -> None:
        self._buttons = mask
        self.pointer = self.pointer or Box.of(self.view.pixels).centre
        connection.pointer(self.pointer, mask)

    def _pointer_input(self) -> AbstractAsyncContextManager[RfbConnection]:
        if (qemu := self._link.connection.qemu) and not qemu.absolute_pointer:
            raise Surprise(
                "the VM has no absolute pointer, so a click would land anywhere; "
                "wait until it has started, or give QEMU `-usb -device usb-tablet`"
            )
        return self._input()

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
            raise Unsure("the connection to the desktop broke, so the action may have arrived in part or not at all")


async def _let_tablet_catch_up(connection: RfbConnection) -> None:
    """Until the guest polls QEMU's tablet, a move is merged into the press before it, and keys overtake clicks."""
    if connection.qemu:
        await asyncio.sleep(_TABLET_S)
