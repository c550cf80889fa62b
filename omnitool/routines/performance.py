"""One row, from its first move to its last."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from omnitool.actions import Action, Click, Deed, Done, Expect, Fail, Hover, Key, Note, Read, Type, Wait
from omnitool.desktop.changes import is_window_sized
from omnitool.errors import Surprise
from omnitool.executor.eyes import Sight
from omnitool.executor.patience import may_open_window
from omnitool.executor.strokes import PREEMPTED
from omnitool.routines.aftermath import Aftermath
from omnitool.routines.attempt import Attempt
from omnitool.routines.comparing import is_ticked
from omnitool.routines.finding import Found
from omnitool.routines.lookout import Intruder
from omnitool.routines.moves import Commits, Move, leaves_form, names_commit
from omnitool.routines.outcome import Stuck
from omnitool.routines.repair import Mender
from omnitool.routines.routine import truth
from omnitool.routines.template import fill
from omnitool.routines.values import unusable
from omnitool.routines.vigil import Vigil
from omnitool.runs.step import Effect
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Element, Role

_ATTEMPTS = 4
_ENABLING_S = 1.5


@dataclass(frozen=True)
class _Aim:
    sight: Sight
    found: Found | None = None
    drop: Found | None = None
    missing: str = ""

    @property
    def element(self) -> Element | None:
        return self.found.element if self.found else None


class Performance:
    def __init__(self, row: Attempt, mender: Mender, commits: Commits) -> None:
        self._row, self._stage, self._typist, self._commits = row, row.stage, row.typist, commits
        self._vigil = Vigil(row, mender, self.play)
        self._aftermath = Aftermath(row, self._vigil)
        self._last_role: Role | None = None

    async def play(self, moves: Sequence[Move]) -> None:
        """Raises Stuck where it cannot go on."""
        for at, move in enumerate(moves):
            self._row.move = move
            if problem := unusable(move.step, self._row.values):  # a value that an earlier step has read
                raise Stuck("bad_value", f"{move}: {problem}")
            match action := move.step.filled(self._row.values):
                case Done():
                    break
                case Fail():
                    raise Stuck("wrong", action.reason or f"{move.place} gives up")
                case Expect():
                    await self._aftermath.expect(move, action)
                case _:
                    await self._take(move, action, moves[at + 1 :])

    async def recover(self, moves: Sequence[Move]) -> None:
        """What is not there needs no undoing."""
        for move in moves:
            with suppress(Surprise):
                if not (aim := self._aim_at(move, await self._stage.look())).missing:
                    await self._send(move, move.step.filled(self._row.values), aim, None)
        self._typist.entries = []

    async def _take(self, move: Move, action: Action, later: Sequence[Move]) -> None:
        row, typist, problem = self._row, self._typist, "the screen does not come to rest"
        edits = isinstance(action, Key) and "tab" not in action.keys.lower() and typist.has_focus
        for _ in range(_ATTEMPTS):
            aim = await self._aim(move)
            role, in_list = self._role(move, action, aim.element), self._last_role == "dropdown"
            commits = not row.answering and self._commits.includes(move, role, in_list)
            leaves = not row.answering and (commits or (leaves_form(action, role) and not in_list))
            if (leaves or edits) and typist.entries and not await self._read_back(action, aim):
                continue
            if self._is_set(move, aim, role):
                return
            if aim.missing:
                problem, effect = aim.missing, await self._vigil.repair(move, aim.missing, commits=commits)
            else:
                problem, effect = await self._attempt(move, action, aim, commits, later[0].step.do if later else None)
            if effect:
                break
        else:
            raise Stuck("not_found", f"{move}: {problem}")
        self._last_role, row.before_commit = role, aim.sight.screen if commits else row.before_commit
        await self._aftermath.confirm(move, aim.element)
        if commits and not any(other.step.awaits_text for other in (move, *later)):
            is_main = not later or names_commit(getattr(action, "target", None))
            if is_main and not (effect.appeared or move.step.clears or any(map(is_window_sized, effect.changed))):
                await self._aftermath.await_answer(move)
            await self._aftermath.heed_complaint(move)
        if commits or (leaves and any(map(is_window_sized, effect.changed))):
            typist.entries = []
        elif edits and not leaves:
            typist.entries = typist.entries[:-1]

    async def _read_back(self, action: Action, aim: _Aim) -> bool:
        """False if the screen has changed meanwhile, so that the aim has to be taken again."""
        view, intents = self._stage.executor.eyes.view, self._stage.trail.intents
        try:
            await self._typist.read_back(action)
        except Stuck:
            if intents == self._stage.trail.intents and any(map(is_window_sized, view.changes_since(aim.sight.frame))):
                return False
            raise
        return intents == self._stage.trail.intents and not any(
            map(is_window_sized, view.changes_since(aim.sight.frame))
        )

    async def _attempt(
        self, move: Move, action: Action, aim: _Aim, commits: bool, following: Action | None
    ) -> tuple[str, Effect | None]:
        """The effect; or why nothing was sent, if another look may help."""
        trail, was_committed = self._stage.trail, self._row.committed
        await self._row.commit(commits or was_committed)
        intents, effect = trail.intents, await self._send(move, action, aim, following)
        if not effect.surprise:
            return "", effect
        if trail.intents == intents:
            await self._row.commit(was_committed)
        problem = effect.result.removeprefix("stopped: ")
        if effect.guard in ("denied", "forbidden", "unattended"):
            raise Stuck("needs_person", f"{move}: {problem}")
        # Typing that stopped at its click can be tried again, once whatever has come between is dealt with.
        only_clicked = isinstance(action, Type) and PREEMPTED in problem and not commits
        if trail.intents > intents and not only_clicked:
            raise Stuck("interrupted" if effect.unknown else "not_found", f"{move}: {problem}")
        self._stage.executor.oversight.control.take_messages()  # there is no model to hear them
        return problem, None

    async def _send(self, move: Move, action: Action, aim: _Aim, following: Action | None) -> Effect:
        stage, self._typist.has_focus = self._stage, False
        if isinstance(action, Type):
            effect = await self._typist.type(move, aim.sight, aim.found, following)
        else:
            effect = await stage.send(move, action, aim.sight, following, target=aim.found, to=aim.drop)
        is_quiet = isinstance(action, Type) or (isinstance(action, Key) and not may_open_window(action))
        if isinstance(action, Deed):
            self._typist.last_changed = effect.changed
            stage.lookout.expects_news = not is_quiet
        if isinstance(action, Read) and effect.value is not None:
            self._row.result.values[action.name] = self._row.values[action.name] = effect.value
        return effect

    async def _aim(self, move: Move) -> _Aim:
        """Wait for the move's target, on a screen with no unexpected window."""

        async def is_ready(sight: Sight) -> bool:
            return not self._aim_at(move, sight).missing

        def is_target(intruder: Intruder, sight: Sight) -> bool:
            return self._aim_at(move, sight).element in intruder.texts

        if self._stage.executor.desktop.pointer is None and not await is_ready(sight := await self._stage.look()):
            # Until its client first moves it, a VNC server draws the pointer into the picture, perhaps over a label.
            await self._stage.send(move, Hover(target=(sight.screen.box.right - 2, sight.screen.box.centre[1])), sight)
        seconds = move.step.timeout or self._row.timeout
        sends_nothing = isinstance(move.step.do, Read | Note | Wait)
        sight = await self._vigil.until(move, move, is_ready, is_target, seconds, despite=lambda _: sends_nothing)
        aim = self._aim_at(move, sight)
        if aim.element and "disabled" in aim.element.states and isinstance(move.step.do, Click):
            await self._stage.executor.eyes.view.settle(aim.sight.frame, _ENABLING_S)
            return self._aim_at(move, await self._stage.look())
        return aim

    def _aim_at(self, move: Move, sight: Sight) -> _Aim:
        stage, values = self._stage, self._row.values
        try:
            return _Aim(sight, stage.locate(move, values, sight.screen), stage.locate_drop(move, values, sight.screen))
        except Surprise as surprise:
            return _Aim(sight, missing=str(surprise))

    def _role(self, move: Move, action: Action, element: Element | None) -> Role | None:
        """The parser can take a flat button for a field, and that must not hide a commit."""
        if (anchor := self._stage.routine.anchor(move.step)) and anchor.role and not anchor.offset:
            return anchor.role
        if move.step.checked is not None:
            return "checkbox"
        label = getattr(action, "target", None)
        if element and element.role in VALUE_ROLES and names_commit(label) and names_commit(element.text):
            return "button"
        return element.role if element else None

    def _is_set(self, move: Move, aim: _Aim, role: Role | None) -> bool:
        """Whether a check box is as the move wants it already."""
        if not (box := aim.element) or role not in CHOICE_ROLES or not isinstance(move.step.do, Click):
            return False
        is_checked = is_ticked(box, aim.sight.screen.pixels)
        if move.step.checked is None:
            if self._typist.untidy and is_checked and box.role != "radio":
                raise Stuck("wrong", f"{move}: the box may be ticked from an earlier try; give the step `checked:`")
            return False
        wanted = truth(fill(move.step.checked, self._row.values))
        return is_checked == wanted or (box.role == "radio" and not wanted)
