"""Wakes whoever draws something that has changed."""

import asyncio


class Changes:
    def __init__(self) -> None:
        self._next = asyncio.Event()

    def announce(self, *_: object) -> None:
        self._next.set()
        self._next = asyncio.Event()

    def watch(self) -> asyncio.Event:
        """Set by the next change. Take it before drawing, so that none is missed."""
        return self._next
