"""Runs a batch of actions, and records what came of each. Everything that acts on a desktop goes through here."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from time import monotonic

from omnitool import actions as verbs
from omnitool.actions import Action, AskUser, Deed, Done, Expect, Fail, Open, Switch, describe
from omnitool.desktop.base import Desktop
from omnitool.desktop.view import PATIENCE_S, Frame
from omnitool.errors import NeedsPerson, ParserError, StorageError, Surprise, Unsure, quoted
from omnitool.executor import cells, effects, keying, reading, selection
from omnitool.executor.code import Coding, run_code
from omnitool.executor.extras import Extras, bring_up
from omnitool.executor.eyes import Eyes, Sight
from omnitool.executor.guard import Blocked, Oversight
from omnitool.executor.labels import shows_text
from omnitool.executor.masking import Masker
from omnitool.executor.patience import glance
from omnitool.executor.risk import Risk, Tier
from omnitool.executor.strokes import Rehearsed, Strokes
from omnitool.executor.targets import Targets
from omnitool.executor.turn import NoRecord, Record, Turn
from omnitool.parser import Parser
from omnitool.runs.step import Effect

_WAIT_S = 10


class Executor:
    def __init__(
        self,
        desktop: Desktop,
        parser: Parser,
        record: Record | None = None,
        oversight: Oversight | None = None,
        coding: Coding | None = None,
    ) -> None:
        self.oversight, self.coding = oversight or Oversight(), coding
        self._extras = Extras(desktop.guest)
        self.eyes = Eyes(desktop.view, parser, self._extras, Masker(self.oversight.secrets))
        self.desktop, self._view, self._record = desktop, desktop.view, record or NoRecord()
        self._strokes = Strokes(desktop, self.eyes, self.oversight)
        self.doubts = self._strokes.guard.doubts

    async def look(self) -> Sight:
        await self.desktop.ready()
        return await self.eyes.look_at_rest()

    async def run(
        self, actions: Sequence[Action], seen: Sight | None = None, intent: str = "", cautions: Sequence[str] = ()
    ) -> AsyncGenerator[Effect]:
        """Yield each action's effect, up to the first surprise, `done` or `fail`.

        Marks refer to `seen`. `intent` can only add to an action's risk. `cautions` need a person's approval first.
        """
        targets = Targets(self.eyes, seen, 0 if self.oversight.dry_run else PATIENCE_S)
        self._strokes.start_from(seen.frame if seen else self._view.frame())
        risks = [Risk(Tier.CONFIRM, caution) for caution in cautions]
        for index, (action, following) in enumerate(zip(actions, [*actions[1:], None], strict=True)):
            effect, began = Effect(action=describe(action), result=""), monotonic() - self.oversight.control.waited
            turn = Turn(index, action, following, targets, self._record, effect, intent, risks)
            await self._attempt(turn)
            self.doubts.note(action, effect)
            risks = [] if isinstance(action, Deed) else risks
            scrub = self.oversight.secrets.scrub
            effect.action, effect.result = scrub(effect.action), scrub(effect.result)
            effect.seconds = round(monotonic() - self.oversight.control.waited - began, 3)
            self._record.journal({"event": "effect", "index": index} | effect.model_dump(mode="json"))
            yield effect
            if effect.surprise or isinstance(action, Done | Fail):
                return

    async def _attempt(self, turn: Turn) -> None:
        effect = turn.effect
        try:
            await self.desktop.ready()
            await self._strokes.heed_person()
            await self._act(turn)
        except Rehearsed as rehearsed:
            turn.report(str(rehearsed))
        except Surprise as surprise:
            if self.oversight.dry_run and turn.index:
                return turn.report("not sent (dry run); it depends on the actions before it")
            turn.report(f"stopped: {surprise}")
            effect.surprise, effect.unknown = True, isinstance(surprise, Unsure) and turn.begun
            if isinstance(surprise, Blocked | NeedsPerson):
                effect.guard = surprise.guard if isinstance(surprise, Blocked) else "unattended"
        if turn.begun and isinstance(turn.action, Deed):
            with suppress(ParserError, StorageError):  # the effect is known, and matters more than its picture
                effect.after = await self._record.keep((await self.eyes.current()).screen.pixels, "after", turn.index)
        return None

    async def _act(self, turn: Turn) -> None:
        strokes = self._strokes
        match action := turn.action:
            case verbs.Type():
                await keying.write(strokes, turn, action)
            case verbs.Key():
                await keying.press(strokes, turn, action)
            case verbs.Click() | verbs.Hover() | verbs.Drag() | verbs.Scroll() | verbs.Hold():
                turn.report((await strokes.send(turn, action, turn.following)).words)
            case verbs.SelectText():
                await selection.select_text(strokes, turn, action)
            case verbs.SetCells():
                await cells.set_cells(strokes, turn, action)
            case Open() | Switch():
                await self._through_helper(turn, action)
            case verbs.Code():
                await run_code(strokes, turn, action, self.coding, self.oversight.secrets)
            case _:
                untouched = turn.targets.untouched and isinstance(action, verbs.Read | verbs.Note | verbs.Zoom)
                await turn.begin()
                turn.targets.untouched = untouched
                await self._without_input(turn)

    async def _without_input(self, turn: Turn) -> None:
        match action := turn.action:
            case verbs.Wait():
                await asyncio.sleep(action.seconds or 0)
                changed = await self._view.settle(self._strokes.known, _WAIT_S if action.seconds is None else 0)
                self._strokes.note_changes(changed)
                turn.report(effects.where(changed))
            case Expect():
                await self._expect(action)
                self._strokes.note_changes(self._view.changes_since(self._strokes.known))
                turn.report(action.success)
            case verbs.Read():
                await reading.read(self.eyes, turn, action)
            case AskUser():
                await self._ask(turn, action)
            case verbs.Note():
                turn.report("noted")
            case verbs.Zoom():
                if not action.region.overlaps(self.eyes.screen_box):
                    raise Surprise(f"{list(action.region)} is no part of the screen; give [left, top, right, bottom]")
                turn.report("it is shown enlarged")
            case Done():
                await self._strokes.require_no_new_window()
                turn.report(action.answer)
            case Fail():
                turn.report(action.reason)

    async def _through_helper(self, turn: Turn, action: Open | Switch) -> None:
        guest = await self._extras.require(action)
        sight = await self._strokes.permit(turn, action if isinstance(action, Open) else None)
        before = self._view.frame()
        self._view.note_input()
        name, in_front = await bring_up(guest, action)
        await self.desktop.sync()
        # A new window has the focus before it is drawn, and is drawn in stages.
        watch = PATIENCE_S if in_front and isinstance(action, Open) else glance()
        changed = await self._view.settle(before, watch, glance())
        self._strokes.note_changes(changed or [self.eyes.screen_box])  # the focus has moved, whatever shows
        turn.effect.action, turn.effect.changed = describe(action, name), effects.largest(changed)
        if not in_front:
            raise Surprise("it was started, but no new window has come to the front")
        turn.report((await self._strokes.read_effect(turn, action, sight, changed)).words)

    async def _ask(self, turn: Turn, action: AskUser) -> None:
        before, answer = self._view.frame(), await self.oversight.control.answer(action)
        if action.secret and answer:
            turn.report(f"the user answered; type {self.oversight.secrets.add(answer).placeholder} for it")
        else:
            turn.report(f"the user answered {quoted(answer)}")
        if turn.following and self._view.changes_since(before):
            raise Blocked("interrupted", "the screen has changed meanwhile")

    async def _expect(self, action: Expect) -> None:
        deadline = monotonic() + (0 if self.oversight.dry_run else action.seconds)
        sight = await self.eyes.current(exact=True)
        while shows_text(sight.screen, action.text) == action.gone:
            now = Frame(sight.frame.pixels, 0)  # taken before any ticker, since the text may come in a ticking place
            if monotonic() > deadline or not await self._view.settle(now, deadline - monotonic()):
                raise Surprise(action.failure)
            sight = await self.eyes.look()
