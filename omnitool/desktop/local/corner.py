"""The emergency stop: the person throws the pointer into a corner."""

from omnitool.desktop.local.geometry import Layout
from omnitool.errors import Stopped
from omnitool.screen import Point


class Cornered(Stopped):
    def __init__(self) -> None:
        super().__init__("Stopped, because the pointer was thrown into a corner of the screen.")


class CornerWatch:
    """Tells the person's moves from ours and from the system's."""

    def __init__(self) -> None:
        self._layout: Layout | None = None
        self._last: Point | None = None
        self._ours: list[Point] = []

    def expect(self, point: Point) -> None:
        """We are moving the pointer there. Some systems report the move only a moment later."""
        self._ours.append(point)

    def thrown(self, point: Point, layout: Layout) -> bool:
        # A pointer that lay in a corner from the start, or that a shrinking screen pushed there, was not thrown.
        moved = point != self._last and layout == self._layout
        self._last, self._layout = point, layout
        if point in self._ours:
            self._ours = [] if point == self._ours[-1] else self._ours[self._ours.index(point) + 1 :]
            return False
        return moved and layout.in_corner(point)
