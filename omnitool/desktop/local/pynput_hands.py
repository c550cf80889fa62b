"""What Windows and macOS share: the pointer and the named keys, through pynput."""

from typing import Any

from pynput import keyboard, mouse

from omnitool.actions import Button, Direction
from omnitool.desktop.local.hands import BURST, Release
from omnitool.errors import Surprise
from omnitool.screen import Point

_WHEEL: dict[Direction, Point] = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
_PYNPUT_NAMES = {
    "win": "cmd",
    "altgr": "alt_r",
    "escape": "esc",
    "pageup": "page_up",
    "pagedown": "page_down",
    "printscreen": "print_screen",
    "capslock": "caps_lock",
    "numlock": "num_lock",
    "scrolllock": "scroll_lock",
    " ": "space",
    "\n": "enter",
    "\t": "tab",
}


class PynputHands:
    def __init__(self) -> None:
        self._mouse, self._keyboard = mouse.Controller(), keyboard.Controller()

    def position(self) -> Point | None:
        point = self._mouse.position
        return (int(point[0] // 1), int(point[1] // 1)) if point else None

    def move(self, point: Point) -> None:
        self._mouse.position = point

    def click(self, button: Button, count: int) -> None:
        self._mouse.click(self._button(button), count)

    def wheel(self, direction: Direction, notches: int) -> None:
        for _ in range(notches):
            self._mouse.scroll(*_WHEEL[direction])

    def hold_button(self, button: Button) -> Release:
        which = self._button(button)
        self._mouse.press(which)
        return lambda: self._mouse.release(which)

    def hold_key(self, key: str) -> Release:
        name = _PYNPUT_NAMES.get(key, key)
        if len(name) == 1:
            keys = self._keys_for(name)
        else:
            keys = [keyboard.Key[name]] if name in keyboard.Key.__members__ else []
        if not keys:
            raise Surprise(f"this keyboard has no {key} key; for a character, use the type action")
        for each in keys:
            self._keyboard.press(each)

        def release() -> None:
            for each in reversed(keys):
                self._keyboard.release(each)

        return release

    def check_typable(self, text: str) -> None:
        """Any text can be typed, since characters are sent as themselves and not as keys."""

    def type_some(self, text: str) -> int:
        if self._modifier_is_down():
            return 0
        for char in text[:BURST]:
            if char in "\n\t":
                self.hold_key(char)()
            else:
                self._send_character(char)
        return len(text[:BURST])

    def close(self) -> None:
        """pynput's controllers hold nothing."""

    def _button(self, button: Button) -> Any:
        return mouse.Button[button]

    def _keys_for(self, char: str) -> list[Any]:
        """The keys that make the character on the layout in use, or none."""
        raise NotImplementedError

    def _modifier_is_down(self) -> bool:
        raise NotImplementedError

    def _send_character(self, char: str) -> None:
        raise NotImplementedError
