"""Input on Windows."""

import ctypes
import struct
import sys
from contextlib import suppress
from ctypes import byref, wintypes
from typing import Any

from pynput import keyboard

from omnitool.actions import Button
from omnitool.desktop.local.pynput_hands import PynputHands
from omnitool.errors import DesktopError, Surprise

assert sys.platform == "win32"

_PER_MONITOR_DPI = wintypes.HANDLE(-3)
_SM_SWAPBUTTON = 23
_IDC_IBEAM = wintypes.HANDLE(32513)
_VK_CONTROL, _VK_ALT, _VK_LWIN, _VK_RWIN = 0x11, 0x12, 0x5B, 0x5C
_INPUT_KEYBOARD, _KEY_UP, _UNICODE = 1, 2, 4
_QUERY_PROCESS, _QUERY_TOKEN, _TOKEN_ELEVATION = 0x1000, 8, 20

# Private copies, since pynput and mss declare argument types on the shared ones.
_user32, _kernel32, _advapi32 = map(ctypes.WinDLL, ("user32", "kernel32", "advapi32"))
for _function in (_user32.LoadCursorW, _user32.GetForegroundWindow, _user32.GetKeyboardLayout, _kernel32.OpenProcess):
    _function.restype = wintypes.HANDLE
_user32.VkKeyScanExW.argtypes = (wintypes.WCHAR, wintypes.HANDLE)
_user32.VkKeyScanExW.restype = wintypes.SHORT


class _CursorInfo(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("flags", wintypes.DWORD),
        ("cursor", wintypes.HANDLE),
        ("at", wintypes.POINT),
    )


class _KeyEvent(ctypes.Structure):
    _fields_ = (
        ("key", wintypes.WORD),
        ("unit", wintypes.WORD),
        ("flags", wintypes.DWORD),
        ("time", wintypes.DWORD),
        ("extra", wintypes.WPARAM),
    )


class _Input(ctypes.Structure):
    _fields_ = (("type", wintypes.DWORD), ("event", _KeyEvent), ("rest_of_union", ctypes.c_byte * 8))


class WindowsHands(PynputHands):
    def __init__(self) -> None:
        # Otherwise Windows scales this thread's coordinates and pictures, differently on each monitor. The setting
        # for the whole process, which mss tries, fails where a host program has made its own.
        with suppress(AttributeError):  # before Windows 10
            _user32.SetThreadDpiAwarenessContext(_PER_MONITOR_DPI)
        super().__init__()

    def over_text(self) -> bool:
        info = _CursorInfo(ctypes.sizeof(_CursorInfo))
        return bool(_user32.GetCursorInfo(byref(info)) and info.cursor == _user32.LoadCursorW(None, _IDC_IBEAM))

    def check_typable(self, text: str) -> None:
        # Windows drops such input, and reports success.
        if _is_elevated(_foreground()[1]) and not _is_elevated(_kernel32.GetCurrentProcessId()):
            raise Surprise("nothing was typed: the window in front runs as administrator, and omnitool does not")

    def _button(self, button: Button) -> Any:
        if _user32.GetSystemMetrics(_SM_SWAPBUTTON) and button != "middle":
            button = "right" if button == "left" else "left"
        return super()._button(button)

    def _keys_for(self, char: str) -> list[Any]:
        found = _user32.VkKeyScanExW(char, _user32.GetKeyboardLayout(_foreground()[0]))
        if found == -1:  # a Cyrillic or Greek layout, where shortcuts keep the keys of the Latin letters
            return [keyboard.KeyCode.from_vk(ord(char.upper()))] if char.isascii() and char.isalpha() else []
        modifiers = (keyboard.Key.shift, keyboard.Key.ctrl, keyboard.Key.alt)
        needed = [key for bit, key in enumerate(modifiers, 8) if found >> bit & 1]
        return [*needed, keyboard.KeyCode.from_vk(found & 0xFF)]

    def _modifier_is_down(self) -> bool:
        return any(_user32.GetAsyncKeyState(key) & 0x8000 for key in (_VK_CONTROL, _VK_ALT, _VK_LWIN, _VK_RWIN))

    def _send_character(self, char: str) -> None:
        """pynput sends a small letter as its key, which Caps Lock and dead keys would alter."""
        events = [
            _Input(_INPUT_KEYBOARD, _KeyEvent(0, unit, flags))
            for (unit,) in struct.iter_unpack("<H", char.encode("utf-16-le"))
            for flags in (_UNICODE, _UNICODE | _KEY_UP)
        ]
        if _user32.SendInput(len(events), (_Input * len(events))(*events), ctypes.sizeof(_Input)) != len(events):
            raise DesktopError("Windows refused the keys. Unlock the screen, or answer the prompt that covers it.")


def _foreground() -> tuple[int, int]:
    """The thread and the process of the window in front."""
    process = wintypes.DWORD()
    thread = _user32.GetWindowThreadProcessId(wintypes.HANDLE(_user32.GetForegroundWindow()), byref(process))
    return thread, process.value


def _is_elevated(process_id: int) -> bool:
    process = wintypes.HANDLE(_kernel32.OpenProcess(_QUERY_PROCESS, False, process_id))
    token, elevated, size = wintypes.HANDLE(), wintypes.DWORD(), wintypes.DWORD()
    if process and _advapi32.OpenProcessToken(process, _QUERY_TOKEN, byref(token)):
        _advapi32.GetTokenInformation(token, _TOKEN_ELEVATION, byref(elevated), ctypes.sizeof(elevated), byref(size))
    for handle in filter(None, (token, process)):
        _kernel32.CloseHandle(handle)
    return bool(elevated.value)
