"""Sends one stroke: aim, ask the guard, record the intent, send, settle, read the effect.

An action is one stroke or several. Each Enter is a stroke of its own, since what it does depends on the screen.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

from omnitool.actions import Action, Click, Code, Drag, Hover, Input, Key, Open, Type, describe
from omnitool.desktop.base import Desktop
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import Frame
from omnitool.errors import ParserError, Surprise
from omnitool.executor import effects, gestures, patience
from omnitool.executor.eyes import Eyes, Sight
from omnitool.executor.focus import Focus
from omnitool.executor.guard import Blocked, Guard, Oversight
from omnitool.executor.risk import Move, Risk, Tier
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.executor.targets import Spot
from omnitool.executor.turn import Turn
from omnitool.executor.watch import Watch
from omnitool.screen import Box, Element, Point, Screen

_NOT_WHOLE = "the secret may not have been typed whole; this desktop may need its guest helper"
PREEMPTED = "a window has appeared since the click, so nothing was typed"
_STAGES = 4  # in which a slow window may be drawn


class Rehearsed(Exception):
    """A dry run has come to the point of sending."""


@dataclass(frozen=True)
class Landed:
    """What one stroke did."""

    changed: list[Box]
    words: str
    holders: tuple[Element, ...] = ()
    """The elements in which typed text shows."""


class Strokes:
    def __init__(self, desktop: Desktop, eyes: Eyes, oversight: Oversight) -> None:
        self.eyes, self.guard = eyes, Guard(oversight, desktop.view)
        self._desktop, self._view, self._oversight = desktop, desktop.view, oversight
        self._watch, self._focus = Watch(desktop), Focus()
        self._last: Input | None = None

    @property
    def known(self) -> Frame:
        return self._watch.known

    def start_from(self, frame: Frame) -> None:
        """Take what a batch's author saw as known. A window may have come since the last stroke."""
        self.note_changes(self._watch.news())
        self._watch.start_from(frame)

    def note_changes(self, changed: list[Box]) -> None:
        if self._watch.note(changed):
            self._focus = Focus()

    async def require_no_new_window(self) -> None:
        for _ in range(_STAGES):
            await self.eyes.current()  # first, since a window may come during a parse
            if not (late := await self._watch.late_answer()):
                break
            self._note_answer(self.known, late)
        if window := self._watch.new_window():
            raise Surprise(f"a window has appeared or changed at {list(window)} since the screen was last seen")

    async def heed_person(self) -> None:
        control, before = self._oversight.control, self._view.frame()
        if control.paused:
            await control.wait_while_paused()
            if self._view.changes_since(before):
                self._focus = Focus()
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
            risks += [*turn.risks, self.guard.risk_of_repeat(turn.action, turn.effect, sight)]
        if stroke:
            focus = self._focus.point
            field = under if spot else sight.screen.element_at(focus) if focus else None
            risks.append(self.guard.risk(self._move(turn, stroke, sight, point, drop.point if drop else None), field))
        if self._oversight.dry_run:
            notes = [f"{risk.tier}: {risk.reason}" for risk in risks if risk.tier is not Tier.ORDINARY]
            raise Rehearsed("; ".join(["not sent (dry run)", *notes]))
        words = turn.effect.action
        if stroke and turn.begun:
            words = f"{describe(stroke)}, as part of: {words}"
        if await self.guard.clear(words, risks, sight, point, on_screen=not isinstance(stroke, Code)):
            turn.effect.guard = "approved"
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
            if isinstance(stroke, Type) and spot.element and spot.element.role == "field":
                await self._desktop.move(spot.point)  # its click is not judged, so a highlight does no harm
            else:
                await self._watch.approach(spot.point, keys_follow=patience.is_blind(following))
            if isinstance(stroke, Type):
                await self._click_into(spot, sight)
            before = before if isinstance(stroke, Hover) else self._view.frame()
        over_text, self._last = self._desktop.over_text, stroke
        was_in_text = over_text if spot else self._focus.in_text
        async with self._expanded(stroke, spot, sight, before) as sent:
            await gestures.perform(self._desktop, sent, drop.point if drop else None, self._receiver(spot, sight))
            async with self.eyes.reading_ahead(before):
                changed = await self._watch.answer(stroke, spot, following, before, hurried)
        self._focus = self._focus.after(stroke, spot.point if spot else None, over_text)
        self._note_answer(before, changed)
        element = spot.element if spot else None
        if isinstance(stroke, Click) and not changed:
            if self._desktop.over_text:
                return Landed(changed, "the caret was placed")
            if element and patience.is_blind(following):
                raise Surprise("nothing changed, so the keys that follow were not sent")
        if isinstance(stroke, Key) and not changed and not patience.may_open_window(stroke):
            return Landed(changed, "sent; no visible change, as is usual for this key")
        landed, more = await self.read_effect(turn, stroke, sight, changed), changed
        if isinstance(stroke, Type) and turn.effect.echo in ("differs", "partly") and self._watch.news():
            more = await self._view.settle(before, 0, patience.glance())  # it was still arriving
        elif changed and not hurried and patience.lingers(stroke, element, following, turn.effect.appeared):
            more = await self._watch.linger(before, changed)
        if more is not changed:
            self._note_answer(before, more)
            landed = await self.read_effect(turn, stroke, sight, more)
        if isinstance(stroke, Type) and was_in_text and turn.effect.echo in ("shown", "partly"):
            self._focus = self._focus.having_shown(stroke.text)
        turn.effect.changed = effects.largest(turn.effect.changed + landed.changed)
        return landed

    async def read_effect(self, turn: Turn, stroke: Action, before: Sight, changed: list[Box]) -> Landed:
        typed = stroke.text if isinstance(stroke, Type) and stroke.text.strip() else ""
        with suppress(ParserError):  # the stroke has arrived, which must be recorded whatever happens next
            after = (await self.eyes.current()).screen
            if typed:
                turn.effect.echo, holders = effects.read_back(typed, after, changed, before.screen)
                if PLACEHOLDER.search(typed) and changed:
                    turn.effect.echo, holders = "unreadable", []
                words = effects.echo_in_words(turn.effect.echo, holders)
                return Landed(changed, f"{effects.where(changed)}; {words}" if changed else words, tuple(holders))
            turn.effect.appeared = effects.new_texts(before.screen, after, changed)[:20]
            return Landed(changed, effects.in_words(before.screen, after, changed))
        return Landed(changed, effects.where(changed))

    def _note_answer(self, before: Frame, changed: list[Box]) -> None:
        """Text that scrolls or is selected is a large change too, but leaves the focus where it is."""
        focus, stroke = self._focus, self._last
        into_text = focus.in_text and patience.only_selects(stroke)
        may_be_window = not into_text and self._watch.has_frame(before, changed)
        if self._watch.note(changed) and (may_be_window or not focus.in_text):
            self._focus = focus.in_new_window(stroke)

    def _move(
        self, turn: Turn, stroke: Input | Open | Code, sight: Sight, point: Point | None, drop: Point | None
    ) -> Move:
        context = self._watch.window, self._focus.point, self._focus.typed, sight.title
        move = Move(stroke, sight.screen, point, drop, turn.intent, *context)
        return replace(move, in_text=self._focus.in_text, steered=self._focus.steered)

    def _receiver(self, spot: Spot | None, sight: Sight) -> Element | None:
        point = spot.point if spot else self._focus.point
        return sight.screen.element_at(point) if point else None

    @asynccontextmanager
    async def _expanded(self, stroke: Input, spot: Spot | None, sight: Sight, before: Frame) -> AsyncIterator[Input]:
        """The stroke with its secrets' values. Their look is learned however the typing ends."""
        if not isinstance(stroke, Type) or not (secrets := self._oversight.secrets.named_in(stroke.text)):
            yield stroke
            return
        text = self._oversight.secrets.expand(stroke.text)
        field = None if "\t" in text else self._receiver(spot, sight)
        try:
            await self._desktop.check_typable(text)
            yield stroke.model_copy(update={"text": text})
            await self._view.still(patience.glance())
        except Surprise as surprise:  # its message may quote a piece of the text
            raise type(surprise)(_NOT_WHOLE) from None
        finally:
            place = field.box if field and field.role == "field" else None
            for secret in secrets:
                self.eyes.masker.learn(secret, self._view.pixels, self._view.changes_since(before), place)

    async def _click_into(self, spot: Spot, sight: Sight) -> None:
        before = self._view.frame()
        took = await gestures.focus(self._desktop)
        if spot.element and spot.element.role not in ("field", "dropdown"):
            opened = spot.element.role == "button" and any(map(is_window_sized, self._view.changes_since(before)))
            if opened or not took:
                raise Surprise(f"{spot} was clicked, but it does not take text, so nothing was typed")
        if any(map(is_window_sized, self._view.changes_since(sight.frame))) and await self._was_preempted(spot, sight):
            raise Surprise(PREEMPTED)

    async def _was_preempted(self, spot: Spot, sight: Sight) -> bool:
        """A list of completions has no button, and the field's own window, if it was raised, still holds the field."""
        now, known = (await self.eyes.current()).screen, {element.text for element in sight.screen.elements}
        places = self._view.changes_since(sight.frame)
        if _still_takes_text(spot, now):
            places = [box for box in places if not box.holds(spot.point) and self._watch.has_frame(sight.frame, [box])]
        new = (e for e in now.elements if e.role == "button" and e.text and e.text not in known)
        return any(place.holds(element.box.centre) for element in new for place in places)

    async def _aim(self, turn: Turn, stroke: Input) -> tuple[Spot | None, Spot | None]:
        """Where the stroke starts and, for a drag, ends; or a Surprise if it no longer fits the screen."""
        target, targets = getattr(stroke, "target", None), turn.targets
        spot = None if target is None else await targets.resolve(target, for_typing=isinstance(stroke, Type))
        drop = await targets.resolve(stroke.to) if isinstance(stroke, Drag) else None
        if targets.untouched and await self._watch.await_slow_answer(stroke, spot.point if spot else None) and spot:
            spot = await targets.resolve(target)
        if isinstance(turn.action, Type) and not turn.begun:
            self._oversight.secrets.named_in(turn.action.text)
            await self._desktop.check_typable(turn.action.text)
        # Later in a batch, a target that was found is proof enough that the screen is the one meant.
        if patience.is_blind(stroke) or (isinstance(stroke, Type) and targets.untouched and targets.seen):
            await self.require_no_new_window()
        return spot, drop


def _still_takes_text(spot: Spot, now: Screen) -> bool:
    """Without a field to look for, as in a document, it has to be assumed."""
    if not spot.element or spot.element.role != "field":
        return True
    return any(e.role in ("field", "dropdown") and e.box.holds(spot.point) for e in now.elements)
