"""One open desktop as a routine sees it: it finds a move's target, and sends the move through the executor."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from time import monotonic
from typing import Any

from omnitool.actions import Action, AskUser, Read, Type, Wait
from omnitool.desktop.view import Frame
from omnitool.executor.executor import Executor
from omnitool.executor.eyes import Sight
from omnitool.executor.labels import find_label, skeleton
from omnitool.executor.patience import is_blind
from omnitool.parser import Parser
from omnitool.routines.consent import Consent
from omnitool.routines.finding import Found, find
from omnitool.routines.lookout import Lookout
from omnitool.routines.moves import Move
from omnitool.routines.readback import Proofreader
from omnitool.routines.routine import Anchor, Routine
from omnitool.routines.template import fill
from omnitool.routines.trail import Trail
from omnitool.runs.step import Effect
from omnitool.screen import Screen


class Stage:
    def __init__(self, routine: Routine, executor: Executor, parser: Parser, trail: Trail, consent: Consent) -> None:
        self.routine, self.executor, self.trail = routine, executor, trail
        self.lookout, self.proofreader = Lookout(), Proofreader(executor.eyes, parser)
        self.typed: dict[Move, str] = {}
        """How each move's field read when it was last typed into."""
        self.silent: set[Move] = set()
        self.complaint = ""
        """The program's last, which may stay on the screen."""
        self._consent = consent
        self._familiar = {skeleton(text) for a in routine.targets.values() for text in (a.label, *a.neighbours)}

    async def look(self, exact: bool = False) -> Sight:
        await self.executor.oversight.control.wait_while_paused()
        await self.executor.desktop.ready()
        return await self.executor.eyes.current(exact)

    async def watch(self, seconds: float) -> AsyncGenerator[Sight]:
        """The screen now, and after each change, until the time is up."""
        sight = await self.look()
        deadline, view = monotonic() + seconds, self.executor.eyes.view
        while True:
            yield sight
            # As if taken before any ticker, since what is awaited may come in a ticking place.
            changed = await view.settle(Frame(sight.frame.pixels, 0), max(deadline - monotonic(), 0))
            if not changed or sight.frame.taken > deadline:
                return
            sight = await self.look(exact=True)

    def locate(self, move: Move, values: Mapping[str, str], screen: Screen) -> Found | None:
        """None if the move has no label to look for. Raises Surprise if it is not found."""
        if not isinstance(target := getattr(move.step.do, "target", None), str):
            return None
        if anchor := self.routine.anchor(move.step):
            return find(screen, anchor, values, self._familiar)
        if move.step.checked is not None:
            return find(screen, Anchor(label=target, role="checkbox"), values)
        return Found(find_label(screen, fill(target, values), isinstance(move.step.do, Type | Read)))

    def locate_drop(self, move: Move, values: Mapping[str, str], screen: Screen) -> Found | None:
        anchor = self.routine.targets.get(getattr(move.step.do, "to", "")) if move.step.do.action == "drag" else None
        return find(screen, anchor, values, self._familiar) if anchor else None

    async def send(
        self, move: Move, action: Action, sight: Sight, following: Action | None = None, **targets: Found | None
    ) -> Effect:
        """Targets go as marks on `sight`, so that the executor acts on that very element or not at all."""
        marks: dict[str, Any] = {
            field: found.point or sight.screen.elements.index(found.element)
            for field, found in targets.items()
            if found
        }
        action = action.model_copy(update=marks)
        # What follows tells the executor how long to watch. Only the first action is run.
        batch = [action, following if following and is_blind(following) else Wait()]
        batch = batch[:1] if isinstance(action, AskUser) else batch  # the person may well change the screen
        self.trail.begin_action(str(move), action, sight.screen)
        with self._consent.covering(move, self.executor.oversight.control):
            async with aclosing(self.executor.run(batch, sight)) as effects:
                effect = await anext(effects)
        self.trail.end_action(effect)
        return effect

    def note(self, move: Move, action: Action, screen: Screen, result: str, surprise: bool = False) -> None:
        """Record something that was seen, with nothing sent."""
        scrub = self.executor.oversight.secrets.scrub
        effect = Effect(action=scrub(str(move)), result=scrub(result), surprise=surprise)
        self.trail.begin_action(str(move), action, screen)
        self.trail.journal({"event": "effect", "index": 0} | effect.model_dump(mode="json"))
        self.trail.end_action(effect)
