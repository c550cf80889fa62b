"""Workers as Ray actors."""

import asyncio
import logging
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from omnitool.errors import DesktopError, InputError, StorageError
from omnitool.files import rename_to_free
from omnitool.fleet.outpost import Outpost, Parcel, Word, without_secrets
from omnitool.fleet.parts import Ask, Do, Worker, WorkerLost
from omnitool.settings import Settings
from omnitool.settings.base import is_loopback

CPUS_PER_DESKTOP = 0.25
_PLACING_S = 600  # an autoscaler may have to start a machine
_CLOSING_S = 30
_DIALLING_S = 5


@asynccontextmanager
async def connected(address: str) -> AsyncIterator[None]:
    """Joins a running cluster, and never starts one."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")  # it prints a stack trace on a plain `kill`
    import ray

    if ray.is_initialized():  # by the program that we are part of
        yield
        return
    await asyncio.to_thread(_require_listener, address)
    try:
        # Off the main thread, Ray leaves our signal handlers alone.
        await asyncio.to_thread(ray.init, address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise DesktopError(f"Cannot join the Ray cluster at {address}: {error}") from None
    # Otherwise it prints a dead node's log to standard output, where --json goes. It has no public switch.
    ray._private.worker._worker_logs_enabled = False
    try:
        yield
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself goes on trying for many minutes."""
    if address == "auto":
        return
    try:
        url = urlsplit(f"//{address}")
        host, port = url.hostname, url.port
    except ValueError:
        host = port = None
    if not host or not port or "/" in address:
        raise InputError(f"--ray takes a running cluster's HOST:PORT, or auto, and not {address!r}.")
    try:
        socket.create_connection((host, port), _DIALLING_S).close()
    except OSError as error:
        raise DesktopError(f"No Ray cluster answers at {address} ({error.strerror or error}).") from None


@asynccontextmanager
async def hire(worker: Worker, number: int, settings: Settings, ask: Ask) -> AsyncIterator[Do]:
    import ray

    options: dict[str, Any] = {"num_cpus": CPUS_PER_DESKTOP, "scheduling_strategy": _placing(settings.desktop)}
    actor: Any = ray.remote(Outpost).options(**options).remote()
    line = _Line(actor, ask, _Inbox(settings.run_folder))
    try:
        await line.converse(actor.ready.remote(), _PLACING_S)
        try:
            await line.converse(actor.start.remote(worker, number, without_secrets(settings)))
            yield lambda job: line.converse(actor.do.remote(job))
        finally:
            if not line.broken:
                with suppress(WorkerLost):
                    await line.converse(actor.close.remote(), _CLOSING_S)
    finally:
        ray.kill(actor)


@dataclass
class _Line:
    """The driver's end of the talk with one outpost."""

    actor: Any
    ask: Ask
    inbox: "_Inbox"
    broken: bool = False

    async def converse(self, call: Awaitable[Word], seconds: float | None = None) -> Any:
        word = await self._hear(call, seconds)
        while word.kind in ("question", "parcel"):
            try:
                answer = Word("value", await (self.ask if word.kind == "question" else self.inbox.take)(word.content))
            except Exception as error:
                answer = Word.failure(error)
            word = await self._hear(self.actor.reply.remote(answer), seconds)
        return word.result()

    async def _hear(self, call: Awaitable[Word], seconds: float | None) -> Word:
        from ray.exceptions import RayError, RayTaskError

        try:
            async with asyncio.timeout(seconds):
                return await call
        except RayTaskError as error:
            raise DesktopError(f"The worker cannot do its job; is its omnitool this one? {error.cause!r}") from None
        except RayError as error:
            self.broken = True
            raise WorkerLost(f"The worker's process or machine is gone ({type(error).__name__}).") from None
        except TimeoutError:
            self.broken = True
            raise WorkerLost(f"No word from the worker in {seconds:g} s. The cluster may have no room.") from None


def _placing(desktop: str) -> Any:
    """A VM, the local screen and a loopback address mean this machine's. The rest can be anywhere."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    if desktop.startswith("sandbox") or (desktop.startswith("vnc:") and not is_loopback(urlsplit(desktop).hostname)):
        return "SPREAD"
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)


class _Inbox:
    """Puts one worker's run folders together, under a hidden name until they are whole."""

    def __init__(self, run_folder: Path) -> None:
        self._run_folder = run_folder
        self._draft: Path | None = None

    async def take(self, parcel: Parcel) -> str:
        try:
            return await asyncio.to_thread(self._store, parcel)
        except OSError as error:
            self._draft = None
            raise StorageError(f"Cannot write to {self._run_folder}: {error.strerror}") from None

    def _store(self, parcel: Parcel) -> str:
        wanted = _inside(self._run_folder, parcel.folder)
        wanted.parent.mkdir(parents=True, exist_ok=True)
        draft = self._draft = self._draft or Path(tempfile.mkdtemp(prefix=".", dir=wanted.parent))
        for name, data in parcel.files.items():
            (path := _inside(draft, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        if not parcel.last:
            return ""
        self._draft = None
        return str(rename_to_free(draft, wanted))


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise StorageError(f"A worker sent a file named {name!r}, which is outside {folder}.")
    return folder / name
