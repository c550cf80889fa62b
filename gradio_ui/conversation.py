"""The chat's runs. They belong to the server, so a run outlives its browser tab."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import omnitool

EXAMPLE_TASK = "Work out 12 × 7 in the calculator."


@dataclass
class Turn:
    task: str
    run: omnitool.Run | None = None
    problem: str = ""
    """Why the task could not be started or recorded."""


class Conversation:
    def __init__(self, settings: omnitool.Settings) -> None:
        self.settings = settings
        self.turns: list[Turn] = []
        self.version = 0
        self._work: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._work is not None and not self._work.done()

    @property
    def runs(self) -> list[omnitool.Run]:
        return [turn.run for turn in self.turns if turn.run]

    def send(self, task: str, script: Sequence[Sequence[omnitool.Action]] | None = None) -> None:
        if not self.busy:
            self.turns.append(Turn(task))
            self._work = asyncio.create_task(self._do(self.turns[-1], script))
            self._work.add_done_callback(self._changed)
            self._changed()

    def play_example(self) -> None:
        # Its clicks are harmless only on the desktop that it was written for.
        if self.settings.desktop == "sandbox":
            batches = files("gradio_ui").joinpath("example.jsonl").read_text("utf-8").splitlines()
            self.send(EXAMPLE_TASK, [omnitool.parse_actions(batch) for batch in batches])

    async def stop(self) -> None:
        if self._work:
            if not self._work.cancelling():  # a second cancel would cut its clean-up short
                self._work.cancel()
            await asyncio.wait([self._work])

    async def _do(self, turn: Turn, script: Sequence[Sequence[omnitool.Action]] | None) -> None:
        def show(run: omnitool.Run) -> None:
            turn.run = run
            self._changed()

        try:
            await omnitool.run_async(turn.task, self.settings, show, script)
        except omnitool.OmnitoolError as error:
            turn.problem = str(error)
        except Exception:
            logging.getLogger(__name__).exception("A run ended on an internal error")

    def _changed(self, *_: object) -> None:
        self.version += 1
