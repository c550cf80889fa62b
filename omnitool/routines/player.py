"""Plays one row at a time on one open desktop. It knows nothing of files of rows, nor of what is done already."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic

from omnitool import wiring
from omnitool.actions import Wait
from omnitool.errors import InputError, OmnitoolError, Surprise
from omnitool.executor.person import Control
from omnitool.routines.attempt import Attempt, OnCommit
from omnitool.routines.consent import Consent
from omnitool.routines.moves import Commits, moves_of
from omnitool.routines.outcome import RowResult, Stuck
from omnitool.routines.performance import Performance
from omnitool.routines.repair import Mender
from omnitool.routines.routine import Routine
from omnitool.routines.stage import Stage
from omnitool.routines.trail import Trail
from omnitool.routines.typist import Typist
from omnitool.routines.values import problem_with
from omnitool.runs.step import PLAY_TASK, Outcome
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings


@dataclass(frozen=True)
class Manner:
    timeout: float = 10
    """How long a target, or what should follow, is waited for."""
    repairs: int = 10
    """How often the agent may be called in, if the settings name a model."""


@asynccontextmanager
async def open_player(
    routine: Routine, settings: Settings, control: Control, consent: Consent, manner: Manner
) -> AsyncIterator["Player"]:
    """Holds the desktop, and leaves a run folder."""
    oversight = wiring.make_oversight(settings, control)
    with wiring.hold_desktop(settings):
        async with wiring.open_desktop(settings) as desktop:
            writer = RunWriter.create(PLAY_TASK + routine.name, settings)
            trail = Trail(writer)
            executor = wiring.make_executor(settings, desktop, trail, oversight)
            player = Player(Stage(routine, executor, wiring.make_parser(settings), trail, consent), settings, manner)
            try:
                yield player
            finally:
                # Always as finished: a batch is continued by playing it again, and never by the agent.
                outcome = Outcome.DONE if player.played == player.done else Outcome.FAILED
                writer.finish(outcome, f"{player.done} of {player.played} rows done")


class Player:
    def __init__(self, stage: Stage, settings: Settings, manner: Manner) -> None:
        self.stage, self.played, self.done = stage, 0, 0
        self.folder, self.untidy = stage.trail.writer.run.folder, False
        """Whether the screen may hold what a row that did not end well has left. Set it when continuing a batch."""
        self._moves, self._recovery = moves_of(stage.routine.steps), moves_of(stage.routine.recover, "recovery step")
        self._commits, self._timeout = Commits(stage.routine, self._moves), manner.timeout
        self.mender = Mender(stage.routine, self._commits.likely, settings, stage.executor, manner.repairs)

    async def play(self, values: Mapping[str, str], on_commit: OnCommit, line: int = 0) -> RowResult:
        """Whatever goes wrong is in the result. Only cancellation comes through."""
        stage, began = self.stage, monotonic()
        if problem := problem_with(stage.routine, values):
            return RowResult(status="failed", cause="bad_value", detail=problem)
        values = {name: value.replace("\r\n", "\n") for name, value in values.items()}
        row = Attempt(stage, Typist(stage, values, self.untidy), values, on_commit, self._timeout)
        performance = Performance(row, self.mender, self._commits)
        result, intents, was_untidy = row.result, stage.trail.intents, self.untidy
        self.played, self.untidy = self.played + 1, True
        stage.trail.begin_row(line)
        try:
            await performance.recover(self._recovery if was_untidy else [])
            await performance.play(self._moves)
            result.status, self.untidy, self.done = "done", False, self.done + 1
        except OmnitoolError as error:
            is_local = isinstance(error, Surprise | InputError)
            result.cause = error.cause if isinstance(error, Stuck) else "not_found" if is_local else "error"
            result.first_step = row.move is self._moves[0]
            result.status = "check" if row.committed else "failed"
            result.detail = "check this: " * row.committed + stage.executor.oversight.secrets.scrub(str(error))
            if is_local and row.move and stage.executor.eyes.last:
                stage.note(row.move, Wait(), stage.executor.eyes.last.screen, f"stopped: {error}", surprise=True)
        result.actions, result.seconds = stage.trail.intents - intents, round(monotonic() - began, 3)
        last = await stage.trail.end_row(troubled=result.status != "done" or bool(result.repairs))
        result.screenshot = str(last) if last and result.status != "done" else ""
        return result
