"""What each system has to supply. Every method blocks briefly, and all are called from one thread."""

from collections.abc import Callable
from typing import Protocol

from omnitool.actions import Button, Direction
from omnitool.screen import Point

NO_WAYLAND = (
    "This is a Wayland session, where a program can neither see nor drive other programs' windows. "
    "Log in to an X11 (Xorg) session, or use --desktop sandbox."
)

BURST = 16
"""Characters typed between two looks at the pointer."""

Release = Callable[[], None]


class Hands(Protocol):
    """Points are in the system's own coordinates, which may be negative."""

    def position(self) -> Point | None:
        """None while the system hides it, as on a locked screen."""

    def over_text(self) -> bool: ...

    def move(self, point: Point) -> None: ...

    def click(self, button: Button, count: int) -> None: ...

    def wheel(self, direction: Direction, notches: int) -> None: ...

    def hold_button(self, button: Button) -> Release: ...

    def hold_key(self, key: str) -> Release:
        """Press one key of a chord, or raise Surprise if this keyboard has no such key."""

    def check_typable(self, text: str) -> None: ...

    def type_some(self, text: str) -> int:
        """Type up to BURST characters, and return how many. That is 0 while typing would not be exact."""

    def close(self) -> None: ...
