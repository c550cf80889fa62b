"""Exact keys on any X11 layout. A character that the layout lacks is bound to a spare key code for a while."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from time import monotonic, sleep
from typing import Any, NamedTuple

from Xlib import X, error
from Xlib.protocol.event import ClientMessage

from omnitool.desktop.local.hands import BURST, Release
from omnitool.desktop.local.x11_requests import Xkb
from omnitool.errors import Surprise
from omnitool.keys import MODIFIERS, keysym

_ASSUME_READ_S = 3.0
"""When a program that answers no pings is taken to have read a key."""
_LAST_WAIT_S = 0.5
_LULL_S = 0.1
_NUM_LOCK = X.Mod2Mask


class _Key(NamedTuple):
    code: int
    shifted: bool = False
    group: int = 0
    """Which of the user's layouts has it."""


class X11Keyboard:
    """A program looks a key code up only when it gets round to the key, so a spare key must keep its character
    until then. The program's answer to a ping, which queues behind the keys, tells when that is.
    """

    def __init__(self, connection: Any) -> None:
        self._x, self._xkb = connection, Xkb(connection)
        self._root = connection.screen().root
        self._ping_atom = connection.intern_atom("_NET_WM_PING")
        self._keys: dict[int, _Key] = {}
        self._free: list[int] = []
        self._bound: dict[int, int] = {}
        """The keysym that we gave to each spare key code."""
        self._unread: dict[int, float] = {}
        """Spare keys that a program may have yet to read, and when each was pressed."""
        self._ping: int | None = None
        self._pings = 0

    def check_typable(self, text: str) -> None:
        self._read_layout()
        symbols = set(map(keysym, text))
        missing = symbols - self._keys.keys()
        room = len(self._free) + sum(symbol not in symbols for symbol in self._reusable().values())
        if len(missing) > room and not ((self._free or self._bound) and self._pingable_window()):
            raise Surprise(
                f"nothing was typed: the keyboard layout lacks {len(missing)} of the text's characters, and this "
                f"program can be sent only {room} such at a time; type it in shorter parts, or switch the layout"
            )

    def type_some(self, text: str) -> int:
        self._read_layout()
        if self._xkb.state().held or not self._provide(list(map(keysym, dict.fromkeys(text)))):
            return 0
        symbols = list(takewhile(self._keys.__contains__, map(keysym, text[:BURST])))
        for symbol in symbols:
            with self._plain_state(self._keys[symbol].group):
                self._press(symbol)()
        return len(symbols)

    def hold_key(self, key: str) -> Release:
        self._read_layout()
        symbol, deadline = keysym(key), monotonic() + _LAST_WAIT_S
        while not self._provide([symbol]) and monotonic() < deadline:
            sleep(0.01)
        if symbol not in self._keys:
            raise Surprise(f"the keyboard layout has no {key} key, and no spare key is free to stand for it")
        if len(key) > 1:
            return self._press(symbol)
        with self._plain_state(self._keys[symbol].group):
            return self._press(symbol)

    def close(self) -> None:
        patience = _ASSUME_READ_S if self._pingable_window() else _LAST_WAIT_S
        deadline = max(self._unread.values(), default=0) + patience
        while monotonic() < deadline and not self._caught_up():
            sleep(0.01)
        self._read_layout()
        for code in self._bound:
            self._x.change_keyboard_mapping(code, [(X.NoSymbol, X.NoSymbol)])

    def _read_layout(self) -> None:
        first, last = self._x.display.info.min_keycode, self._x.display.info.max_keycode
        # The layout in force is that of the keyboard last used. Releasing a key that is up makes that ours.
        self._x.xtest_fake_input(X.KeyRelease, first)
        rows = dict(enumerate(self._x.get_keyboard_mapping(first, last - first + 1), first))
        self._bound = {code: symbol for code, symbol in self._bound.items() if rows[code][0] == symbol}
        self._free = [code for code, row in rows.items() if code != first and not any(row)]
        # The last wins: the layout in use, and the main key over its double among the media keys.
        self._keys = {
            rows[code][2 * group + level]: _Key(code, bool(level), group)
            for group in ((0, 1) if self._xkb.state().locked_group == 1 else (1, 0))
            for code in reversed(rows)
            for level in (1, 0)
        }
        self._read_events()

    @contextmanager
    def _plain_state(self, group: int) -> Iterator[None]:
        """Lift Caps Lock and select a layout, for as long as a key takes to send."""
        state = self._xkb.state()
        locks = state.locked & ~_NUM_LOCK
        if lifted := bool(locks or state.locked_group != group):
            self._xkb.lock(locks, 0, group)
        try:
            yield
        finally:
            if lifted:
                self._xkb.lock(locks, locks, state.locked_group)
                self._x.sync()

    def _press(self, symbol: int) -> Release:
        code, shifted, _ = self._keys[symbol]
        needs_shift = shifted and not self._xkb.state().held & X.ShiftMask
        codes = [self._keys[MODIFIERS["shift"]].code, code] if needs_shift else [code]
        if code in self._bound:
            self._unread[code], self._ping = monotonic(), None
        for each in codes:
            self._x.xtest_fake_input(X.KeyPress, each)
        self._x.flush()

        def release() -> None:
            for each in reversed(codes):
                self._x.xtest_fake_input(X.KeyRelease, each)
            self._x.sync()

        return release

    def _provide(self, symbols: list[int]) -> bool:
        """Give keys to as many of the keysyms as there is room for, the first ones first. False if it is too soon."""
        if all(symbol in self._keys for symbol in symbols):
            return True
        # Xlib overlooks a change that comes while it is fetching the last one, so all come at once, in a lull.
        behind = self._unread and not self._caught_up()
        if behind and (self._pingable_window() or monotonic() - max(self._unread.values()) < _LULL_S):
            return False
        lacking = [each for each in symbols if each not in self._keys or self._keys[each].code in self._bound]
        wanted = lacking[: len(self._free) + len(self._bound)]
        codes = self._free + [code for code, symbol in self._reusable().items() if symbol not in wanted]
        for symbol, code in zip([symbol for symbol in wanted if symbol not in self._keys], codes, strict=False):
            self._x.change_keyboard_mapping(code, [(symbol, symbol)])
            self._bound[code] = symbol
        self._read_layout()
        return True

    def _reusable(self) -> dict[int, int]:
        if self._unread and not self._pingable_window():
            self._unread = {code: at for code, at in self._unread.items() if monotonic() - at < _ASSUME_READ_S}
        return {code: symbol for code, symbol in self._bound.items() if code not in self._unread}

    def _caught_up(self) -> bool:
        """Ask, without waiting, whether the program with the focus has read every key."""
        if self._ping is None and (window := self._pingable_window()):
            self._root.change_attributes(event_mask=X.SubstructureNotifyMask)  # where the answer goes
            self._ping = self._pings = self._pings + 1
            data = (32, [self._ping_atom, self._ping, window.id, 0, 0])
            window.send_event(ClientMessage(window=window, client_type=self._x.get_atom("WM_PROTOCOLS"), data=data))
        self._x.sync()
        self._read_events()
        return not self._unread

    def _read_events(self) -> None:
        while self._x.pending_events():
            event = self._x.next_event()
            if event.type == X.ClientMessage and list(event.data[1][:2]) == [self._ping_atom, self._ping]:
                self._unread, self._ping = {}, None
                self._root.change_attributes(event_mask=0)

    def _pingable_window(self) -> Any:
        with suppress(error.XError):  # a window may close while we ask
            window = self._x.get_input_focus().focus
            while not isinstance(window, int) and window != self._root:
                if self._ping_atom in window.get_wm_protocols():
                    return window
                window = window.query_tree().parent
        return None
