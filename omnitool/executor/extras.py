"""What a guest helper adds. It may be absent, late or hung, and none of that may hold up a step or end a run."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from time import monotonic

from omnitool.actions import Open, Switch
from omnitool.desktop.guest import About, Guest, Node
from omnitool.errors import DesktopError, Surprise, Unsure
from omnitool.screen import Screen
from omnitool.settings import tuned

_IMPATIENT_S = 15
"""After a tree that came late, the next ones are not waited for at all."""
_STARTING_S = 1.5
_OPENING_S = 10
_POLL_S = 0.05


@dataclass(frozen=True)
class Told:
    """About the window in front."""

    nodes: Sequence[Node] = ()
    title: str = ""


class Extras:
    def __init__(self, guest: Guest | None) -> None:
        self.about: About | None = None
        """None while no helper answers."""
        self._guest = guest
        self._impatient_until = 0.0

    async def beside(self, parsing: Awaitable[Screen]) -> tuple[Screen, Told]:
        """The parsed screen, and the tree if it came in time."""
        if not self._guest:
            return await parsing, Told()
        began, reading = monotonic(), asyncio.create_task(self._read(self._guest))
        try:
            screen = await parsing
            if began >= self._impatient_until:
                await asyncio.wait([reading], timeout=max(0, began + tuned.value("tree_wait_s") - monotonic()))
                if not reading.done():
                    self._impatient_until = monotonic() + _IMPATIENT_S
            return screen, reading.result() if reading.done() else Told()
        finally:
            reading.cancel()

    async def _read(self, guest: Guest) -> Told:
        try:
            self.about = self.about or await guest.about()
            title = (await guest.front())[1] if "switch" in self.about.abilities else ""
            return Told(await guest.tree() if "tree" in self.about.abilities else [], title)
        except DesktopError:
            self.about = None
        except Surprise:
            pass
        return Told()

    async def require(self, action: Open | Switch) -> Guest:
        if self._guest and await self._guest.comes_alive(_STARTING_S):
            return self._guest
        self.about = None
        raise Surprise(f"{action.action} needs the guest helper, and none answers; use the desktop's menus or taskbar")


async def bring_up(guest: Guest, action: Open | Switch) -> tuple[str, bool]:
    """The full name of what was opened or switched to, and whether a window of its own now has the focus."""
    try:
        if isinstance(action, Switch):
            return await guest.switch(action.title), True
        before, name = await guest.front(), await guest.open(action.name)
        # The pixels cannot tell: a taskbar button comes long before its window, and a new tab changes very few.
        deadline = monotonic() + _OPENING_S
        while (now := await guest.front()) == before or not now[1]:
            if monotonic() > deadline:
                return name, False
            await asyncio.sleep(_POLL_S)
        return name, True
    except DesktopError as error:
        raise Unsure(f"the action may or may not have arrived: {error}") from None
