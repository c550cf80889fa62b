"""The blocking half of the local desktop. It runs on the worker, so nothing comes between a check and its input."""

from collections.abc import Callable
from contextlib import ExitStack
from time import monotonic
from typing import TypeVar

from omnitool.desktop.local.corner import CornerWatch
from omnitool.desktop.local.geometry import Layout
from omnitool.desktop.local.hands import Hands, Release
from omnitool.errors import DesktopError, Surprise
from omnitool.screen import Pixels, Point

_LAYOUT_EVERY_S = 0.25
_RESIZED = "the screen's resolution or monitors have just changed, so the pointer was not used"
T = TypeVar("T")


class Station:
    hands: Hands
    layout: Layout

    def __init__(self, display: str | None) -> None:
        self.armed = False
        """Set by the first input or wait for rest. A mere viewer, such as the UI's live picture, is never stopped."""
        self.thrown = False
        self.over_text = False
        self._display = display
        self._aim: tuple[Layout, Point] | None = None
        self._corners = CornerWatch()
        self._layout_read = 0.0
        self._held: list[ExitStack] = []
        self._closing = ExitStack()

    def open(self, make_hands: Callable[[], Hands]) -> None:
        from omnitool.desktop.local.camera import Camera  # needs the extra

        self.hands = make_hands()
        self._closing.callback(self.hands.close)
        self._camera = Camera(self._display)
        self._closing.callback(self._camera.close)
        self._read_layout()
        self.watch()

    def close(self) -> None:
        for held in self._held:
            self._closing.push(held)
        self._closing.close()

    def look(self) -> tuple[Layout, Pixels | None]:
        if monotonic() - self._layout_read > _LAYOUT_EVERY_S:
            self._read_layout()
        self.over_text = self.hands.over_text()
        try:
            return self.layout, self._camera.picture(self.layout)
        except DesktopError:  # perhaps the screen has just shrunk
            self._read_layout()
            return self.layout, self._camera.picture(self.layout)

    def watch(self) -> None:
        if (point := self.hands.position()) is None:
            return
        if self._corners.thrown(point, layout := self.layout) and self.armed:
            self._read_layout()
            self.thrown |= layout == self.layout

    def guarded(self, send: Callable[[], T]) -> T | None:
        """Send nothing after a throw, not even the move that would take the pointer out of the corner."""
        self.watch()
        return None if self.thrown else send()

    def move(self, pixel: Point, seen: Layout) -> None:
        self._read_layout()
        if seen != self.layout:
            raise Surprise(_RESIZED)
        if (point := seen.to_system(pixel)) is None:
            raise Surprise(f"{list(pixel)} is on none of the monitors")
        self._aim = seen, point
        self._put(point)

    def aim(self) -> None:
        """Before a button or the wheel: the person may have nudged the mouse since our move."""
        if not self._aim:
            return
        layout, point = self._aim
        self._read_layout()
        if layout != self.layout:
            self._aim = None
            raise Surprise(_RESIZED)
        if self.hands.position() != point:
            self._put(point)

    def hold(self, held: ExitStack, presses: list[Callable[[], Release]]) -> None:
        self._held.append(held)
        for press in presses:
            held.callback(press())

    def release(self, held: ExitStack) -> None:
        self._held = [other for other in self._held if other is not held]
        held.close()

    def _put(self, point: Point) -> None:
        self._corners.expect(point)
        self.hands.move(point)
        self.watch()

    def _read_layout(self) -> None:
        self.layout, self._layout_read = self._camera.layout(), monotonic()
