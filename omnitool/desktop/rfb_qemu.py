"""QEMU's extensions to RFB: keys by scancode, the guest's keyboard lights, and the kind of pointer it has."""

import asyncio
import struct
from collections.abc import Callable
from contextlib import suppress

from omnitool.desktop.layouts import NAMED, Key

POINTER_TYPE, EXTENDED_KEY, LED_STATE = -257, -258, -261
NUM_LOCK, CAPS_LOCK = 2, 4
REFRESH_S = 0.03
"""How often QEMU looks for changed pixels, at its fastest."""
_NUDGE_S = 0.02


def tablet_x(x: int, width: int) -> int:
    """QEMU scales the pointer by the width rounded up to 16, which at 1366 pixels puts a click up to 10 short."""
    return round(x * (width + -width % 16) / width)


class QemuExtensions:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.absolute_pointer = True
        self.lights: int | None = None
        self.takes_scancodes: bool | None = None
        """False if QEMU was started with -k; None until that has been tried."""
        self._send = send
        self._lights_changed = asyncio.Event()

    def key(self, key: Key, down: bool) -> None:
        self._send(struct.pack(">BBHII", 255, 0, down, key.keysym, key.scancode))

    def show_lights(self, lights: int) -> None:
        self.lights = lights
        self._lights_changed.set()

    def is_lit(self, light: int) -> bool:
        return bool((self.lights or 0) & light)

    async def until(self, condition: Callable[[], bool], timeout: float) -> bool:
        """Wait for a condition on the lights, and tell whether it came."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    self._lights_changed.clear()
                    await self._lights_changed.wait()
        return condition()

    async def keep_refreshing(self) -> None:
        """QEMU looks at a still screen less and less often, down to once in 3 s, and any input message resets that.

        The release of a key that is not down is such a message, and QEMU drops it, so the guest still counts as idle.
        """
        while True:
            self.key(NAMED["scrolllock"], down=False)
            await asyncio.sleep(_NUDGE_S)
