"""Runs a batch: resolve the target, check the screen, record the intent, send, settle, record the effect."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

from omnitool.actions import (
    Action,
    Click,
    Done,
    Drag,
    Expect,
    Fail,
    Hover,
    Input,
    Key,
    Open,
    Scroll,
    Switch,
    Type,
    Wait,
    describe,
)
from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import PATIENCE_S, QUIET_S, Frame
from omnitool.errors import Surprise
from omnitool.executor import gestures
from omnitool.executor.extras import Extras, bring_up
from omnitool.executor.eyes import Eyes, Sight
from omnitool.executor.labels import shows_text
from omnitool.executor.targets import Spot, Targets
from omnitool.keys import MODIFIERS, parse_chord
from omnitool.parser import Parser
from omnitool.runs.step import Effect
from omnitool.screen import Box, Point

Journal = Callable[[dict[str, Any]], None]

_GLANCE_S = 0.3
"""The watch for an action that often shows nothing, and the quiet needed before typing blind."""
_WAIT_S = 10
_SAME_PLACE = 16
_CARET_KEYS = {"left", "right", "up", "down", "home", "end", "tab", "capslock", "numlock", *MODIFIERS}


@dataclass(frozen=True)
class _OpenQuestion:
    """A click or key that has had no answer so far, though a window may be on its way."""

    what: Point | str
    until: float

    def repeated_by(self, what: Point | str) -> bool:
        if isinstance(what, str) or isinstance(self.what, str):
            return what == self.what
        return Box(*what, *what).grown(_SAME_PLACE).holds(self.what)


class Executor:
    def __init__(self, desktop: Desktop, parser: Parser, journal: Journal = lambda entry: None) -> None:
        self._extras = Extras(desktop.guest)
        self.eyes = Eyes(desktop.view, parser, self._extras)
        self._desktop, self._view, self._journal = desktop, desktop.view, journal
        self._open_questions: list[_OpenQuestion] = []
        self._known = self._view.frame()
        """The screen as the batch's author saw it, or as the batch has left it."""

    async def look(self) -> Sight:
        await self._desktop.ready()
        return await self.eyes.look_at_rest()

    async def run(self, actions: Sequence[Action], seen: Sight | None = None) -> AsyncIterator[Effect]:
        """Yield each action's effect, up to the first surprise, `done` or `fail`. Marks refer to `seen`."""
        targets = Targets(self.eyes, seen, PATIENCE_S)
        self._known = seen.frame if seen else self._view.frame()
        for index, (action, following) in enumerate(zip(actions, [*actions[1:], None], strict=True)):
            began = monotonic()
            try:
                await self._desktop.ready()
                effect = await self._act(index, action, following, targets)
            except Surprise as surprise:
                effect = Effect(action=describe(action), result=f"stopped: {surprise}", surprise=True)
            effect.seconds = round(monotonic() - began, 3)
            self._journal({"event": "effect", "index": index} | effect.model_dump(mode="json"))
            yield effect
            if effect.surprise or isinstance(action, Done | Fail):
                return

    async def _act(self, index: int, action: Action, following: Action | None, targets: Targets) -> Effect:
        if isinstance(action, Input):
            return await self._send(index, action, following, targets)
        if isinstance(action, Open | Switch):
            return await self._through_helper(index, action, targets)
        self._journal({"event": "intent", "index": index, "action": action.model_dump(mode="json")})
        match action:
            case Wait():
                result = _in_words(await self._wait(action.seconds))
            case Expect():
                await self._expect(action)
                result = "it is on the screen"
            case Done():
                self._require_no_new_window()
                result = action.answer
            case Fail():
                result = action.reason
        self._known, targets.untouched = self._view.frame(), False
        return Effect(action=describe(action), result=result)

    async def _send(self, index: int, action: Input, following: Action | None, targets: Targets) -> Effect:
        spot, drop = await self._aim(action, targets)
        point = spot.point if spot else None
        self._journal({"event": "intent", "index": index, "action": action.model_dump(mode="json"), "point": point})
        targets.untouched = False
        before = self._view.frame()
        if spot:
            await gestures.approach(self._desktop, spot.point, keys_follow=_is_blind(following))
            if isinstance(action, Type):
                await self._focus(spot)
            before = before if isinstance(action, Hover) else self._view.frame()
        await gestures.perform(self._desktop, action, drop.point if drop else None)
        sent = monotonic()

        patience = self._patience(action, following)
        changed = await self._view.settle(before, patience, _quiet(action, following))
        if not changed and patience == PATIENCE_S:
            await self._desktop.sync()  # a frozen server also shows no change
        self._known = self._view.frame()
        if any(map(is_window_sized, changed)):
            self._open_questions.clear()
        elif (what := _what_it_asks(action, spot)) and not _is_answer(changed, point):
            self._open_questions.append(_OpenQuestion(what, sent + PATIENCE_S))

        effect = Effect(action=describe(action, str(spot or "")), result=_in_words(changed), point=point)
        effect.changed = _largest(changed)
        if isinstance(action, Click) and not changed:
            if self._desktop.over_text:
                effect.result = "the caret was placed"
            elif spot and spot.element and _is_blind(following):
                effect.result, effect.surprise = "stopped: nothing changed, so the keys that follow were not sent", True
        return effect

    async def _through_helper(self, index: int, action: Open | Switch, targets: Targets) -> Effect:
        guest = await self._extras.require(action)
        self._journal({"event": "intent", "index": index, "action": action.model_dump(mode="json")})
        targets.untouched, before = False, self._view.frame()
        self._view.note_input()
        name, in_front = await bring_up(guest, action)
        await self._desktop.sync()
        # A new window has the focus before it is drawn, and is drawn in stages.
        patience = PATIENCE_S if in_front and isinstance(action, Open) else _GLANCE_S
        changed = await self._view.settle(before, patience, _GLANCE_S)
        self._known = self._view.frame()
        self._open_questions.clear()
        effect = Effect(action=describe(action, name), result=_in_words(changed), changed=_largest(changed))
        if not in_front:
            effect.result, effect.surprise = "stopped: it was started, but no new window has come to the front", True
        return effect

    async def _focus(self, spot: Spot) -> None:
        if not await gestures.focus(self._desktop) and spot.element and spot.element.role not in ("field", "dropdown"):
            raise Surprise(f"{spot} does not take text, so nothing was typed")

    async def _aim(self, action: Input, targets: Targets) -> tuple[Spot | None, Spot | None]:
        """Where the action starts and, for a drag, ends; or a Surprise if it no longer fits the screen."""
        target = getattr(action, "target", None)
        spot = None if target is None else await targets.resolve(target, for_typing=isinstance(action, Type))
        drop = await targets.resolve(action.to) if isinstance(action, Drag) else None
        if targets.untouched and await self._await_slow_answer(_what_it_asks(action, spot)) and spot:
            spot = await targets.resolve(target)
        if isinstance(action, Type):
            await self._desktop.check_typable(action.text)
        # Later in a batch, a target that was found is proof enough that the screen is the one meant.
        if _is_blind(action) or (isinstance(action, Type) and targets.untouched and targets.seen):
            self._require_no_new_window()
        return spot, drop

    async def _await_slow_answer(self, what: Point | str | None) -> bool:
        """Before an earlier batch's click is repeated, give that click the rest of its time. True if it had any."""
        self._open_questions = [question for question in self._open_questions if question.until > monotonic()]
        repeats = [question for question in self._open_questions if what and question.repeated_by(what)]
        while repeats and not self._new_window() and (left := repeats[-1].until - monotonic()) > 0:
            await self._view.next_update(left)
        if repeats and self._new_window():
            self._open_questions.clear()
            raise Surprise("the same action was sent a moment ago and has now taken effect, so it was not repeated")
        return bool(repeats)

    def _patience(self, action: Input, following: Action | None) -> float:
        """How long to watch a screen that shows no reaction."""
        shows_little = (
            isinstance(action, Hover | Scroll)
            or (isinstance(action, Click) and action.button == "left" and self._desktop.over_text)
            or (isinstance(action, Key) and not _may_open_window(action))
        )
        # These wait for what they need, so a calculator's key that shows nothing does not hold up the next.
        next_waits = isinstance(following, Expect | Wait) or isinstance(getattr(following, "target", None), str | int)
        return _GLANCE_S if shows_little or next_waits else PATIENCE_S

    def _new_window(self) -> Box | None:
        return next(filter(is_window_sized, self._view.changes_since(self._known)), None)

    def _require_no_new_window(self) -> None:
        if window := self._new_window():
            raise Surprise(f"a window has appeared or changed at {list(window)} since the screen was last seen")

    async def _wait(self, seconds: float | None) -> list[Box]:
        await asyncio.sleep(seconds or 0)
        return await self._view.settle(self._known, _WAIT_S if seconds is None else 0)

    async def _expect(self, action: Expect) -> None:
        deadline = monotonic() + action.seconds
        while not shows_text((sight := await self.eyes.look()).screen, action.text):
            now = Frame(sight.screen.pixels, 0)  # taken before any ticker, since the text may come in a ticking place
            if monotonic() > deadline or not await self._view.settle(now, deadline - monotonic()):
                raise Surprise(f'"{action.text}" did not appear within {action.seconds:g} s')


def _quiet(action: Input, following: Action | None) -> float:
    """How long the screen has to be still before the next action."""
    if _is_blind(following) and _may_open_window(action):
        return _GLANCE_S  # a menu closes at once and its dialog opens later; keys sent in between would go astray
    return gestures.VALIDATION_S if isinstance(action, Type) and isinstance(following, Key | Click) else QUIET_S


def _is_blind(action: Action | None) -> bool:
    """Whether the action goes to whichever window has the focus."""
    return isinstance(action, Key) or (isinstance(action, Type) and action.target is None)


def _may_open_window(action: Input) -> bool:
    if isinstance(action, Key):
        chord = parse_chord(action.keys)
        switches_window = "alt" in chord or "win" in chord
        return switches_window or not (chord[-1] in _CARET_KEYS or chord in (("ctrl", "c"), ("ctrl", "a")))
    return isinstance(action, Click) or (isinstance(action, Type) and action.enter)


def _what_it_asks(action: Input, spot: Spot | None) -> Point | str | None:
    if isinstance(action, Click) and spot:
        return spot.point
    return action.keys.lower() if isinstance(action, Key) and _may_open_window(action) else None


def _is_answer(changed: list[Box], point: Point | None) -> bool:
    """A control that changes under the pointer may only be showing that it has the focus."""
    return bool(changed) and not (point and any(box.grown(_SAME_PLACE).holds(point) for box in changed))


def _largest(changed: list[Box]) -> list[Box]:
    return sorted(changed, key=lambda box: -box.area)[:8]


def _in_words(changed: list[Box]) -> str:
    if not changed:
        return "no visible change"
    largest = _largest(changed)[:3]
    if is_window_sized(largest[0]):
        return f"a large area changed at {list(largest[0])}"
    return f"small changes at {', '.join(str(list(box)) for box in largest)}"
