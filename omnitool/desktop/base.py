"""The Desktop seam."""

from contextlib import AbstractAsyncContextManager
from typing import Protocol

from omnitool.actions import Button, Direction
from omnitool.desktop.guest import Guest
from omnitool.desktop.view import View
from omnitool.keys import Chord
from omnitool.screen import Point


class Desktop(Protocol):
    """Input methods return once the input is sent; `view` shows what came of it."""

    view: View
    guest: Guest | None
    """The helper inside the desktop, if one is set up. It may not be running."""

    @property
    def pointer(self) -> Point | None:
        """Where this client last put the pointer."""

    @property
    def over_text(self) -> bool:
        """Whether the pointer has the I-beam shape that it takes over editable text."""

    async def ready(self) -> None:
        """Return once `view` is live, or raise DesktopError."""

    async def sync(self) -> None:
        """Return once the desktop has proved to be alive, or raise DesktopError."""

    async def move(self, point: Point) -> None: ...

    async def wheel(self, direction: Direction, notches: int) -> None: ...

    async def click(self, button: Button, count: int) -> None: ...

    def button_down(self, button: Button) -> AbstractAsyncContextManager[None]:
        """Hold a button, and release it however the block ends."""

    def keys_down(self, keys: Chord) -> AbstractAsyncContextManager[None]:
        """Hold keys, and release them however the block ends."""

    async def press(self, chord: Chord) -> None: ...

    async def check_typable(self, text: str) -> None:
        """Raise Surprise if the text would not arrive exactly."""

    async def type(self, text: str) -> None: ...
