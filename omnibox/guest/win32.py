"""The Windows libraries, declared so that 64-bit handles survive the calls."""

import ctypes
from contextlib import suppress
from ctypes import c_void_p
from typing import Any

api: Any = ctypes
"""ctypes with its Windows-only names, which a type checker on another system does not know."""

user32, kernel32 = api.WinDLL("user32", use_last_error=True), api.WinDLL("kernel32", use_last_error=True)

for _function in (
    user32.CreateWindowExW,
    user32.GetAncestor,
    user32.GetClipboardData,
    user32.GetForegroundWindow,
    user32.GetKeyboardLayout,
    user32.GetLastActivePopup,
    user32.GetWindow,
    user32.SetClipboardData,
    user32.WindowFromPoint,
    kernel32.GlobalAlloc,
    kernel32.GlobalLock,
):
    _function.restype = c_void_p

with suppress(AttributeError):
    user32.SetProcessDpiAwarenessContext(c_void_p(-4))  # boxes in the screen's own pixels, at any scale

_VISITOR = api.WINFUNCTYPE(ctypes.c_int, c_void_p, c_void_p)


def front() -> c_void_p:
    return c_void_p(user32.GetForegroundWindow())


def visible_windows(parent: c_void_p | None = None) -> list[c_void_p]:
    """The top-level windows, or all that lie within a parent."""
    found: list[c_void_p] = []

    def visit(window: int, _: object) -> bool:
        found.append(c_void_p(window))
        return True

    if parent:
        user32.EnumChildWindows(parent, _VISITOR(visit), None)
    else:
        user32.EnumWindows(_VISITOR(visit), None)
    return [window for window in found if user32.IsWindowVisible(window)]


def text_of(function: Any, window: c_void_p) -> str:
    buffer = ctypes.create_unicode_buffer(512)
    function(window, buffer, len(buffer))
    return buffer.value.encode(errors="replace").decode()
