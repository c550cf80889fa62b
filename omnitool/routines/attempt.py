"""What the parts that play one row share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from omnitool.routines.moves import Move
from omnitool.routines.outcome import RowResult
from omnitool.routines.stage import Stage
from omnitool.routines.typist import Typist
from omnitool.screen import Screen

OnCommit = Callable[[bool], Awaitable[None]]
"""Awaited with True before anything that may commit is sent, and with False if it then proves not to have been."""


@dataclass
class Attempt:
    stage: Stage
    typist: Typist
    values: dict[str, str]
    """The row's, and those read so far."""
    on_commit: OnCommit
    timeout: float
    result: RowResult = field(default_factory=lambda: RowResult(status="failed"))
    move: Move | None = None
    """The one in hand."""
    committed: bool = False
    before_commit: Screen | None = None
    answering: bool = False
    """While the steps for a known pop-up are played."""

    async def commit(self, committed: bool) -> None:
        if committed != self.committed:
            await self.on_commit(committed)
            self.committed = committed
