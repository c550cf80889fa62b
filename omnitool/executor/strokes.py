"""Sends one stroke: aim, ask the guard, record the intent, send, settle, read the effect.

An action is one stroke or several. Each Enter is a stroke of its own, since what it does depends on the screen.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic

from omnitool.actions import Action, Click, Code, Drag, Hover, Input, Key, Open, Scroll, Type, describe
from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import PATIENCE_S, Frame
from omnitool.errors import ParserError, Surprise
from omnitool.executor import effects, gestures, patience
from omnitool.executor.eyes import Eyes, Sight
from omnitool.executor.guard import Blocked, Guard, Oversight
from omnitool.executor.risk import Move, Risk, Tier
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.executor.targets import Spot
from omnitool.executor.turn import Turn
from omnitool.keys import parse_chord
from omnitool.screen import Box, Element, Point

_STAYS_IN_FIELD = {"backspace", "delete", "left", "right", "home", "end", "a", "c", "v", "x", "z"}


class Rehearsed(Exception):
    """A dry run has come to the point of sending."""


@dataclass(frozen=True)
class Landed:
    """What one stroke did."""

    changed: list[Box]
    words: str
    holders: tuple[Element, ...] = ()
    """The elements in which typed text shows."""


@dataclass(frozen=True)
class _Keyboard:
    """Where keys go, as far as the strokes so far tell."""

    window: Box | None = None
    focus: Point | None = None
    typed: str = ""


class Strokes:
    def __init__(self, desktop: Desktop, eyes: Eyes, oversight: Oversight) -> None:
        self.eyes, self.guard = eyes, Guard(oversight, desktop.view)
        self.known = desktop.view.frame()
        """The screen as the batch's author saw it, or as the batch has left it."""
        self._desktop, self._view, self._oversight = desktop, desktop.view, oversight
        self._questions = patience.OpenQuestions()
        self._keyboard = _Keyboard()

    def start_from(self, frame: Frame) -> None:
        """Take what a batch's author saw as known. A window may have come since the last stroke."""
        self.note_changes(self._view.changes_since(self.known))
        self.known = frame

    def note_changes(self, changed: list[Box]) -> None:
        if windows := [box for box in changed if is_window_sized(box)]:
            self._keyboard = _Keyboard(effects.largest(windows)[0])
            self._questions.clear()
        self.known = self._view.frame()

    def require_no_new_window(self) -> None:
        if window := self._new_window():
            raise Surprise(f"a window has appeared or changed at {list(window)} since the screen was last seen")

    async def heed_person(self) -> None:
        control, before = self._oversight.control, self._view.frame()
        if control.paused:
            await control.wait_while_paused()
            if self._view.changes_since(before):
                self._keyboard = _Keyboard()
                raise Blocked("interrupted", "the screen changed during a pause")
        if control.messages:
            raise Blocked("interrupted", "the user has sent a message")

    async def permit(
        self, turn: Turn, stroke: Input | Open | Code | None, *spots: Spot | None, known: Risk | None = None
    ) -> Sight:
        """Return once the stroke may be sent, with the action's intent on disk. None has no risk of its own."""
        sight = await self.eyes.current()
        spot, drop = (*spots, None, None)[:2]
        point = spot.point if spot else None
        under = (spot.element or sight.screen.element_at(spot.point)) if spot else None
        risks = [known] if known else []
        if not turn.begun:
            if spot and isinstance(turn.action, Input):
                turn.effect.action = describe(turn.action, str(spot))
            turn.effect.point, turn.effect.target = point, under.to_wire(sight.screen.box) if under else None
            risks += [*turn.risks, self.guard.risk_of_repeat(turn.action, point, under, sight)]
        if stroke:
            focus = self._keyboard.focus
            field = under if spot else sight.screen.element_at(focus) if focus else None
            risks.append(self.guard.risk(self._move(turn, stroke, sight, point, drop.point if drop else None), field))
        if self._oversight.dry_run:
            notes = [f"{risk.tier}: {risk.reason}" for risk in risks if risk.tier is not Tier.ORDINARY]
            raise Rehearsed("; ".join(["not sent (dry run)", *notes]))
        words = turn.effect.action
        if stroke and turn.begun:
            words = f"{describe(stroke)}, as part of: {words}"
        if await self.guard.clear(words, risks, sight, point):
            turn.effect.guard = "approved"
            self.guard.settle_doubt(turn.action, point, under)
        await turn.begin(sight)
        return sight

    def is_ordinary(self, turn: Turn, stroke: Input, sight: Sight, typed: str) -> bool:
        move = replace(self._move(turn, stroke, sight, None, None), typed=typed)
        return self.guard.risk(move, None).tier is Tier.ORDINARY

    async def send(self, turn: Turn, stroke: Input, following: Action | None, hurried: bool = False) -> Landed:
        """`hurried` is for a stroke within an action, which often shows nothing."""
        await self.heed_person()
        spot, drop = await self._aim(turn, stroke)
        sight = await self.permit(turn, stroke, spot, drop)
        before = self._view.frame()
        if spot:
            await gestures.approach(self._desktop, spot.point, keys_follow=patience.is_blind(following))
            if isinstance(stroke, Type):
                await self._focus(spot)
            before = before if isinstance(stroke, Hover) else self._view.frame()
        await self._perform(stroke, drop)
        sent = monotonic()

        watch = patience.GLANCE_S if hurried else patience.patience(stroke, following, self._desktop.over_text)
        changed = await self._view.settle(before, watch, patience.quiet(stroke, following))
        if not changed and watch == PATIENCE_S:
            await self._desktop.sync()  # a frozen server also shows no change
        self._track(stroke, spot, sight, changed)
        self._questions.note(stroke, spot.point if spot else None, sent, changed)
        turn.effect.changed = effects.largest(turn.effect.changed + changed)
        if isinstance(stroke, Click) and not changed:
            if self._desktop.over_text:
                return Landed(changed, "the caret was placed")
            if spot and spot.element and patience.is_blind(following):
                raise Surprise("nothing changed, so the keys that follow were not sent")
        return await self.read_effect(turn, stroke, sight, changed)

    async def read_effect(self, turn: Turn, stroke: Action, before: Sight, changed: list[Box]) -> Landed:
        typed = stroke.text if isinstance(stroke, Type) and stroke.text.strip() else ""
        with suppress(ParserError):  # the stroke has arrived, which must be recorded whatever happens next
            after = (await self.eyes.current()).screen
            if typed:
                turn.effect.echo, holders = effects.read_back(typed, after, changed)
                if PLACEHOLDER.search(typed) and changed:
                    turn.effect.echo, holders = "unreadable", []
                words = effects.echo_in_words(turn.effect.echo, holders)
                return Landed(changed, f"{effects.where(changed)}; {words}" if changed else words, tuple(holders))
            turn.effect.appeared = effects.new_texts(before.screen, after, changed)[:20]
            return Landed(changed, effects.in_words(before.screen, after, changed))
        return Landed(changed, effects.where(changed))

    def _move(
        self, turn: Turn, stroke: Input | Open | Code, sight: Sight, point: Point | None, drop: Point | None
    ) -> Move:
        keyboard = self._keyboard
        context = keyboard.window, keyboard.focus, keyboard.typed, sight.title
        return Move(stroke, sight.screen, point, drop, turn.intent, *context)

    async def _perform(self, stroke: Input, drop: Spot | None) -> None:
        if not (isinstance(stroke, Type) and PLACEHOLDER.search(stroke.text)):
            return await gestures.perform(self._desktop, stroke, drop.point if drop else None)
        text, self.eyes.masker.typing = self._oversight.secrets.expand(stroke.text), True
        try:
            await self._desktop.check_typable(text)
            return await gestures.perform(self._desktop, stroke.model_copy(update={"text": text}), None)
        except Surprise as surprise:  # its message may quote a piece of the text
            raise type(surprise)(
                "the secret could not be typed whole; this desktop may need its guest helper"
            ) from None

    def _track(self, stroke: Input, spot: Spot | None, sight: Sight, changed: list[Box]) -> None:
        keyboard = self._keyboard
        if spot and not isinstance(stroke, Hover | Scroll):
            keyboard = replace(keyboard, focus=spot.point, typed="")
        if isinstance(stroke, Type):
            field = sight.screen.element_at(keyboard.focus) if keyboard.focus and "\t" not in stroke.text else None
            for secret in self._oversight.secrets.named_in(stroke.text):
                place = field.box if field and field.role == "field" else None
                self.eyes.masker.learn(secret, self._view.pixels, changed, place)
            typed = ("" if stroke.overwrite else keyboard.typed) + stroke.text
            keyboard = replace(keyboard, typed=typed, focus=None if "\t" in stroke.text else keyboard.focus)
        elif patience.is_blind(stroke):
            chord = parse_chord(stroke.keys) if isinstance(stroke, Key) else ("alt",)
            if chord[-1] not in _STAYS_IN_FIELD or {"alt", "win"} & set(chord):
                keyboard = _Keyboard(keyboard.window)
        self._keyboard = keyboard
        self.note_changes(changed)
        if isinstance(stroke, Type):  # a list of completions does not take the text away
            self._keyboard = replace(self._keyboard, typed=keyboard.typed)

    async def _focus(self, spot: Spot) -> None:
        before = self._view.frame()
        took = await gestures.focus(self._desktop)
        if spot.element and spot.element.role not in ("field", "dropdown"):
            opened = spot.element.role == "button" and any(map(is_window_sized, self._view.changes_since(before)))
            if opened or not took:
                raise Surprise(f"{spot} was clicked, but it does not take text, so nothing was typed")

    async def _aim(self, turn: Turn, stroke: Input) -> tuple[Spot | None, Spot | None]:
        """Where the stroke starts and, for a drag, ends; or a Surprise if it no longer fits the screen."""
        target, targets = getattr(stroke, "target", None), turn.targets
        spot = None if target is None else await targets.resolve(target, for_typing=isinstance(stroke, Type))
        drop = await targets.resolve(stroke.to) if isinstance(stroke, Drag) else None
        if targets.untouched and await self._await_slow_answer(stroke, spot) and spot:
            spot = await targets.resolve(target)
        if isinstance(turn.action, Type) and not turn.begun:
            self._oversight.secrets.named_in(turn.action.text)
            await self._desktop.check_typable(turn.action.text)
        # Later in a batch, a target that was found is proof enough that the screen is the one meant.
        if patience.is_blind(stroke) or (isinstance(stroke, Type) and targets.untouched and targets.seen):
            self.require_no_new_window()
        return spot, drop

    async def _await_slow_answer(self, stroke: Input, spot: Spot | None) -> bool:
        """Before an earlier batch's click is repeated, give that click the rest of its time. True if it had any."""
        if not (due := self._questions.due(stroke, spot.point if spot else None)):
            return False
        while not self._new_window() and (left := due - monotonic()) > 0:
            await self._view.next_update(left)
        if self._new_window():
            self._questions.clear()
            raise Surprise("the same action was sent a moment ago and has now taken effect, so it was not repeated")
        return True

    def _new_window(self) -> Box | None:
        return next(filter(is_window_sized, self._view.changes_since(self.known)), None)
