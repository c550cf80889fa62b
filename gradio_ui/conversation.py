"""The chat's runs. They belong to the server, so a run outlives its browser tab."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Literal

import omnitool
from gradio_ui.changes import Changes
from gradio_ui.prompts import BrowserPerson

EXAMPLE_TASK = "Work out 12 × 7 in the calculator."
_EARLIER = "Earlier tasks in this conversation, which the user may refer to"
_REMEMBERED_TURNS, _REMEMBERED_LENGTH = 10, 2000
_MAX_MESSAGE = 50_000
_RUNS_OWN = ("run_folder", "expect", "expect_not", "check", "secret")

OnChange = Callable[[omnitool.Run], None]


@dataclass
class Turn:
    task: str
    kind: Literal["task", "example", "demonstration", "routine"] = "task"
    run: omnitool.Run | None = None
    problem: str = ""
    """Why the task could not be started or recorded."""
    routine: str = ""
    batch: "omnitool.Batch | None" = None
    said: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    cards: dict[int, str] = field(default_factory=dict)
    """Each step is drawn once."""


class Conversation:
    def __init__(self, settings: omnitool.Settings) -> None:
        self.settings = settings
        self.model = ""
        """The one that a task would use, which the settings need not name."""
        self.turns: list[Turn] = []
        self.changes = Changes()
        self.person = BrowserPerson(self.changes)
        self.handover = omnitool.Handover()
        self.control = omnitool.Control(self.person)
        self._work: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._work is not None

    @property
    def state(self) -> str:
        if self.handover.taken_over:
            return "taken"
        if not self.busy:
            return "idle"
        if self.turns[-1].kind == "demonstration":
            return "recording"
        return "waiting" if self.person.prompt else "paused" if self.control.paused else "running"

    @property
    def latest_run(self) -> omnitool.Run | None:
        return next((turn.run for turn in reversed(self.turns) if turn.run), None)

    @property
    def resumable(self) -> bool:
        last = self.turns[-1] if self.turns and not self.busy else None
        return bool(last and last.kind == "task" and last.run and not last.run.finished)

    @property
    def on_sandbox(self) -> bool:
        return self.settings.desktop.partition(":")[0] == "sandbox"

    def send(self, text: str) -> None:
        """A new task; or, while one runs, an answer or a message to its agent."""
        prompt = self.person.prompt
        if not self.busy:
            self._run(Turn(text))
        elif self.turns[-1].kind != "task":
            raise omnitool.InputError("The desktop is in use. Hand it back, or wait until it is free.")
        elif len(text) > _MAX_MESSAGE:
            raise omnitool.InputError(f"The message has {len(text):,} characters; the limit is {_MAX_MESSAGE:,}.")
        elif prompt and not prompt.is_approval:
            self.reply(prompt.id, text)
        else:
            self.control.tell(text)
            if prompt:  # words never approve; the agent is to read them before it goes on
                self.reply(prompt.id, "deny")
            self.changes.announce()

    def reply(self, prompt_id: str, text: str) -> None:
        if self.handover.taken_over:
            raise omnitool.InputError("Hand the desktop back first.")
        if self.person.reply(prompt_id, text):
            self.control.proceed()

    def play_example(self) -> None:
        # Its clicks are harmless only on the desktop that it was written for.
        if self.on_sandbox and not self.busy:
            batches = files("gradio_ui").joinpath("example.jsonl").read_text("utf-8").splitlines()
            self._run(Turn(EXAMPLE_TASK, "example"), [omnitool.parse_actions(batch) for batch in batches])

    def pause(self) -> None:
        if self.busy:
            self.control.pause()
            self.changes.announce()

    def resume(self) -> None:
        if self.resumable and (run := self.turns[-1].run):
            turn = self.turns.pop()
            turn.problem = ""
            # With today's budgets and key, since those may be what it stopped on. Another desktop is refused: its
            # password and helper must not serve the run's.
            changes = {name: value for name, value in self.settings if name not in _RUNS_OWN and value is not None}
            self.start(turn, lambda show: omnitool.resume_async(run.folder, changes, show, control=self.control))
        elif not self.handover.taken_over:
            self.control.proceed()
            self.changes.announce()

    async def stop(self) -> None:
        if work := self._work:
            if not work.cancelling():  # a second cancel would cut its clean-up short
                work.cancel()
            await asyncio.wait([work])

    async def clear(self) -> None:
        await self.stop()
        self.turns = self.turns[-1:] if self.busy else []  # a take-over is still being recorded
        self.handover.attached.clear()
        self.changes.announce()

    @asynccontextmanager
    async def taken_over(self, desktop: omnitool.Desktop) -> AsyncIterator[omnitool.TakeOver]:
        """Leaving the block releases whatever is held. A run stays paused until `resume`."""
        takeover = self.handover.take_over(desktop)
        self.pause()
        self._record_what_is_left()
        self.changes.announce()
        try:
            yield takeover
        finally:
            await self.handover.hand_back(takeover)
            self.changes.announce()

    def start(self, turn: Turn, work: Callable[[OnChange], Awaitable[object]]) -> None:
        """`work` has the desktop until it ends, and is steered by `control`."""
        if self.busy:
            raise omnitool.InputError("The desktop is in use. Stop what is running, or wait for it to end.")

        def show(run: omnitool.Run) -> None:
            turn.run = run
            self.changes.announce()

        self.control = omnitool.Control(self.person)
        if turn.kind in ("task", "example"):  # only an agent takes up files and take-overs
            self.handover.accompany(self.control, self.settings, show)
        self.turns.append(turn)
        self._work = asyncio.create_task(_reporting(turn, lambda: work(show)))
        self._work.add_done_callback(self._ended)
        self.changes.announce()

    def _run(self, turn: Turn, script: Sequence[Sequence[omnitool.Action]] | None = None) -> None:
        earlier = [_recalled(turn.run) for turn in self.turns if turn.run][-_REMEMBERED_TURNS:]
        settings, context = self.settings, {_EARLIER: "\n".join(earlier)}
        self.start(
            turn,
            lambda show: omnitool.run_async(turn.task, settings, show, script, control=self.control, context=context),
        )

    def _ended(self, _: object) -> None:
        self._work, last = None, self.turns[-1]
        self.handover.leave()
        if last.kind == "demonstration" and not (last.run or last.problem):
            self.turns.pop()
        self._record_what_is_left()
        self.changes.announce()

    def _record_what_is_left(self) -> None:
        if not self.busy and self.handover.unrecorded:
            self.start(Turn("", "demonstration"), lambda show: self.handover.record_alone(self.settings, show))


async def _reporting(turn: Turn, work: Callable[[], Awaitable[object]]) -> None:
    try:
        await work()
    except omnitool.OmnitoolError as error:
        turn.problem = str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A run ended on an internal error")
        turn.problem = "" if turn.run and turn.run.outcome else f"Internal error: {type(error).__name__}"


def _recalled(run: omnitool.Run) -> str:
    values = "".join(f" {name} = {reading.value}." for name, reading in run.values.items())
    files = " ".join(text for title, text in run.context.items() if title.startswith("Files from"))
    task, result = run.task[:_REMEMBERED_LENGTH], f"{run.answer}{values} {files}"[:_REMEMBERED_LENGTH]
    return f"- Task: {task}\n  Ended as {run.outcome}: {result}".rstrip()
