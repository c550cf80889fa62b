"""One row, from its first move to its last."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from rapidfuzz import fuzz

from omnitool.actions import Action, Click, Done, Expect, Fail, Key, Read, Type
from omnitool.desktop.changes import is_window_sized
from omnitool.errors import Surprise
from omnitool.executor.eyes import Sight
from omnitool.executor.labels import shows_text
from omnitool.executor.patience import may_open_window
from omnitool.routines.comparing import says
from omnitool.routines.finding import Found
from omnitool.routines.lookout import Intruder, complaint
from omnitool.routines.moves import Commits, Move, leaves_form, moves_of
from omnitool.routines.outcome import RowResult, Stuck
from omnitool.routines.repair import Mender, Repair
from omnitool.routines.routine import truth
from omnitool.routines.stage import Stage
from omnitool.routines.template import fill
from omnitool.routines.typist import Typist
from omnitool.routines.values import unusable
from omnitool.runs.step import Effect
from omnitool.screen import CHOICE_ROLES, Role, Screen

OnCommit = Callable[[bool], Awaitable[None]]
"""Awaited with True before anything that may commit is sent, and with False if it then proves not to have been."""

_ATTEMPTS = 4
_BEFORE_REPAIR_S = 1  # for a window that is still being drawn, or goes by itself
_ENABLING_S = 1.5
_NEAR_MISS = 75


@dataclass(frozen=True)
class _Aim:
    sight: Sight
    found: Found | None = None
    drop: Found | None = None
    missing: str = ""


class Performance:
    def __init__(
        self,
        stage: Stage,
        mender: Mender,
        commits: Commits,
        values: Mapping[str, str],
        on_commit: OnCommit,
        timeout: float,
        untidy: bool,
    ) -> None:
        self.result = RowResult(status="failed")
        self.committed = False
        self.move: Move | None = None
        """The one in hand."""
        self._stage, self._mender, self._commits, self._on_commit = stage, mender, commits, on_commit
        self._values, self._timeout = dict(values), timeout
        self._typist = Typist(stage, self._values, untidy)
        self._last_role: Role | None = None
        self._before_commit: Screen | None = None
        self._answering = False

    async def play(self, moves: Sequence[Move]) -> None:
        """Raises Stuck where it cannot go on."""
        for at, move in enumerate(moves):
            self.move = move
            if problem := unusable(move.step, self._values):  # a value that an earlier step has read
                raise Stuck("bad_value", f"{move}: {problem}")
            match action := move.step.filled(self._values):
                case Done():
                    break
                case Fail():
                    raise Stuck("wrong", action.reason or f"{move.place} gives up")
                case Expect():
                    stated = "seconds" in action.model_fields_set
                    await self._await(move, [action.text], False, action.seconds if stated else None)
                case _:
                    await self._take(move, action, moves[at + 1 :])

    async def recover(self, moves: Sequence[Move]) -> None:
        """What is not there needs no undoing."""
        for move in moves:
            with suppress(Surprise):
                found = self._stage.locate(move, self._values, (sight := await self._stage.look()).screen)
                await self._send(move, move.step.filled(self._values), _Aim(sight, found), None)

    async def _take(self, move: Move, action: Action, later: Sequence[Move]) -> None:
        typist, problem = self._typist, "the screen does not come to rest"
        edits = isinstance(action, Key) and "tab" not in action.keys.lower() and typist.has_focus
        for _ in range(_ATTEMPTS):
            aim = await self._aim(move)
            role, in_list = aim.found.element.role if aim.found else None, self._last_role == "dropdown"
            commits = not self._answering and self._commits.includes(move, role, in_list)
            leaves = not self._answering and (commits or (leaves_form(action, role) and not in_list))
            if (leaves or edits) and not await self._read_back(action, aim):
                continue
            if self._is_set(move, aim):
                return
            if aim.missing:
                problem, effect = aim.missing, await self._repair(move, aim.missing, commits=commits)
            else:
                problem, effect = await self._attempt(move, action, aim, commits, later[0].step.do if later else None)
            if effect:
                break
        else:
            raise Stuck("not_found", f"{move}: {problem}")
        self._last_role = role
        self._before_commit = aim.sight.screen if commits else self._before_commit
        await self._confirm(move, commits and not any(isinstance(m.step.do, Expect) or m.step.then for m in later))
        if commits or (leaves and any(map(is_window_sized, effect.changed))):
            typist.entries = []
        elif edits and not leaves:
            typist.entries = typist.entries[:-1]

    async def _read_back(self, action: Action, aim: _Aim) -> bool:
        """False if the screen has changed meanwhile, so that the aim has to be taken again."""
        await self._typist.read_back(action)
        return not self._stage.executor.eyes.view.changes_since(aim.sight.frame)

    async def _attempt(
        self, move: Move, action: Action, aim: _Aim, commits: bool, following: Action | None
    ) -> tuple[str, Effect | None]:
        """The effect; or why nothing was sent, if another look may help."""
        trail, was_committed = self._stage.trail, self.committed
        await self._commit(commits or was_committed)
        intents, effect = trail.intents, await self._send(move, action, aim, following)
        if not effect.surprise:
            return "", effect
        if trail.intents == intents:
            await self._commit(was_committed)
        problem = effect.result.removeprefix("stopped: ")
        if effect.guard in ("denied", "forbidden", "unattended"):
            raise Stuck("needs_person", f"{move}: {problem}")
        if trail.intents > intents:
            raise Stuck("interrupted" if effect.unknown else "not_found", f"{move}: {problem}")
        self._stage.executor.oversight.control.take_messages()  # there is no model to hear them
        return problem, None

    async def _send(self, move: Move, action: Action, aim: _Aim, following: Action | None) -> Effect:
        stage, self._typist.has_focus = self._stage, False
        if isinstance(action, Type):
            effect = await self._typist.type(move, aim.sight, aim.found, following)
        else:
            effect = await stage.send(move, action, aim.sight, following, target=aim.found, to=aim.drop)
        is_quiet = isinstance(action, Type | Read) or (isinstance(action, Key) and not may_open_window(action))
        stage.lookout.expects_news = not is_quiet
        if isinstance(action, Read) and effect.value is not None:
            self.result.values[action.name] = self._values[action.name] = effect.value
        return effect

    async def _commit(self, committed: bool) -> None:
        if committed != self.committed:
            await self._on_commit(committed)
            self.committed = committed

    async def _aim(self, move: Move) -> _Aim:
        """Wait for the move's target, on a screen with no unexpected window."""

        def aim(sight: Sight) -> _Aim:
            try:
                found = self._stage.locate(move, self._values, sight.screen)
                return _Aim(sight, found, self._stage.locate_drop(move, self._values, sight.screen))
            except Surprise as surprise:
                return _Aim(sight, missing=str(surprise))

        async def is_ready(sight: Sight) -> bool:
            return not aim(sight).missing

        def is_target(intruder: Intruder, sight: Sight) -> bool:
            return bool((found := aim(sight).found) and found.element in intruder.texts)

        result = aim(await self._until(move, move, is_ready, is_target, move.step.timeout or self._timeout))
        if result.found and "disabled" in result.found.element.states and isinstance(move.step.do, Click):
            await self._stage.executor.eyes.view.settle(result.sight.frame, _ENABLING_S)
            return aim(await self._stage.look())
        return result

    async def _until(
        self,
        move: Move,
        place: Hashable,
        is_ready: Callable[[Sight], Awaitable[bool]],
        is_wanted: Callable[[Intruder, Sight], bool],
        seconds: float,
    ) -> Sight:
        """The first sight that is ready, or else the last. Windows that get in the way are dealt with."""
        stage = self._stage
        for _ in range(_ATTEMPTS):
            intruder = None
            async with aclosing(stage.watch(seconds)) as sights:
                async for sight in sights:
                    if await self._answer_popup(sight):
                        break
                    intruder = None if self._answering else stage.lookout.intruder(place, sight.screen, self._values)
                    if not intruder or is_wanted(intruder, sight):
                        intruder = None
                        if await is_ready(sight):
                            if not self._answering:
                                stage.lookout.accept(place, sight.screen)
                            return sight
                    elif self._mender.available and not await stage.executor.eyes.view.settle(sight.frame, _BEFORE_REPAIR_S):
                        break
                else:
                    if not intruder:
                        return sight
            if intruder:
                stage.lookout.unwelcome = intruder.message
                await self._repair(move, str(intruder), intruder)
        raise Stuck("popup", f"{move}: {intruder or 'a pop-up keeps coming back'}")

    async def _answer_popup(self, sight: Sight) -> bool:
        for number, popup in enumerate(() if self._answering else self._stage.routine.popups, 1):
            if _is_shown(sight.screen, fill(popup.when, self._values)):
                move, self._answering = self.move, True
                try:
                    await self.play(moves_of(popup.steps, f"pop-up {number}, step"))
                finally:
                    self.move, self._answering, self._stage.lookout.expects_news = move, False, False
                return True
        return False

    async def _repair(
        self, move: Move, problem: str, intruder: Intruder | None = None, commits: bool = False
    ) -> Effect | None:
        """Let the agent deal with it. If it has done the move itself, that move's effect."""
        stuck = Stuck("popup" if intruder else "not_found", f"{move}: {problem}")
        if not self._mender.available or self._answering:
            raise stuck
        was_committed = self.committed
        await self._commit(True)  # nobody knows what the agent will do
        repair = await self._mender.mend(move, self._values, problem, intruder)
        self.result.repairs.append(str(repair))
        self.result.model_calls += repair.run.totals.calls
        self._typist.has_focus, self._stage.lookout.expects_news = False, False
        self._typist.untidy |= repair.typed
        sight = await self._stage.look()
        effect = None if intruder else repair.stand_in(move.step.filled(self._values))
        with suppress(Surprise):
            found = self._stage.locate(move, self._values, sight.screen)
            effect = effect if effect and found and effect.point and found.element.box.holds(effect.point) else None
        if not (effect and commits):
            if not was_committed and self._may_have_committed(repair, sight.screen, bool(effect)):
                raise Stuck("interrupted", f"{move}: the agent may have committed the row while it dealt with this: {problem}")
            await self._commit(was_committed)
        if repair.run.outcome != "done":
            cause = "needs_person" if repair.run.outcome == "needs_user" else stuck.cause
            raise Stuck(cause, f"{stuck}; the agent could not help: {repair.run.answer}")
        await self._mender.suggest(repair, move, self._values, intruder, replaces=bool(effect))
        if effect and isinstance(move.step.do, Type):
            await self._typist.adopt(move, sight.screen, effect)
        return effect

    def _may_have_committed(self, repair: Repair, screen: Screen, moved_on: bool) -> bool:
        emptied = any(entry.value and not entry.shows_on(screen) for entry in self._typist.entries)
        return repair.names_commit or (repair.pressed and emptied and not moved_on)

    def _is_set(self, move: Move, aim: _Aim) -> bool:
        """Whether a check box is as the move wants it already."""
        if not aim.found or not isinstance(move.step.do, Click) or aim.found.element.role not in CHOICE_ROLES:
            if move.step.checked is not None and not aim.missing:
                raise Stuck("not_found", f"{move}: its target is no check box")
            return False
        is_checked = "checked" in aim.found.element.states
        if move.step.checked is None:
            if self._typist.untidy and is_checked and aim.found.element.role != "radio":
                raise Stuck("wrong", f"{move}: the box may be ticked from an earlier try; give the step `checked:`")
            return False
        wanted = truth(fill(move.step.checked, self._values))
        return is_checked == wanted or (aim.found.element.role == "radio" and not wanted)

    async def _confirm(self, move: Move, unchecked_commit: bool) -> None:
        step, stage = move.step, self._stage
        if step.then or step.clears or step.checked is not None:
            await self._await(move, [fill(text, self._values) for text in step.then], step.clears, None)
        if unchecked_commit and not step.then and self._before_commit:
            screen = (await stage.look()).screen
            lingers = stage.complaint if stage.complaint and _is_shown(screen, stage.complaint) else ""
            stage.complaint = complaint(self._before_commit, screen, self._values) or lingers
            if stage.complaint:
                raise Stuck("wrong", f'{move}: the program says "{stage.complaint}"')

    async def _await(self, move: Move, texts: list[str], cleared: bool, seconds: float | None) -> None:
        """Until one of the texts shows, and whatever else the move promises has come about."""
        stage, lacking = self._stage, ""

        def refusal(screen: Screen) -> str:
            return complaint(self._before_commit, screen, self._values) if self._before_commit else ""

        async def has_followed(sight: Sight) -> bool:
            nonlocal lacking
            shown = [text for text in texts if await self._shows(sight.screen, text)]
            old = self._before_commit
            if texts and (not shown or (old and refusal(sight.screen) and all(_is_shown(old, t) for t in shown))):
                lacking = f'"{texts[0]}" did not appear'
            elif cleared and any(entry.value and entry.shows_on(sight.screen) for entry in self._typist.entries[:1]):
                lacking = "the form was not emptied"
            elif move.step.checked is not None and not self._is_set(move, _Aim(sight, self._stage.locate(move, self._values, sight.screen))):
                lacking = "the box did not change"
            else:
                lacking = ""
            return not lacking

        def is_awaited(intruder: Intruder, sight: Sight) -> bool:
            return any(says(element.text, text) for element in intruder.texts for text in texts)

        seconds = move.step.timeout or self._timeout if seconds is None else seconds
        screen = (await self._until(move, (move, "then"), has_followed, is_awaited, seconds)).screen
        if lacking:
            said = f'; the program says "{words}"' if (words := refusal(screen)) else ""
            raise Stuck("wrong", f"{move}: {lacking} within {seconds:g} s{said}")
        if isinstance(move.step.do, Expect):
            stage.note(move, move.step.filled(self._values), screen, "it is on the screen")

    async def _shows(self, screen: Screen, text: str) -> bool:
        if _is_shown(screen, text):
            return True
        long_enough = (e for e in screen.elements if len(e.text) >= 0.8 * len(text))
        near = [e.box for e in long_enough if fuzz.partial_ratio(text, e.text) >= _NEAR_MISS]
        return bool(near) and await self._stage.proofreader.shows(text, near[:1])


def _is_shown(screen: Screen, text: str) -> bool:
    return not text.strip() or any(says(element.text, text) for element in screen.elements) or shows_text(screen, text)
