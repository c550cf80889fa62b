"""Whether what should follow a move has followed."""

from rapidfuzz import fuzz, process

from omnitool.actions import Expect
from omnitool.executor.eyes import Sight
from omnitool.routines.attempt import Attempt
from omnitool.routines.comparing import is_shown, says
from omnitool.routines.lookout import Intruder, complaint
from omnitool.routines.moves import Move
from omnitool.routines.outcome import Stuck
from omnitool.routines.routine import truth
from omnitool.routines.template import fill
from omnitool.routines.vigil import Vigil
from omnitool.screen import CHOICE_ROLES, Element, Screen

_NEAR_MISS, _ALIKE = 75, 60


class Aftermath:
    def __init__(self, row: Attempt, vigil: Vigil) -> None:
        self._row, self._stage, self._vigil = row, row.stage, vigil

    async def expect(self, move: Move, action: Expect) -> None:
        seconds = action.seconds if "seconds" in action.model_fields_set else None
        screen = await self._await(move, [action.text], None, seconds)
        self._stage.note(move, action, screen, action.success)

    async def confirm(self, move: Move, target: Element | None) -> None:
        step = move.step
        if step.then or step.clears or step.checked is not None:
            await self._await(move, [fill(text, self._row.values) for text in step.then], target, None)

    async def await_answer(self, move: Move) -> None:
        """After a commit that has shown nothing so far. One that has never answered is not waited for again."""
        view = self._stage.executor.eyes.view
        if move not in self._stage.silent and not await view.settle(view.frame()):
            self._stage.silent.add(move)

    async def heed_complaint(self, move: Move) -> None:
        """After a commit that the routine does not check. A complaint that stays may be meant again."""
        stage, screen = self._stage, (await self._stage.look()).screen
        stays = stage.complaint if stage.complaint and is_shown(screen, stage.complaint) else ""
        stage.complaint = self._complaint(screen) or stays
        if stage.complaint:
            raise Stuck("wrong", f'{move}: the program says "{stage.complaint}"')

    async def _await(self, move: Move, texts: list[str], target: Element | None, seconds: float | None) -> Screen:
        lacking = ""

        async def has_followed(sight: Sight) -> bool:
            nonlocal lacking
            lacking = await self._lacking(move, texts, target, sight.screen)
            return not lacking

        def is_awaited(intruder: Intruder, sight: Sight) -> bool:
            return any(says(element.text, text) for element in intruder.texts for text in texts)

        def is_fresh(sight: Sight) -> bool:
            before = self._row.before_commit
            is_new = before and any(is_shown(sight.screen, text) and not is_shown(before, text) for text in texts)
            return bool(is_new) and not self._complaint(sight.screen)

        seconds = move.step.timeout or self._row.timeout if seconds is None else seconds
        screen = (await self._vigil.until(move, (move, "then"), has_followed, is_awaited, seconds, is_fresh)).screen
        if lacking:
            said = f'; the program says "{words}"' if (words := self._complaint(screen)) else ""
            raise Stuck("wrong", f"{move}: {lacking} within {seconds:g} s{said or _instead(texts, screen)}")
        return screen

    async def _lacking(self, move: Move, texts: list[str], target: Element | None, screen: Screen) -> str:
        row, step = self._row, move.step
        shown = [text for text in texts if await self._shows(screen, text)]
        if isinstance(step.do, Expect) and step.do.gone:
            return f'"{texts[0]}" did not go away' if shown else ""
        is_stale = row.before_commit and self._complaint(screen) and all(is_shown(row.before_commit, t) for t in shown)
        if texts and (not shown or is_stale):
            return f'"{texts[0]}" did not appear'
        filled = [entry for entry in row.typist.entries if entry.value]
        if step.clears and filled and all(entry.shows_on(screen) for entry in filled):
            return "the form was not emptied"
        if step.checked is not None and target:
            boxes = [e for e in screen.elements if e.role in CHOICE_ROLES and e.box.holds(target.box.centre)]
            if boxes and ("checked" in boxes[0].states) != truth(fill(step.checked, row.values)):
                return "the box did not change"
        return ""

    async def _shows(self, screen: Screen, text: str) -> bool:
        if is_shown(screen, text):
            return True
        long_enough = (element for element in screen.elements if len(element.text) >= 0.8 * len(text))
        near = [element.box for element in long_enough if fuzz.partial_ratio(text, element.text) >= _NEAR_MISS]
        return bool(near) and await self._stage.proofreader.shows(text, near[:1])

    def _complaint(self, screen: Screen) -> str:
        before = self._row.before_commit
        return complaint(before, screen, self._row.values) if before else ""


def _instead(texts: list[str], screen: Screen) -> str:
    """What stands there in place of an awaited text, such as another total."""
    if not texts or is_shown(screen, texts[0]):
        return ""
    nearest = process.extractOne(texts[0], [e.text for e in screen.elements], scorer=fuzz.ratio, score_cutoff=_ALIKE)
    return f'; the screen says "{nearest[0]}"' if nearest else ""
