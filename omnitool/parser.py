"""The Parser seam."""

from typing import Protocol

from omnitool.screen import Pixels, Screen


class Parser(Protocol):
    async def parse(self, pixels: Pixels) -> Screen: ...
