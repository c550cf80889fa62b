"""One action on its way through the executor, and its record."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from omnitool.actions import Action
from omnitool.executor.eyes import Sight
from omnitool.executor.risk import Risk
from omnitool.executor.targets import Targets
from omnitool.runs.step import Effect
from omnitool.screen import Pixels


class Record(Protocol):
    def journal(self, entry: dict[str, Any]) -> None:
        """Return once the entry is on disk."""

    async def keep(self, pixels: Pixels, kind: str, index: int) -> str:
        """Save a picture that belongs to the batch's action at `index`, and return its file's name."""


class NoRecord:
    def journal(self, entry: dict[str, Any]) -> None:
        pass

    async def keep(self, pixels: Pixels, kind: str, index: int) -> str:
        return ""


@dataclass
class Turn:
    index: int
    action: Action
    following: Action | None
    targets: Targets
    record: Record
    effect: Effect
    """Filled in as the action goes."""
    intent: str = ""
    risks: list[Risk] = field(default_factory=list)
    """Known before the screen is looked at: a provider's own safety checks."""
    begun: bool = False
    """Whether the intent is on disk, so that something may have been sent."""

    async def begin(self, sight: Sight | None = None) -> None:
        if not self.begun:
            if sight:
                self.effect.wording = sight.wording
                self.effect.before = await self.record.keep(sight.screen.pixels, "before", self.index)
            known = self.effect.model_dump(mode="json", include={"point", "target", "wording", "before"})
            entry = {"event": "intent", "index": self.index, "action": self.action.model_dump(mode="json")}
            self.record.journal(entry | known | {"words": self.effect.action})
        self.begun, self.targets.untouched = True, False

    def report(self, words: str) -> None:
        self.effect.result = "; then ".join(filter(None, (self.effect.result, words)))
