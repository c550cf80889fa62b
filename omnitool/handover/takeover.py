"""Passes a person's pointer and keys to a desktop at once, and keeps what they did for the record.

A key is pressed and released in one go, and modifiers are held only along with a button. So `release` frees all.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from time import monotonic

from omnitool.actions import Click, Drag, Input, Scroll, Type
from omnitool.desktop.base import Desktop
from omnitool.errors import InputError, OmnitoolError
from omnitool.executor.gestures import perform
from omnitool.handover.gestures import Gesture, Pointer, RawInput, is_near, joined
from omnitool.keys import parse_chord
from omnitool.screen import Point

MAX_WAITING = 300
"""Each gesture that is not written yet holds a screen in memory."""
_ECHO_S, _ECHO_QUIET_S = 0.7, 0.1
_LAST_EFFECT_S = 1.0


class TakeOver:
    def __init__(self, desktop: Desktop) -> None:
        self.active = True
        self.acted = False
        self.waiting: deque[Gesture] = deque()
        """Closed, and not written yet."""
        self._desktop, self._view = desktop, desktop.view
        self._open: Gesture | None = None
        self._held = AsyncExitStack()
        self._pressed: Pointer | None = None
        self._news = asyncio.Event()

    async def send(self, raw: RawInput) -> None:
        if not self.active:
            return None
        if isinstance(raw, Pointer):
            return await self._point(raw)
        if isinstance(raw, Scroll) and isinstance(raw.target, tuple):
            await self._desktop.move(point := self._on_screen(raw.target))
            raw = raw.model_copy(update={"target": point})
        elif getattr(raw, "target", None) is not None:
            raise InputError("A person's input goes where the pointer or the focus is.")
        if isinstance(raw, Type):
            await self._desktop.check_typable(raw.text)
        await self._note(raw)
        return await perform(self._desktop, raw, None)

    async def release(self) -> None:
        self._pressed = None
        with suppress(OmnitoolError):  # a connection that has broken holds nothing
            await self._held.aclose()

    async def hand_back(self) -> None:
        if not self.active:
            return
        try:
            await self.release()
            if self._open and not isinstance(self._open.action, Type):
                with suppress(OmnitoolError):
                    await self._view.settle(self._open.after, self._open.after.taken + _LAST_EFFECT_S - monotonic())
            await self._close()
        finally:
            self.active = False
            self._news.set()

    async def gestures(self) -> AsyncIterator[Gesture]:
        """Each gesture until the hand-back. One counts as written once the next is asked for."""
        while self.active or self.waiting:
            if self.waiting:
                yield self.waiting[0]
                self.waiting.popleft()
            else:
                self._news.clear()
                await self._news.wait()

    async def _point(self, raw: Pointer) -> None:
        point, pressed = self._on_screen(raw.target), self._pressed
        if raw.action == "down":
            await self.release()
            await self._note(Click(target=point, button=raw.button, hold=raw.hold))
        await self._desktop.move(point)
        if raw.action == "down":
            self._pressed = raw.model_copy(update={"target": point})
            await self._held.enter_async_context(self._desktop.keys_down(parse_chord(raw.hold) if raw.hold else ()))
            await self._held.enter_async_context(self._desktop.button_down(raw.button))
        elif raw.action == "up":
            await self.release()
            clicking = self._open and isinstance(self._open.action, Click)
            if self._open and clicking and pressed and pressed.button == "left" and not is_near(pressed.target, point):
                self._open.action = Drag(target=pressed.target, to=point, hold=pressed.hold)

    async def _note(self, action: Input) -> None:
        gesture = self._open
        if gesture and (both := joined(gesture.action, action, monotonic() - gesture.after.taken)):
            gesture.action, gesture.after = both, self._view.frame()
            return
        if len(self.waiting) >= MAX_WAITING:
            raise InputError(f"{MAX_WAITING} actions wait to be recorded. Hand back, then take over again.")
        await self._close()
        frame = self._view.frame()
        self._open, self.acted = Gesture(action, frame, frame), True

    async def _close(self) -> None:
        if not (gesture := self._open):
            return
        if isinstance(gesture.action, Type):
            # Text is recorded only if it shows, and the Enter that follows may take it away.
            with suppress(OmnitoolError, TimeoutError):
                async with asyncio.timeout(_ECHO_S):
                    await self._view.settle(gesture.after, gesture.after.taken + _ECHO_S - monotonic(), _ECHO_QUIET_S)
        gesture.after, gesture.changed = self._view.frame(), self._view.changes_since(gesture.before)
        self._open = None
        if not (isinstance(gesture.action, Type) and not gesture.action.text):
            self.waiting.append(gesture)
            self._news.set()

    def _on_screen(self, point: Point) -> Point:
        height, width = self._view.pixels.shape[:2]
        return min(max(point[0], 0), width - 1), min(max(point[1], 0), height - 1)
