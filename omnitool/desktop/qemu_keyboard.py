"""Exact keys through QEMU, which passes on scancodes and leaves their meaning to the guest's layout."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from omnitool.desktop.layouts import DIGIT_ROW, NAMED, SHIFT, Key, Layout
from omnitool.desktop.rfb_qemu import CAPS_LOCK, NUM_LOCK, QemuExtensions
from omnitool.desktop.view import View
from omnitool.errors import Surprise, Unsure
from omnitool.keys import Chord

EVENT_GAP_S = 0.01
"""QEMU hands the guest one key event in this time, and queues the rest. Pointer events overtake that queue."""
_WINDOW = 120  # events sent before the guest must answer; QEMU's queue drops whatever comes after 341
_LIGHT_S = 2.0
_STALL_S = 15.0
_LOCK_KEYS = {CAPS_LOCK: NAMED["capslock"], NUM_LOCK: NAMED["numlock"]}

_Event = tuple[Key, bool]


def chord_keys(chord: Chord, layout: Layout) -> list[Key]:
    """The keys to hold, in order, with the Shift or AltGr that the chord's character needs."""
    keys: list[Key] = []
    for name in chord:
        if name in NAMED:
            keys.append(NAMED[name])
        elif name in layout.strokes:
            held, key = layout.strokes[name][0]
            # Ctrl+1 means the key marked 1, even where a digit is typed with Shift.
            keys += [key] if keys and name.isdigit() else [*held, key]
        else:
            raise Surprise(f"{name} cannot be pressed on QEMU's {layout.title} keyboard; use a menu or another key")
    if NAMED["ctrl"] in keys and NAMED["alt"] in keys and keys[-1].scancode in DIGIT_ROW[:9]:
        raise Surprise("QEMU takes Ctrl+Alt+1 to 9 to switch to its own consoles, so it was not sent; use a menu")
    return list(dict.fromkeys(keys))


class QemuKeyboard:
    """Lives for one action. However that ends, no key stays down and the lock keys are as they were."""

    def __init__(self, qemu: QemuExtensions, view: View) -> None:
        self._qemu, self._view = qemu, view
        self._down: list[Key] = []
        self._toggled: set[int] = set()
        self._gap = EVENT_GAP_S
        self._answers: bool | None = None

    @asynccontextmanager
    async def holding(self, keys: list[Key]) -> AsyncIterator[None]:
        async with self._tidying():
            caps_lock = self._qemu.is_lit(CAPS_LOCK)
            await self._send([(key, True) for key in keys])
            yield
            await self._send([(key, False) for key in reversed(keys)])
            if NAMED["capslock"] in keys:  # or text that follows would go by the old light
                await self._qemu.until(lambda: self._qemu.is_lit(CAPS_LOCK) != caps_lock, _LIGHT_S)

    async def type(self, text: str, layout: Layout) -> None:
        windows = list(_windows(text, layout))
        async with self._tidying():
            if any(len(layout.strokes[char]) > 1 for char in text):
                await self._require_scancodes()
            await self._caps_lock_off()
            for window in windows:
                await self._send(window)
                if len(windows) > 1:
                    await self._await_guest()

    async def drain(self) -> None:
        """Return once the guest has had every key sent so far."""
        async with self._tidying():
            await self._await_guest()

    async def _require_scancodes(self) -> None:
        """With -k, QEMU goes by keysyms and loses dead keys. A key that is Num Lock only by its scancode tells."""
        if self._qemu.takes_scancodes is None:
            probe = Key(NAMED["numlock"].scancode, SHIFT.keysym)
            if await self._toggle(NUM_LOCK, _LIGHT_S, probe):
                self._qemu.takes_scancodes = self._answers = True
            else:
                await self._await_guest()
                if self._answers:
                    self._qemu.takes_scancodes = False
                    self._toggled ^= {NUM_LOCK}  # the probe was only a tap on Shift
        if self._qemu.takes_scancodes is False:
            raise Surprise("QEMU loses accent keys when started with -k, so nothing was typed; start it without -k")

    async def _caps_lock_off(self) -> None:
        # Inverting Shift would not do: which keys Caps Lock affects differs by layout and by system.
        if self._qemu.is_lit(CAPS_LOCK) and not await self._toggle(CAPS_LOCK, _LIGHT_S):
            await self._send([(SHIFT, True), (SHIFT, False)])  # Windows can be set to end Caps Lock this way
            if not await self._qemu.until(lambda: not self._qemu.is_lit(CAPS_LOCK), _LIGHT_S):
                raise Surprise("Caps Lock is on and does not go off, so nothing was typed; turn it off in the guest")

    async def _await_guest(self) -> None:
        """RFB acknowledges no key, but Num Lock waits in the same queue and the guest answers it with a light."""
        if self._answers is False:
            return
        if await self._toggle(NUM_LOCK, _STALL_S if self._answers else _LIGHT_S):
            self._answers = True
        elif self._answers:
            raise Unsure("the guest stopped taking keys, so the text arrived in part; check the screen")
        else:
            self._answers, self._gap = False, 2 * EVENT_GAP_S

    async def _toggle(self, light: int, timeout: float, key: Key | None = None) -> bool:
        was_lit, key = self._qemu.is_lit(light), key or _LOCK_KEYS[light]
        self._toggled ^= {light}
        await self._send([(key, True), (key, False)])
        return await self._qemu.until(lambda: self._qemu.is_lit(light) != was_lit, timeout)

    async def _send(self, events: list[_Event]) -> None:
        for key, down in events:
            self._view.note_input()  # or a line that grows for seconds would pass for a ticking clock
            self._qemu.key(key, down)
            (self._down.append if down else self._down.remove)(key)
            await asyncio.sleep(self._gap)

    @asynccontextmanager
    async def _tidying(self) -> AsyncIterator[None]:
        await self._qemu.until(lambda: self._qemu.lights is not None, _LIGHT_S)
        try:
            yield
            for light in list(self._toggled):
                await self._toggle(light, 0 if light == NUM_LOCK and not self._answers else _LIGHT_S)
        finally:
            # Stop cannot wait, and these few events fit in QEMU's queue.
            for key in reversed(self._down):
                self._qemu.key(key, down=False)
            for light in self._toggled:
                self._qemu.key(_LOCK_KEYS[light], down=True)
                self._qemu.key(_LOCK_KEYS[light], down=False)


def _windows(text: str, layout: Layout) -> Iterator[list[_Event]]:
    """Runs of events that each end between two characters, with every key up."""
    events: list[_Event] = []
    held: tuple[Key, ...] = ()
    for count, char in enumerate(text, 1):
        for stroke in layout.strokes[char]:
            if stroke.held != held:
                events += [(key, False) for key in held] + [(key, True) for key in stroke.held]
                held = stroke.held
            events += [(stroke.key, True), (stroke.key, False)]
        if len(events) >= _WINDOW or count == len(text):
            yield events + [(key, False) for key in held]
            events, held = [], ()
