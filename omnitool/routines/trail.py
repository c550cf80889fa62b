"""A play's run folder. Every action is in its journal; only the first row and the troubled ones keep their pictures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omnitool.actions import Action
from omnitool.files import write_whole
from omnitool.images import encode_png
from omnitool.runs.step import Effect, Step, omnitool_response
from omnitool.runs.writer import RunWriter
from omnitool.screen import Pixels, Screen

ROWS_WITH_PICTURES = 20
_LAST_ACTIONS = 30
_BULK = ("target", "changed", "before", "after", "code", "wording")


@dataclass
class _Taken:
    words: str
    action: Action
    screen: Screen
    effect: Effect | None = None
    pictures: dict[str, Pixels] = field(default_factory=dict)


class Trail:
    """The executor's Record. Pictures wait in memory until it is known how their row has ended."""

    def __init__(self, writer: RunWriter) -> None:
        self.writer = writer
        self.intents = 0
        """How many actions have been begun."""
        self._taken: list[_Taken] = []
        self._line = self._kept_rows = 0

    def begin_row(self, line: int) -> None:
        self._line, self._taken = line, []

    def begin_action(self, words: str, action: Action, screen: Screen) -> None:
        self._taken = [*self._taken[1 - _LAST_ACTIONS :], _Taken(words, action, screen)]

    def end_action(self, effect: Effect) -> None:
        self._taken[-1].effect = effect

    def journal(self, entry: dict[str, Any]) -> None:
        self.intents += entry.get("event") == "intent"
        brief = {name: value for name, value in entry.items() if name not in _BULK and value not in (None, "", [])}
        self.writer.journal(brief | {"step": 0, "row": self._line})

    async def keep(self, pixels: Pixels, kind: str, index: int) -> str:
        if kind != "read":
            self._taken[-1].pictures[kind] = pixels
            return ""
        path = self.writer.run.folder / f"read_row{self._line}_{self.intents}.png"
        write_whole(path, encode_png(pixels))
        return path.name

    async def end_row(self, troubled: bool) -> Path | None:
        """Returns the row's last screenshot, if it is kept."""
        taken, self._taken = self._taken, []
        if self._kept_rows >= ROWS_WITH_PICTURES or (self._kept_rows and not troubled):
            return None
        self._kept_rows += 1
        last = None
        for one in taken:
            if not one.effect:
                continue
            words = f"Row {self._line}, {one.words}" if self._line else one.words
            response = omnitool_response(words, [one.action])
            step = Step(number=len(self.writer.run.steps) + 1, vlm_response_json=response, actions=[one.action])
            await self.writer.begin_step(step, one.screen)
            names = {kind: await self.writer.keep(pixels, kind, 0) for kind, pixels in one.pictures.items()}
            step.effects = [one.effect.model_copy(update={k: names[k] for k in ("before", "after") if k in names})]
            self.writer.end_step(step)
            last = self.writer.run.screenshot(step)
        return last
