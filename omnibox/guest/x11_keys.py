"""Types any text on X11, by lending each character that the layout lacks a key that has no use."""

import ctypes
from ctypes import byref, c_int, c_ubyte, c_ulong
from time import monotonic, sleep

from .common import Refusal
from .x11 import CLIENT_MESSAGE, SUBSTRUCTURE_NOTIFY, Display, Message

_NAMED = {"\n": 0xFF0D, "\t": 0xFF09}
_SHIFT = 0xFFE1
_CORE_KEYBOARD, _CAPS_LOCK = 0x100, 2
_PING_TIMEOUT_S = 2
_MANAGER_TIMEOUT_S = 6
_BLIND_WAIT_S = 0.2


def type_text(display: Display, text: str) -> None:
    state = (c_ubyte * 32)()
    display.call("XkbGetState", _CORE_KEYBOARD, state)
    keys, spare = _keys(display, group=state[0])
    symbols = [_NAMED.get(char) or (ord(char) if ord(char) < 256 else 0x1000000 + ord(char)) for char in text]
    if not spare and not keys.keys() >= set(symbols):
        raise Refusal("the guest's keyboard has no spare key for such text, so nothing was typed")
    caps_lock = state[9] & _CAPS_LOCK  # XkbStateRec.locked_mods
    display.call("XkbLockModifiers", _CORE_KEYBOARD, _CAPS_LOCK, 0)
    xtest = ctypes.CDLL("libXtst.so.6")
    lent: dict[int, int] = {}
    bound: set[int] = set()
    try:
        for symbol in symbols:
            if symbol not in keys and symbol not in lent:
                if len(lent) == len(spare):
                    _until_keys_are_read(display)
                    lent.clear()
                lent[symbol] = spare[len(lent)]
                bound.add(lent[symbol])
                _bind(display, lent[symbol], symbol)
            chord = keys.get(symbol) or (lent[symbol],)
            for code, down in [(code, 1) for code in chord] + [(code, 0) for code in reversed(chord)]:
                xtest.XTestFakeKeyEvent(display.handle, code, down, c_ulong(0))
    finally:
        if bound:
            _take_back(display, bound)
        display.call("XkbLockModifiers", _CORE_KEYBOARD, _CAPS_LOCK, caps_lock)


def _keys(display: Display, group: int) -> tuple[dict[int, tuple[int, ...]], list[int]]:
    """The key codes that give each symbol, and those that give none."""
    first, last = c_int(), c_int()
    display.call("XDisplayKeycodes", byref(first), byref(last))
    shift = display.call("XKeysymToKeycode", _SHIFT) & 0xFF
    keys: dict[int, tuple[int, ...]] = {}
    spare = []
    for code in range(first.value + 1, last.value + 1):  # some toolkits take the first code for no key at all
        for level, chord in enumerate([(code,), (shift, code)]):
            keys.setdefault(display.call("XkbKeycodeToKeysym", code, group, level), chord)
        if not any(display.call("XkbKeycodeToKeysym", code, 0, level) for level in range(4)):
            spare.append(code)
    return keys, spare


def _bind(display: Display, code: int, symbol: int) -> None:
    display.call("XChangeKeyboardMapping", code, 2, (c_ulong * 2)(symbol, symbol), 1)


def _take_back(display: Display, codes: set[int]) -> None:
    _until_keys_are_read(display)
    for code in codes:
        _bind(display, code, 0)
    # The window manager reloads its shortcuts at each change, and shows no new window until it is through.
    if display.atom("_NET_REQUEST_FRAME_EXTENTS") in display.numbers(display.root, "_NET_SUPPORTED"):
        probe = display.call("XCreateSimpleWindow", display.root, 0, 0, 1, 1, 0, 0, 0)
        display.send(probe, "_NET_REQUEST_FRAME_EXTENTS", to_manager=True)
        deadline = monotonic() + _MANAGER_TIMEOUT_S
        while not display.numbers(probe, "_NET_FRAME_EXTENTS") and monotonic() < deadline:
            sleep(0.005)


def _until_keys_are_read(display: Display) -> None:
    """A program looks a key up when it gets round to it. Its answer to a ping shows that it has."""
    window, ping = display.active_window(), display.atom("_NET_WM_PING")
    if not window or ping not in display.numbers(window, "WM_PROTOCOLS"):
        sleep(_BLIND_WAIT_S)
        return
    display.call("XSelectInput", display.root, SUBSTRUCTURE_NOTIFY)
    display.send(window, "WM_PROTOCOLS", ping, 0, window)
    deadline, answer = monotonic() + _PING_TIMEOUT_S, Message()
    while monotonic() < deadline:
        if display.call("XCheckTypedEvent", CLIENT_MESSAGE, byref(answer)) and answer.data[0] == ping:
            return
        sleep(0.002)
