"""Actions whose result is unknown, so that none is sent a second time unawares."""

from dataclasses import dataclass

from omnitool.actions import Action, Click, Drag, Hover, Scroll, Type
from omnitool.runs.step import Effect
from omnitool.screen import Box

_SAME_PLACE = 16


@dataclass
class Doubt:
    action: Action
    effect: Effect
    shows_result: bool | None = None
    """Whether the screen read differently when it was next seen."""

    def is_repeated_by(self, action: Action, effect: Effect) -> bool:
        point, earlier = effect.point, self.effect.point
        if isinstance(action, Click | Drag) and type(action) is type(self.action) and point and earlier:
            same_text = bool(_text(effect)) and _text(effect) == _text(self.effect)
            return same_text or Box(*point, *point).grown(_SAME_PLACE).holds(earlier)
        if isinstance(action, Type) and isinstance(self.action, Type):
            return action.text.strip() == self.action.text.strip()
        return action == self.action


class Doubts:
    def __init__(self) -> None:
        self._doubts: list[Doubt] = []

    def note(self, action: Action, effect: Effect) -> None:
        """Take in what came of an action: as it ends, or from the record of a run that is resumed."""
        if effect.wording:
            self._compare(effect.wording)
        if effect.guard in ("approved", "repeat"):
            self._doubts = [doubt for doubt in self._doubts if not doubt.is_repeated_by(action, effect)]
        if effect.unknown and not isinstance(action, Hover | Scroll):
            self._doubts.append(Doubt(action, effect))

    def repeated_by(self, action: Action, effect: Effect, wording: str) -> list[Doubt]:
        self._compare(wording)
        return [doubt for doubt in self._doubts if doubt.is_repeated_by(action, effect)]

    def _compare(self, wording: str) -> None:
        for doubt in self._doubts:
            if doubt.shows_result is None:
                doubt.shows_result = doubt.effect.wording not in ("", wording)


def _text(effect: Effect) -> str:
    target = effect.target or {}
    return str(target["content"]) if "ocr" in target.get("source", "") else ""
