"""Start, join, stop and reset a sandbox."""

import asyncio
import fcntl
import json
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic

from omnitool.desktop.guest import Guest
from omnitool.desktop.sandbox import homes, jail
from omnitool.desktop.sandbox.places import Places, try_lock
from omnitool.desktop.vnc import VncDesktop, open_vnc
from omnitool.desktop.vnc_link import READ_BUFFER, Endpoint, Streams
from omnitool.errors import DesktopError, InputError

_TIMEOUT_S = 60
_POLL_S = 0.01


class Sandbox:
    """It runs while anyone has it open, or from `start` until `stop`."""

    def __init__(self, internet: bool = False, places: Places | None = None, allow_code: bool = False) -> None:
        self.places = places or Places()
        self._internet, self._allow_code = internet, allow_code
        self._endpoint = Endpoint("sandbox", partial(_dial, self.places.vnc_socket))
        self._keeper: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        if not self.places.root.exists():
            return False
        with self.places.lock_file("keeper") as lock:
            return not try_lock(lock, fcntl.LOCK_SH)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[VncDesktop]:
        with self.places.lock_file("users") as users:
            await self._until(lambda: try_lock(users, fcntl.LOCK_SH), "end its last run")
            try:
                with self.places.lock_file("start") as start:
                    await self._until(lambda: try_lock(start, fcntl.LOCK_EX), "start")
                    await self._ensure_running()
                    guest = Guest("the sandbox", partial(_dial, self.places.guest_socket), self._guest_setting("token"))
                async with open_vnc(self._endpoint, guest) as desktop:
                    yield desktop
            finally:
                if not self.places.keep_marker.exists() and try_lock(users, fcntl.LOCK_EX):
                    await self.stop()

    async def start(self) -> None:
        async with self.open():
            self.places.keep_marker.touch()

    async def stop(self) -> None:
        """Return once none of the sandbox's processes is left."""
        if self.running:
            with self.places.lock_file("keeper") as lock, suppress(ProcessLookupError, ValueError):
                lock.seek(0)
                os.kill(int(lock.read()), signal.SIGTERM)
            await self._until(lambda: not self.running, "stop")
        if self._keeper:
            self._keeper.terminate()  # in case it has not got as far as its lock
            self._keeper.wait()

    async def reset(self, home: Path | bytes | None = None) -> None:
        """Stop it, and give it a copy of that home, or an empty one."""
        with self.places.lock_file("start") as start:
            await self._until(lambda: try_lock(start, fcntl.LOCK_EX), "start")
            await self.stop()
            copying = asyncio.ensure_future(asyncio.to_thread(homes.replace, self.places.home, home))
            try:
                await asyncio.shield(copying)
            finally:
                await asyncio.wait([copying])  # a thread cannot be cancelled, and must not outlive the lock

    async def erase(self) -> None:
        await self.stop()
        homes.erase(self.places.root)

    async def _ensure_running(self) -> None:
        if self.running:
            if self._internet and not self.places.proxy_socket.exists():
                raise InputError("The sandbox is running without internet access. Run `omnitool sandbox stop` first.")
            if self._allow_code and self._guest_setting("allow_code") != "True":
                raise InputError("The sandbox is running with code turned off. Run `omnitool sandbox stop` first.")
            return
        jail.check_programs(self._internet)
        jail.prepare(self.places, self._allow_code)
        # -P keeps the working directory, which may hold anything, off the keeper's import path.
        command = [sys.executable, "-P", "-m", "omnitool.desktop.sandbox.keeper", str(self.places.root)]
        with self.places.log.open("wb") as log:
            keeper = self._keeper = subprocess.Popen(
                command + ["internet"] * self._internet,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        await self._until(lambda: keeper.poll() is not None or self._listening(), "start")
        if keeper.poll() is not None:
            raise DesktopError(self._why_it_ended())
        async with open_vnc(self._endpoint) as desktop:
            # The screen is black until the wallpaper and the panel are drawn.
            await self._until(lambda: bool(desktop.view.pixels[[0, -1], -1].any(axis=1).all()), "draw its desktop")
            await desktop.view.still()

    def _listening(self) -> bool:
        # The socket itself is there a moment before Xvnc listens on it.
        return self.places.vnc_socket.with_name("listening").exists()

    def _why_it_ended(self) -> str:
        lines = self.places.log.read_text(errors="replace").strip().splitlines() or ["no reason given"]
        if refusal := next((line for line in lines if line.startswith("bwrap:")), None):
            return (
                f"The sandbox cannot be confined, so it was not started ({refusal}). bubblewrap needs user "
                "namespaces; see docs/desktops.md, or use --desktop vnc://HOST:PORT."
            )
        return f"The sandbox ended as it started ({lines[-1]}). Its log is {self.places.log}"

    def _guest_setting(self, name: str) -> str:
        try:
            return str(json.loads(self.places.guest_settings.read_text())[name])
        except FileNotFoundError:  # an older version started this sandbox
            return ""

    async def _until(self, condition: Callable[[], bool], goal: str) -> None:
        deadline = monotonic() + _TIMEOUT_S
        while not condition():
            if monotonic() > deadline:
                raise DesktopError(f"The sandbox did not {goal} within {_TIMEOUT_S} s. Its log is {self.places.log}")
            await asyncio.sleep(_POLL_S)


async def _dial(socket: Path) -> Streams:
    # Going through a handle follows no link that the sandbox may have put there, and keeps the path short.
    handle = os.open(socket, os.O_PATH | os.O_NOFOLLOW)
    try:
        return await asyncio.open_unix_connection(f"/proc/self/fd/{handle}", limit=READ_BUFFER)
    finally:
        os.close(handle)
