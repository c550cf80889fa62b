"""Input on macOS, where the pointer and mss's pictures both count in points, whatever the monitor's density."""

from time import monotonic, sleep
from typing import Any

import Quartz
from pynput import keyboard
from pynput._util.darwin import get_unicode_to_keycode_map

from omnitool.desktop.local.pynput_hands import PynputHands
from omnitool.errors import DesktopError
from omnitool.screen import Point

_ARRIVAL_S = 0.25


class MacHands(PynputHands):
    def __init__(self) -> None:
        # Without these, macOS shows only the wallpaper and drops all input, and reports no error.
        for allowed, permission in (
            (Quartz.CGPreflightScreenCaptureAccess, "Screen Recording"),
            (Quartz.CGPreflightPostEventAccess, "Accessibility"),
        ):
            if not allowed():
                raise DesktopError(
                    f"macOS has not granted {permission} to the terminal that runs omnitool. Grant it in "
                    f"System Settings > Privacy & Security > {permission}, and start the terminal again."
                )
        super().__init__()
        self._layout = get_unicode_to_keycode_map()

    def over_text(self) -> bool:
        return False  # macOS has no supported way to read another program's cursor

    def move(self, point: Point) -> None:
        super().move(point)
        # The move takes effect a moment later, and pynput clicks wherever the pointer is said to be.
        deadline = monotonic() + _ARRIVAL_S
        while self.position() != point and monotonic() < deadline:
            sleep(0.002)

    def _keys_for(self, char: str) -> list[Any]:
        # Given a character that has no key, pynput would press the A key.
        if char.lower() not in self._layout:
            return []
        return [keyboard.Key.shift] * char.isupper() + [keyboard.KeyCode.from_char(char.lower())]

    def _modifier_is_down(self) -> bool:
        flags = Quartz.CGEventSourceFlagsState(Quartz.kCGEventSourceStateHIDSystemState)
        return bool(flags & (Quartz.kCGEventFlagMaskCommand | Quartz.kCGEventFlagMaskControl))

    def _send_character(self, char: str) -> None:
        """pynput would cut an emoji in half, since macOS counts UTF-16 units."""
        for down in (True, False):
            event = Quartz.CGEventCreateKeyboardEvent(None, 0, down)
            Quartz.CGEventSetFlags(event, 0)
            Quartz.CGEventKeyboardSetUnicodeString(event, len(char.encode("utf-16-le")) // 2, char)
            Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)
        sleep(0.002)  # the event queue drops what comes faster than programs read
