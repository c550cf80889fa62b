"""Waits for what a row needs, and deals with what gets in its way: by the routine's own steps, or by the agent."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import aclosing, suppress

from omnitool.actions import Type
from omnitool.errors import Surprise
from omnitool.executor.eyes import Sight
from omnitool.routines.attempt import Attempt
from omnitool.routines.comparing import holds, is_shown
from omnitool.routines.lookout import Intruder
from omnitool.routines.moves import Move, moves_of
from omnitool.routines.outcome import Stuck
from omnitool.routines.repair import Mender, Repair
from omnitool.routines.template import fill
from omnitool.runs.step import Effect
from omnitool.screen import Screen

_WINDOWS = 4  # in the way of one move
_BEFORE_REPAIR_S = 1  # for a window that is still being drawn, or goes by itself


class Vigil:
    def __init__(self, row: Attempt, mender: Mender, play: Callable[[Sequence[Move]], Awaitable[None]]) -> None:
        self._row, self._stage, self._mender, self._play = row, row.stage, mender, play

    async def until(
        self,
        move: Move,
        place: Hashable,
        is_ready: Callable[[Sight], Awaitable[bool]],
        is_wanted: Callable[[Intruder, Sight], bool],
        seconds: float,
        despite: Callable[[Sight], bool],
    ) -> Sight:
        """The first sight that is ready, or else the last.

        No unexpected window is on it, unless it serves `despite` one, which is then left to the next move.
        """
        row, lookout, view = self._row, self._stage.lookout, self._stage.executor.eyes.view
        for _ in range(_WINDOWS):
            intruder = None
            async with aclosing(self._stage.watch(seconds)) as sights:
                async for sight in sights:
                    if await self._answer_known_popup(sight):
                        intruder = None
                        break
                    intruder = None if row.answering else lookout.intruder(place, sight.screen, row.values)
                    if intruder and not is_wanted(intruder, sight):
                        if despite(sight) and await is_ready(sight):
                            return sight
                        if self._mender.available and not await view.settle(sight.frame, _BEFORE_REPAIR_S):
                            break
                        continue
                    intruder = None
                    if await is_ready(sight):
                        if not row.answering:
                            lookout.accept(place, sight.screen)
                        return sight
                else:
                    if not intruder:
                        return sight
            if intruder:
                lookout.unwelcome = intruder.message
                await self.repair(move, str(intruder), intruder)
        raise Stuck("popup", f"{move}: {intruder or 'a pop-up keeps coming back'}")

    async def _answer_known_popup(self, sight: Sight) -> bool:
        row = self._row
        for number, popup in enumerate(() if row.answering else self._stage.routine.popups, 1):
            if is_shown(sight.screen, fill(popup.when, row.values)):
                move, row.answering = row.move, True
                try:
                    await self._play(moves_of(popup.steps, f"pop-up {number}, step"))
                finally:
                    row.move, row.answering, self._stage.lookout.expects_news = move, False, False
                return True
        return False

    async def repair(
        self, move: Move, problem: str, intruder: Intruder | None = None, commits: bool = False
    ) -> Effect | None:
        """Let the agent deal with it. If it has done the move itself, that move's effect."""
        row, stuck = self._row, Stuck("popup" if intruder else "not_found", f"{move}: {problem}")
        if not self._mender.available or row.answering:
            raise stuck
        was_committed = row.committed
        await row.commit(True)  # nobody knows what the agent will do
        repair = await self._mender.mend(move, row.values, problem, intruder)
        row.result.repairs.append(str(repair))
        row.result.model_calls += max(repair.run.totals.calls, 1)  # one that failed is not in the totals
        row.typist.has_focus, self._stage.lookout.expects_news = False, not intruder
        row.typist.untidy |= repair.typed
        screen = (await self._stage.look()).screen
        effect = None if intruder else self._own_effect(move, repair, screen)
        if not (effect and commits):
            if not was_committed and self._may_have_committed(repair, screen, moved_on=bool(effect)):
                raise Stuck("interrupted", f"{stuck}; in dealing with that, the agent may have committed the row")
            await row.commit(was_committed)
        if repair.run.outcome != "done":
            cause = "needs_person" if repair.run.outcome == "needs_user" else stuck.cause
            raise Stuck(cause, f"{stuck}; the agent could not help: {repair.run.answer}")
        await self._mender.suggest(repair, move, row.values, intruder, replaces=bool(effect))
        if effect and isinstance(move.step.do, Type):
            await row.typist.adopt(move, screen, effect)
        return effect

    def _own_effect(self, move: Move, repair: Repair, screen: Screen) -> Effect | None:
        """If the target is in view now, a click elsewhere has only brought it there."""
        effect = repair.stand_in(move.step.filled(self._row.values))
        with suppress(Surprise):
            found = self._stage.locate(move, self._row.values, screen)
            if not (effect and effect.point and found and found.element.box.holds(effect.point)):
                return None
        return effect

    def _may_have_committed(self, repair: Repair, screen: Screen, moved_on: bool) -> bool:
        arrived = [entry for entry in self._row.typist.entries if entry.value and holds(entry.field, entry.value)]
        emptied = not all(entry.shows_on(screen) for entry in arrived)
        return repair.names_commit or (repair.pressed and emptied and not moved_on)
