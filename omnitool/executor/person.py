"""The person beside a run: who approves, answers, pauses it and adds to its task."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Protocol

from omnitool.actions import AskUser
from omnitool.errors import NeedsPerson
from omnitool.screen import Pixels, Point

if TYPE_CHECKING:
    from omnitool.executor.executor import Executor
    from omnitool.runs.writer import RunWriter

Chore = Callable[["RunWriter", "Executor"], Awaitable[None]]


@dataclass(frozen=True, eq=False)
class Approval:
    """A request to let one action go ahead on one screen."""

    action: str
    reason: str
    pixels: Pixels
    point: Point | None = None


class Person(Protocol):
    """Only a human's own input may stand behind this: never a model's, nor an MCP client's."""

    async def approve(self, approval: Approval) -> bool: ...

    async def answer(self, question: AskUser) -> str: ...


class Control:
    """Steers one run. Call it on the run's event loop. With no person, what needs one raises NeedsPerson."""

    def __init__(self, person: Person | None = None) -> None:
        self.person = person
        self.messages: list[str] = []
        """What the user has added, until a step takes it up."""
        self.chores: list[Chore] = []
        """Done before the next step, such as delivering a file or recording what the person did."""
        self.waited = 0.0
        self.deadline: asyncio.Timeout | None = None
        """The run's time limit, which stands still while it waits for a person."""
        self._going = asyncio.Event()
        self._going.set()

    @property
    def paused(self) -> bool:
        return not self._going.is_set()

    def pause(self) -> None:
        """Takes effect before the next stroke."""
        self._going.clear()

    def proceed(self) -> None:
        self._going.set()

    def tell(self, message: str) -> None:
        """What is left of the batch is dropped, and the model gets the message."""
        if message.strip():
            self.messages.append(message.strip())

    def take_messages(self) -> list[str]:
        taken, self.messages = self.messages, []
        return taken

    async def wait_while_paused(self) -> None:
        if self.paused:
            with self._waiting():
                await self._going.wait()

    async def approve(self, approval: Approval) -> bool:
        if not self.person:
            raise NeedsPerson(f"it needs a person's approval: {approval.reason}")
        with self._waiting():
            return await self.person.approve(approval)

    async def answer(self, question: AskUser) -> str:
        if not self.person:
            raise NeedsPerson("it needs a person's answer")
        with self._waiting():
            return await self.person.answer(question)

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        began, deadline = monotonic(), self.deadline
        due = deadline.when() if deadline and not deadline.expired() else None
        if deadline and due:
            deadline.reschedule(None)
        try:
            yield
        finally:
            self.waited += (waited := monotonic() - began)
            if deadline and due:
                deadline.reschedule(due + waited)
