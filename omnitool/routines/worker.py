"""The half of a batch that has a desktop. It tells the clerk of each row before and after, and keeps no record."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from omnitool.actions import AskUser
from omnitool.errors import OmnitoolError
from omnitool.executor.person import Approval, Control
from omnitool.fleet.parts import Do, Seat
from omnitool.routines.consent import Consent
from omnitool.routines.outcome import Cause, RowResult, Stuck
from omnitool.routines.player import Manner, Player, open_player
from omnitool.routines.routine import Routine
from omnitool.routines.rows import Row
from omnitool.routines.template import names_in

FAILURES_IN_A_ROW = 3
_HELPER_WAIT_S = 2


@dataclass(frozen=True)
class Brief:
    """All that a worker is given."""

    routine: Routine
    constants: dict[str, str]
    consent: Consent
    manner: Manner
    untidy: bool
    desktops: dict[str, dict[str, str]]
    """What an earlier run has noted of each: its `boot`, and the `popup` that stopped it."""
    attended: bool
    control: Control | None = None
    """For the one worker in the user's own process. Others reach the person through the clerk."""


@dataclass(frozen=True)
class Claim:
    folder: Path


@dataclass(frozen=True)
class Commit:
    possible: bool


@dataclass(frozen=True)
class Report:
    result: RowResult
    desktop: str
    notes: dict[str, str]
    edited: Routine | None
    halt: tuple[Cause, str] | None
    """Why this desktop can take no more rows."""


@dataclass(frozen=True)
class _Relay:
    seat: Seat

    async def approve(self, approval: Approval) -> bool:
        return bool(await self.seat.ask(approval))

    async def answer(self, question: AskUser) -> str:
        return str(await self.seat.ask(question))


@asynccontextmanager
async def work_rows(brief: Brief, seat: Seat) -> AsyncIterator[Do]:
    control, folder = brief.control or Control(_Relay(seat) if brief.attended else None), None
    notes, failures = dict(brief.desktops.get(seat.settings.desktop, {})), 0

    async def on_commit(possible: bool) -> None:
        await seat.ask(Commit(possible))

    async def do(row: Row) -> None:
        nonlocal failures
        await seat.ask(Claim(player.folder))
        result = await player.play(brief.constants | row.values, on_commit, row.line)
        failures = 0 if result.status == "done" else failures + 1
        notes["popup"] = player.stage.lookout.unwelcome
        if boot := await _boot(player, insist=player.played == 1 and "boot" in notes):
            notes["boot"] = boot
        edited = player.mender.edited if result.repairs and player.mender.edited is not brief.routine else None
        halt = _halt(brief.routine, result, failures)
        await seat.ask(Report(result, seat.settings.desktop, dict(notes), edited, halt))
        if halt:
            raise Stuck(*halt)

    try:
        async with open_player(brief.routine, seat.settings, control, brief.consent, brief.manner) as player:
            folder, player.untidy, player.stage.lookout.unwelcome = player.folder, brief.untidy, notes.get("popup", "")
            yield do
    finally:
        if folder:
            await seat.ask(await seat.hand_in(folder))


def _halt(routine: Routine, result: RowResult, failures: int) -> tuple[Cause, str] | None:
    """Whether the next row would fare no better."""
    first = str(getattr(routine.steps[0].do, "target", ""))
    cannot_begin = result.cause == "not_found" and result.first_step and not names_in(first)
    if result.cause and (cannot_begin or result.cause in ("popup", "needs_person", "error")):
        return result.cause, result.detail
    if result.cause and failures >= FAILURES_IN_A_ROW:
        return result.cause, f"{failures} rows in a row went wrong, so the rest were not tried."
    return None


async def _boot(player: Player, insist: bool) -> str:
    """Only a guest helper can tell of a restart, and it may start later than its desktop."""
    executor = player.stage.executor
    if executor.eyes.last and executor.eyes.last.helper:
        return executor.eyes.last.helper.boot
    if insist and (guest := executor.desktop.guest) and await guest.comes_alive(_HELPER_WAIT_S):
        with suppress(OmnitoolError):
            return (await guest.about()).boot
    return ""
