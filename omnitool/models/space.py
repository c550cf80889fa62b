"""Between a model's coordinates and the desktop's own."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from omnitool.actions import is_number
from omnitool.models.base import UnusableReply
from omnitool.models.pictures import Size
from omnitool.screen import Box, Point
from omnitool.settings.model import size_of

_PAIR = ", ".join([r"-?(?:0|[1-9][0-9]{0,5})"] * 2)
_QUOTED_OR_PLACE = re.compile(rf'"(?:[^"\\\n]|\\.)*+"|\[{_PAIR}(?:, {_PAIR})?\]')


@dataclass(frozen=True)
class Space:
    name: str
    screen: Size
    picture: Size
    """The size at which the screen is sent."""

    @property
    def _in_pixels(self) -> bool:
        return self.name in ("pixels", "resized")

    @property
    def _extent(self) -> Size:
        if self._in_pixels:
            return self.picture
        return size_of(self.name) or ((1, 1) if self.name == "unit" else (1000, 1000))

    def __str__(self) -> str:
        width, height = self._extent
        if self._in_pixels:
            return f"[x, y] in pixels of the {width}x{height} screenshot"
        order = "[y, x]" if self.name == "1000-yx" else "[x, y]"
        return f"{order}, with x from 0 (left edge) to {width} (right) and y from 0 (top) to {height} (bottom)"

    def point(self, pair: Any) -> Point:
        """Where a model's point is on the screen."""
        x, y = self._on_screen(pair, edge_counts=not self._in_pixels)
        return min(x, self.screen[0] - 1), min(y, self.screen[1] - 1)

    def box(self, corners: Any) -> Box:
        if not isinstance(corners, list | tuple) or len(corners) != 4:
            raise UnusableReply("a region is four numbers: its top left corner, then its bottom right")
        box = Box(*self._on_screen(corners[:2], True), *self._on_screen(corners[2:], True))
        if not box.area:
            raise UnusableReply(f"the region {list(corners)} is empty: give its top left corner, then its bottom right")
        return box

    def show(self, place: Sequence[int]) -> list[float]:
        """A point or a box on the screen, as the model would write it."""
        shown: list[float] = []
        for point in zip(place[::2], place[1::2], strict=True):
            pair = [value * extent / side for value, extent, side in zip(point, self._extent, self.screen, strict=True)]
            shown += [round(value, 3) if self.name == "unit" else round(value) for value in self._ordered(pair)]
        return shown

    def reword(self, text: str) -> str:
        """The executor's words, with their places in this space. What is quoted stays as it is."""
        return _QUOTED_OR_PLACE.sub(lambda m: m[0] if m[0][0] == '"' else str(self.show(json.loads(m[0]))), text)

    def _ordered(self, pair: Sequence[float]) -> Sequence[float]:
        return pair[::-1] if self.name == "1000-yx" else pair

    def _on_screen(self, pair: Any, edge_counts: bool) -> Point:
        if not isinstance(pair, list | tuple) or len(pair) != 2 or not all(map(is_number, pair)):
            raise UnusableReply(f"a point is two numbers: {self}")
        (x, y), (width, height) = self._ordered(pair), self._extent
        if not (0 <= x <= width and 0 <= y <= height) or (not edge_counts and (x == width or y == height)):
            raise UnusableReply(f"{list(pair)} is outside the screen; a point is {self}")
        if self.name != "unit" and max(x, y) <= 1 and (x % 1 or y % 1):
            raise UnusableReply(f"{list(pair)} looks like fractions of the screen; a point is {self}")
        return round(x * self.screen[0] / width), round(y * self.screen[1] / height)
