"""A worker in a process of its own. It speaks only when the driver calls, so it cannot go on once it is given up."""

import asyncio
import pickle
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path

from omnitool.errors import OmnitoolError
from omnitool.fleet.parts import Halt, Seat, Worker
from omnitool.settings import Settings

_PARCEL_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Word:
    """What passes between an outpost and the driver."""

    kind: Literal["value", "error", "question", "parcel"]
    content: Any

    @classmethod
    def failure(cls, error: BaseException) -> "Word":
        return cls("error", _portable(error))

    def result(self) -> Any:
        if self.kind == "error":
            raise self.content
        return self.content


@dataclass(frozen=True)
class Parcel:
    """Some of a run folder's files."""

    folder: str
    files: dict[str, bytes]
    last: bool


def without_secrets(settings: Settings) -> dict[str, Any]:
    """Ray's traffic is not encrypted, so a key or password that is in use comes from the worker's own environment."""
    return {name: value for name, value in settings if value is None or not Settings.model_fields[name].exclude}


class Outpost:
    """Each call returns the worker's next word. A question or a parcel is answered with `reply`."""

    def __init__(self) -> None:
        self._said: asyncio.Queue[Word] = asyncio.Queue()
        self._heard: asyncio.Queue[Word] = asyncio.Queue()
        self._jobs: asyncio.Queue[tuple[Any] | None] = asyncio.Queue()
        self._idle = False
        self._one_question = asyncio.Lock()
        self._life: asyncio.Task[None] | None = None

    async def ready(self) -> Word:
        return Word("value", None)

    async def start(self, worker: Worker, number: int, settings: dict[str, Any]) -> Word:
        self._life = asyncio.create_task(self._live(worker, number, settings))
        return await self._said.get()

    async def do(self, job: Any) -> Word:
        self._idle = False
        self._jobs.put_nowait((job,))
        return await self._said.get()

    async def reply(self, answer: Word) -> Word:
        self._heard.put_nowait(answer)
        return await self._said.get()

    async def close(self) -> Word:
        """The worker may still have questions, and folders to hand in."""
        if not self._life or self._life.done():
            return Word("value", None)
        self._said, self._heard = asyncio.Queue(), asyncio.Queue()  # a call that the driver has left may be waiting
        if self._idle:
            self._jobs.put_nowait(None)
        else:
            self._life.cancel()
        return await self._said.get()

    async def _live(self, worker: Worker, number: int, fields: dict[str, Any]) -> None:
        """One task from start to end, as a context manager expects."""
        try:
            (parent := user_cache_path("omnitool") / "fleet").mkdir(parents=True, exist_ok=True)
            self._scratch = Path(tempfile.mkdtemp(dir=parent))
            fields["run_folder"] = self._scratch
            seat = Seat(number, Settings(**fields), self._ask, self._hand_in)
            try:
                async with worker(seat) as do:
                    result = None
                    while job := await self._next_job(result):
                        result = await do(*job)
            finally:
                with suppress(OSError):
                    self._scratch.rmdir()  # unless it holds a run that was not handed in
        except BaseException as error:
            left = type(error) is asyncio.CancelledError and bool(self._life and self._life.cancelling())
            self._said.put_nowait(Word("value", None) if left else Word.failure(error))
        else:
            self._said.put_nowait(Word("value", None))

    async def _next_job(self, result: Any) -> tuple[Any] | None:
        self._idle = True
        self._said.put_nowait(Word("value", result))
        return await self._jobs.get()

    async def _ask(self, message: Any) -> Any:
        return await self._exchange(Word("question", message))

    async def _hand_in(self, folder: Path) -> Path:
        ours = folder.is_relative_to(self._scratch)
        name = folder.relative_to(self._scratch).as_posix() if ours else folder.name
        files: dict[str, bytes] = {}
        for path in filter(Path.is_file, sorted(folder.rglob("*"))):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
            if sum(map(len, files.values())) > _PARCEL_BYTES:
                await self._exchange(Word("parcel", Parcel(name, files, last=False)))
                files = {}
        arrived = await self._exchange(Word("parcel", Parcel(name, files, last=True)))
        if ours:
            shutil.rmtree(folder)
        return Path(arrived)

    async def _exchange(self, word: Word) -> Any:
        async with self._one_question:
            self._said.put_nowait(word)
            return (await self._heard.get()).result()


def _portable(error: BaseException) -> BaseException:
    """The error, or else the nearest kind of it that survives pickling."""
    if isinstance(error, Halt):
        return Halt(_portable(error.error))
    for kind in type(error).__mro__:
        with suppress(Exception):
            copy = pickle.loads(pickle.dumps(error if kind is type(error) else kind(str(error))))
            if isinstance(copy, BaseException):
                return copy
    return OmnitoolError(str(error))
