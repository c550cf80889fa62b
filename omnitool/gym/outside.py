"""What a reset cannot take back. Best-of-N would do it several times over, so it does none of it."""

import asyncio
import re

from omnitool.actions import AskUser
from omnitool.errors import InputError
from omnitool.executor.guard import Blocked
from omnitool.executor.person import Approval, Control, Person
from omnitool.executor.risk import vocabulary
from omnitool.settings import Settings

_HARMS = (vocabulary.SPENDS, vocabulary.SENDS, vocabulary.PUBLISHES)


def refuse_settings(settings: Settings) -> None:
    if settings.desktop.partition(":")[0] not in ("sandbox", "omnibox"):
        raise InputError(
            f"--best-of needs a desktop that it can reset: the sandbox or omnibox, not {settings.desktop}."
        )
    if settings.sandbox_internet:
        raise InputError("--best-of cannot go with --sandbox-internet: what is sent out cannot be taken back.")
    if settings.dry_run:
        raise InputError("--best-of cannot go with --dry-run, which leaves nothing to compare.")
    for word in settings.allow:
        if harm := _harm_of(word):
            raise InputError(f'--best-of cannot go with --allow "{word}": that {harm}, and cannot be undone.')


def _harm_of(label: str) -> str | None:
    hazards = (*vocabulary.in_label(label), *vocabulary.in_sentence(label))
    return next((hazard.harm for hazard in hazards if hazard.harm in _HARMS), None)


class Gate:
    """Stands between the rollouts and the person, if there is one. It approves nothing itself."""

    def __init__(self, person: Person | None) -> None:
        self._behind, self._one_at_a_time = Control(person), asyncio.Lock()
        self._answers: dict[AskUser, str] = {}

    async def approve(self, approval: Approval) -> bool:
        # A reason that rests on the user's own --confirm word names no harm, so the labels are read too.
        labels = re.findall(r'"([^"]*)"', f"{approval.reason} {approval.action}")
        if any(harm in approval.reason for harm in _HARMS) or any(map(_harm_of, labels)):
            raise Blocked("forbidden", f"best-of-N does nothing with an effect outside the desktop: {approval.reason}")
        async with self._one_at_a_time:
            return await self._behind.approve(approval)

    async def answer(self, question: AskUser) -> str:
        async with self._one_at_a_time:
            if question not in self._answers:
                self._answers[question] = await self._behind.answer(question)
            return self._answers[question]
