"""The helper's abilities on Windows."""

import ctypes
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint16, c_uint32, c_void_p
from pathlib import Path
from time import monotonic, sleep

from .common import Refusal
from .win32 import api, front, kernel32, text_of, user32, visible_windows

NAME = "Windows"
_LAYOUTS = {0x0409: "us", 0x0809: "uk", 0x0407: "de", 0x040C: "fr"}
_TIMEOUT_S = 3

_KEY_UP, _UNICODE = 2, 4
_VIRTUAL_KEYS = {"\n": (0x0D, 0x1C), "\t": (0x09, 0x0F)}  # each with its scan code
_KEY_GAP_S = 0.01  # some programs look a character up late, and in a burst find a later one
_UNICODE_TEXT, _MOVEABLE, _MESSAGES_ONLY = 13, 2, -3
_EXTENDED_STYLE, _TOOL_WINDOW, _CLOAKED, _RESTORE = -20, 0x80, 14, 9

# Windows 11 has no shortcut file for these.
_BUILT_IN = {
    "Notepad": "notepad.exe",
    "Calculator": "calc.exe",
    "Paint": "mspaint.exe",
    "File Explorer": "explorer.exe",
}
_SHELLS = re.compile(
    r"prompt|powershell|terminal|shell|bash|\bcmd\b|\bwsl\b|python|idle|node\.js|^run$|uninstall", re.I
)


class _KeyInput(ctypes.Structure):
    """INPUT holding a KEYBDINPUT, as 64-bit Windows lays it out."""

    _fields_ = (
        ("type", c_size_t),
        ("key", c_uint16),
        ("scan", c_uint16),
        ("flags", c_uint32),
        ("time", c_uint32),
        ("extra", c_size_t),
        ("rest_of_union", c_uint32 * 2),
    )


def abilities() -> list[str]:
    return ["switch", "type", "tree", "clipboard"]


def layout() -> str | None:
    """Each window has its own, and the one in front gets the keys."""
    handle = user32.GetKeyboardLayout(user32.GetWindowThreadProcessId(front(), None)) or 0
    return _LAYOUTS.get(handle >> 16 & 0xFFFF)  # the low half is the language, which can have any layout


def type_text(text: str) -> None:
    for char in text:
        if char in _VIRTUAL_KEYS:
            _tap([(*_VIRTUAL_KEYS[char], 0)])
        else:
            _tap([(0, unit, _UNICODE) for unit in memoryview(char.encode("utf-16-le")).cast("H")])
        sleep(_KEY_GAP_S)


def _tap(keys: list[tuple[int, int, int]]) -> None:
    events = [_KeyInput(1, key, scan, flags | up) for key, scan, flags in keys for up in (0, _KEY_UP)]
    if user32.SendInput(len(events), (_KeyInput * len(events))(*events), ctypes.sizeof(_KeyInput)) != len(events):
        raise Refusal("Windows refused the keys, so the text may be incomplete; the screen may be locked")


@contextmanager
def _open_clipboard() -> Iterator[None]:
    owner = c_void_p(user32.CreateWindowExW(0, "STATIC", None, 0, 0, 0, 0, 0, c_void_p(_MESSAGES_ONLY), *[None] * 3))
    try:
        deadline = monotonic() + _TIMEOUT_S
        while not user32.OpenClipboard(owner):
            if monotonic() > deadline:
                raise Refusal("another program holds the clipboard, or the screen is locked")
            sleep(0.02)
        try:
            yield
        finally:
            user32.CloseClipboard()
    finally:
        user32.DestroyWindow(owner)


def clipboard() -> str:
    with _open_clipboard():
        memory = c_void_p(user32.GetClipboardData(_UNICODE_TEXT))
        if not memory or not (address := kernel32.GlobalLock(memory)):
            return ""
        content = ctypes.string_at(address, kernel32.GlobalSize(memory))
        kernel32.GlobalUnlock(memory)
    return content.decode("utf-16-le", "replace").partition("\0")[0].replace("\r\n", "\n")


def set_clipboard(text: str) -> None:
    content = (re.sub(r"\r?\n", "\r\n", text) + "\0").encode("utf-16-le")
    with _open_clipboard():
        if not (memory := c_void_p(kernel32.GlobalAlloc(_MOVEABLE, c_size_t(len(content))))):
            raise api.WinError(api.get_last_error())
        ctypes.memmove(kernel32.GlobalLock(memory), content, len(content))
        kernel32.GlobalUnlock(memory)
        if not (user32.EmptyClipboard() and user32.SetClipboardData(_UNICODE_TEXT, memory)):
            kernel32.GlobalFree(memory)
            raise Refusal("the clipboard did not take the text")


def programs() -> dict[str, list[str]]:
    """Windows' own small programs and the Start menu's shortcuts, apart from shells."""
    found = {name: [path] for name, file in _BUILT_IN.items() if (path := shutil.which(file))}
    for root in filter(None, map(os.environ.get, ("PROGRAMDATA", "APPDATA"))):
        for shortcut in sorted(Path(root, "Microsoft/Windows/Start Menu/Programs").rglob("*.lnk")):
            if not _SHELLS.search(shortcut.stem):
                found.setdefault(shortcut.stem, [str(shortcut)])
    return found


def start(command: list[str]) -> None:
    _take_the_right_to_focus()
    ole32 = api.WinDLL("ole32")
    ole32.CoInitialize(None)  # the shell follows a shortcut through COM
    try:
        vars(os)["startfile"](command[0], arguments=subprocess.list2cmdline(command[1:]), cwd=Path.home())
    finally:
        ole32.CoUninitialize()


def show(document: Path, viewer: list[str] | None) -> None:
    is_text = document.suffix.lower() in (".txt", ".md", ".log", ".json")  # Windows would ask what opens some of these
    start([*(viewer or ["notepad.exe"] * is_text), str(document)])


def windows() -> dict[int, str]:
    return {
        window.value or 0: title
        for window in visible_windows()
        if not user32.GetWindowLongW(window, _EXTENDED_STYLE) & _TOOL_WINDOW
        and not _is_cloaked(window)
        and (title := text_of(user32.InternalGetWindowText, window))
    }


def _is_cloaked(window: c_void_p) -> bool:
    """Suspended Store programs, and windows on other virtual desktops, count as visible."""
    cloaked = c_int()
    api.windll.dwmapi.DwmGetWindowAttribute(window, _CLOAKED, byref(cloaked), ctypes.sizeof(cloaked))
    return bool(cloaked.value)


def front_window() -> int:
    return front().value or 0


def activate(handle: int) -> None:
    if user32.IsIconic(c_void_p(handle)):
        user32.ShowWindowAsync(c_void_p(handle), _RESTORE)
    window = c_void_p(user32.GetLastActivePopup(c_void_p(handle)))  # its open dialog, if it has one
    _take_the_right_to_focus()
    user32.SetForegroundWindow(window)
    deadline = monotonic() + _TIMEOUT_S
    while front().value not in (handle, window.value):
        if monotonic() > deadline:
            raise Refusal("the window did not come to the front; click it on the taskbar")
        sleep(0.01)


def _take_the_right_to_focus() -> None:
    """Windows lets the program that made the last input move the focus. A pointer move of no distance counts."""
    user32.SendInput(1, byref(_KeyInput(0)), ctypes.sizeof(_KeyInput))
    user32.AllowSetForegroundWindow(-1)
