"""From a target to the point to act on, on the screen as it is now."""

from dataclasses import dataclass
from time import monotonic

from omnitool.actions import Target
from omnitool.errors import Surprise
from omnitool.executor.eyes import Eyes, Sight
from omnitool.executor.labels import find_label
from omnitool.executor.marks import find_again, landmarks
from omnitool.screen import Box, Element, Point

_AROUND_POINT = 12


@dataclass(frozen=True)
class Spot:
    point: Point
    element: Element | None = None

    @classmethod
    def on(cls, element: Element) -> "Spot":
        return cls(element.box.centre, element)

    def __str__(self) -> str:
        return f"{self.element} at {list(self.point)}" if self.element else str(list(self.point))


@dataclass
class Targets:
    """Resolves the targets of one batch."""

    eyes: Eyes
    seen: Sight | None
    """What the batch's author saw, if anything."""
    patience: float
    untouched: bool = True
    """Whether none of the batch has been sent, so that any change is news to its author."""

    async def resolve(self, target: Target, for_typing: bool = False) -> Spot:
        if isinstance(target, str):
            return await self._label(target, for_typing)
        return await self._mark(target) if isinstance(target, int) else self._point(target)

    def _point(self, point: Point) -> Spot:
        screen = Box.of(self.eyes.view.pixels)
        if not screen.holds(point):
            raise Surprise(f"{list(point)} is outside the screen, which is {screen.width}x{screen.height}")
        if self.seen and self.untouched and self._changed(self.seen, Box(*point, *point).grown(_AROUND_POINT)):
            raise Surprise(f"the screen at {list(point)} has changed since the screenshot")
        return Spot(point)

    async def _mark(self, mark: int) -> Spot:
        if not self.seen or mark >= len(self.seen.screen.elements):
            raise Surprise(f"there is no mark {mark} on the screenshot")
        return await self._again(self.seen, self.seen.screen.elements[mark])

    async def _again(self, seen: Sight, element: Element) -> Spot:
        around = landmarks(element, seen.screen, self.untouched)
        if not self._changed(seen, element.box, *(other.box for other in around)):
            return Spot.on(element)
        now = await self.eyes.current()
        if found := find_again(element, seen.screen, now.screen, self.untouched):
            return Spot.on(found)
        raise Surprise(f"{Spot.on(element)} is gone, or what surrounds it has changed")

    async def _label(self, label: str, for_typing: bool) -> Spot:
        if self.seen and self.untouched:
            try:
                element = find_label(self.seen.screen, label, for_typing)
            except Surprise:
                pass  # it may have come since
            else:
                return await self._again(self.seen, element)
        deadline = monotonic() + self.patience
        now = await self.eyes.current()
        while True:
            try:
                return Spot.on(find_label(now.screen, label, for_typing))
            except Surprise:
                # The window that the last action asked for may be slow to open.
                if monotonic() > deadline or not await self.eyes.view.settle(now.frame, deadline - monotonic()):
                    raise
            now = await self.eyes.look()

    def _changed(self, sight: Sight, *boxes: Box) -> bool:
        return any(self.eyes.view.changes_since(sight.frame, box) for box in boxes)
