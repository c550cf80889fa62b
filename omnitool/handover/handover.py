"""Holds what a person has handed over until a run takes it up."""

from collections.abc import Callable
from contextlib import suppress

from omnitool import wiring
from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import MAX_FILE_BYTES
from omnitool.errors import InputError, OmnitoolError, StorageError
from omnitool.executor.executor import Executor
from omnitool.executor.masking import Masker
from omnitool.executor.person import Control
from omnitool.executor.secrets import Secrets
from omnitool.handover import uploads
from omnitool.handover.scribe import Scribe
from omnitool.handover.takeover import TakeOver
from omnitool.runs.step import Outcome, Run
from omnitool.runs.writer import RunWriter
from omnitool.settings import Settings

DEMONSTRATION = "Demonstration"
TOOK_OVER = "I took over the desktop for a moment, and have handed it back. Go on from what the screen shows now."
MAX_ATTACHED = 20
OnChange = Callable[[Run], None]


class Handover:
    def __init__(self) -> None:
        self.attached: dict[str, bytes] = {}
        """Files that no run has taken yet."""
        self._takeovers: list[TakeOver] = []
        self._masking: tuple[Masker, Secrets] | None = None
        """The latest run's, whose secrets may still be on the screen."""
        self._control: Control | None = None
        self._write: Callable[[], None] = lambda: None

    @property
    def taken_over(self) -> bool:
        return any(takeover.active for takeover in self._takeovers)

    @property
    def unrecorded(self) -> bool:
        """Whether `record_alone` has work, because no run was there to take it up."""
        return any(takeover.active or takeover.waiting for takeover in self._takeovers)

    def accompany(self, control: Control, settings: Settings, on_change: OnChange) -> None:
        """Call it before a run starts, and `leave` after it."""

        async def meet(record: RunWriter, executor: Executor) -> None:
            if self._masking:
                executor.eyes.masker.inherit(self._masking[0])
            self._masking = executor.eyes.masker, executor.oversight.secrets
            await self._deliver(record, executor)
            await uploads.say_where_results_go(record, executor.desktop.guest)
            on_change(record.run)

        async def write(record: RunWriter, executor: Executor) -> None:
            scribe = Scribe(wiring.make_parser(settings), executor.eyes.masker, executor.oversight.secrets)
            while self._takeovers and not self._takeovers[0].active:
                async for gesture in self._takeovers[0].gestures():
                    await scribe.write(record, gesture)
                    on_change(record.run)
                self._takeovers.pop(0)

        self._control, self._write = control, lambda: control.chores.append(write)
        control.chores.append(meet)

    def leave(self) -> None:
        self._control = None

    def attach(self, name: str, content: bytes) -> str:
        """Returns the name that the file goes by."""
        name = uploads.plain_name(name)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a file.")
        if self.attached.get(name) != content:
            if len(self.attached) >= MAX_ATTACHED:
                raise InputError(f"{name} was not added: a task takes at most {MAX_ATTACHED} files at a time.")
            name = uploads.free_name(name, set(map(str.lower, self.attached)))
        self.attached[name] = content
        if self._control:
            self._control.chores.append(self._deliver)
            self._control.tell("I have added a file.")
        return name

    def take_over(self, desktop: Desktop) -> TakeOver:
        """Pause whatever is running. If nothing is, start `record_alone`."""
        if self.taken_over:
            raise InputError("The desktop is taken over already, in another tab.")
        self._takeovers.append(TakeOver(desktop))
        return self._takeovers[-1]

    async def hand_back(self, takeover: TakeOver) -> None:
        """The run stays paused."""
        await takeover.hand_back()
        if self._control and takeover.acted:
            self._write()
            self._control.tell(TOOK_OVER)  # drops a batch that was decided on the screen as it was

    async def record_alone(self, settings: Settings, on_change: OnChange) -> None:
        """Record take-overs as a run of their own, until the hand-back. With no action there is no run."""
        record, outcome, answer = None, Outcome.STOPPED, "The recording was stopped."
        try:
            with wiring.hold_desktop(settings):
                if not self._masking:
                    secrets = wiring.make_oversight(settings).secrets
                    self._masking = Masker(secrets), secrets
                scribe = Scribe(wiring.make_parser(settings), *self._masking)
                for takeover in self._takeovers:
                    async for gesture in takeover.gestures():
                        record = record or RunWriter.create(DEMONSTRATION, settings)
                        await scribe.write(record, gesture)
                        on_change(record.run)
            outcome, answer = Outcome.DONE, "Your actions are recorded."
        except OmnitoolError as error:
            outcome, answer = Outcome.ERROR, str(error)
            if not record:
                raise
        finally:
            takeovers, self._takeovers = self._takeovers, []
            for takeover in takeovers:
                await takeover.hand_back()
            if record:
                with suppress(StorageError):
                    record.finish(outcome, answer)
                on_change(record.run)

    async def _deliver(self, record: RunWriter, executor: Executor) -> None:
        for name, content in list(self.attached.items()):
            await uploads.deliver(name, content, record, executor.desktop.guest)
            self.attached.pop(name, None)
