"""The few Xlib calls that the helper needs."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_long, c_ulong, c_void_p
from functools import cache
from typing import Any

from .common import Refusal

CLIENT_MESSAGE = 33
SUBSTRUCTURE_NOTIFY, _SUBSTRUCTURE_REDIRECT = 1 << 19, 1 << 20
# A window can close at any moment, and Xlib's own handler would end the process for that.
_IGNORE_ERRORS = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)(lambda display, error: 0)


class Message(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("serial", c_ulong),
        ("send_event", c_int),
        ("display", c_void_p),
        ("window", c_ulong),
        ("message_type", c_ulong),
        ("format", c_int),
        ("data", c_long * 5),
        ("rest_of_any_event", c_long * 24),
    )


@cache
def xlib() -> Any:
    library = ctypes.CDLL("libX11.so.6")
    library.XInitThreads()
    library.XSetErrorHandler(_IGNORE_ERRORS)
    library.XOpenDisplay.restype = c_void_p
    library.XDefaultRootWindow.restype = library.XInternAtom.restype = library.XkbKeycodeToKeysym.restype = c_ulong
    library.XCreateSimpleWindow.restype = c_ulong
    return library


class Display:
    def __init__(self, handle: int) -> None:
        self.handle = c_void_p(handle)
        self.root: int = self.call("XDefaultRootWindow")

    def call(self, function: str, *arguments: Any) -> Any:
        widened = (c_long(value) if isinstance(value, int) else value for value in arguments)
        return getattr(xlib(), function)(self.handle, *widened)

    def atom(self, name: str) -> int:
        return int(self.call("XInternAtom", c_char_p(name.encode()), 0))

    def text(self, window: int, name: str) -> str:
        return self._property(window, name).decode(errors="replace")

    def numbers(self, window: int, name: str) -> list[int]:
        content = self._property(window, name)
        return [] if len(content) % ctypes.sizeof(c_ulong) else memoryview(content).cast("L").tolist()

    def active_window(self) -> int:
        return next(iter(self.numbers(self.root, "_NET_ACTIVE_WINDOW")), 0)

    def frame_of(self, window: int) -> int:
        """The window's ancestor right below the root."""
        root, parent, children = c_ulong(), c_ulong(), c_void_p()
        while self.call("XQueryTree", window, byref(root), byref(parent), byref(children), byref(c_int())):
            xlib().XFree(children)
            if parent.value in (root.value, 0):
                break
            window = parent.value
        return window

    def frame_at(self, x: int, y: int) -> int:
        child = c_ulong()
        self.call("XTranslateCoordinates", self.root, self.root, x, y, byref(c_int()), byref(c_int()), byref(child))
        return child.value

    def send(self, window: int, kind: str, *data: int, to_manager: bool = False) -> None:
        message = Message(type=CLIENT_MESSAGE, window=window, message_type=self.atom(kind), format=32, data=data)
        receiver, mask = (self.root, SUBSTRUCTURE_NOTIFY | _SUBSTRUCTURE_REDIRECT) if to_manager else (window, 0)
        self.call("XSendEvent", receiver, 0, mask, byref(message))
        self.call("XFlush")

    def _property(self, window: int, name: str) -> bytes:
        bits, count, data = c_int(), c_ulong(), c_void_p()
        results = byref(c_ulong()), byref(bits), byref(count), byref(c_ulong()), byref(data)
        if self.call("XGetWindowProperty", window, self.atom(name), 0, 4096, 0, 0, *results) or not data:
            return b""
        content = ctypes.string_at(data, count.value * (ctypes.sizeof(c_long) if bits.value == 32 else 1))
        xlib().XFree(data)
        return content


@contextmanager
def connect() -> Iterator[Display]:
    if not (handle := xlib().XOpenDisplay(None)):
        raise Refusal("the guest's X display cannot be opened; start the helper inside the desktop session")
    display = Display(handle)
    try:
        yield display
    finally:
        display.call("XCloseDisplay")
