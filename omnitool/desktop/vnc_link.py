"""Keeps an RFB connection open, and opens it again when it breaks."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self
from urllib.parse import urlsplit

from omnitool.desktop.rfb import BROKEN, RfbConnection
from omnitool.desktop.rfb_handshake import handshake
from omnitool.desktop.rfb_qemu import REFRESH_S
from omnitool.desktop.view import View
from omnitool.errors import DesktopError
from omnitool.settings.base import is_loopback

CONNECT_TIMEOUT_S = 8
RECONNECT_TIMEOUT_S = 10
FIRST_PICTURE_TIMEOUT_S = 60  # a whole screen, perhaps uncompressed over a slow line
READ_BUFFER = 2**22
_MAX_RETRY_GAP_S = 2.0

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass(frozen=True)
class Endpoint:
    name: str
    dial: Callable[[], Awaitable[Streams]]
    password: str | None = field(default=None, repr=False)
    remote: bool = False

    @classmethod
    def from_url(cls, url: str, password: str | None = None) -> Self:
        address = urlsplit(url)
        dial = partial(asyncio.open_connection, address.hostname, address.port or 5900, limit=READ_BUFFER)
        return cls(url, dial, password, remote=not is_loopback(address.hostname))


class VncLink:
    def __init__(self, endpoint: Endpoint, view: View) -> None:
        self._endpoint, self._view = endpoint, view
        self._problem = ""

    async def open(self) -> None:
        await self._connect()
        self._upkeep = asyncio.create_task(self._reconnect_forever())

    async def close(self) -> None:
        self._upkeep.cancel()
        self._receiver.cancel()
        await asyncio.wait([self._upkeep, self._receiver])

    async def live(self) -> RfbConnection:
        """The connection, after a bounded wait if it is being opened again."""
        try:
            async with asyncio.timeout(RECONNECT_TIMEOUT_S):
                while self.connection.closed:
                    await self._view.next_update(0.1)
        except TimeoutError:
            raise DesktopError(f"Lost the desktop {self._endpoint.name}: {self._problem}.") from None
        return self.connection

    async def sync(self) -> None:
        connection = await self.live()
        connection.ping()
        if not await self._answered(connection, self._receiver, RECONNECT_TIMEOUT_S):
            self._receiver.cancel()
            connection.close()
            self._problem = "it stopped answering"
            await self.live()

    async def _connect(self) -> None:
        try:
            connection = await self._open_connection()
        except BROKEN as error:
            self._problem = _cause(error)
        else:
            self._receiver = asyncio.create_task(self._receive(connection))
            self._problem = "it sent no picture"
            if await self._answered(connection, self._receiver, FIRST_PICTURE_TIMEOUT_S):
                self.connection = connection
                return
            self._receiver.cancel()
        raise DesktopError(f"Cannot connect to the desktop {self._endpoint.name}: {self._problem}.")

    async def _open_connection(self) -> RfbConnection:
        async with asyncio.timeout(CONNECT_TIMEOUT_S):
            reader, writer = await self._endpoint.dial()
            try:
                server = await handshake(reader, writer, self._endpoint.password)
                return RfbConnection(reader, writer, server, compress=self._endpoint.remote)
            except BaseException:
                writer.close()
                raise

    async def _receive(self, connection: RfbConnection) -> None:
        refresher = asyncio.create_task(self._keep_fresh(connection))
        try:
            await connection.receive(self._view.show)
        except BROKEN as error:
            self._problem = _cause(error)
        finally:
            refresher.cancel()
            connection.close()
            self._view.note_outage()

    async def _keep_fresh(self, connection: RfbConnection) -> None:
        await connection.answered.wait()
        self._view.lag = REFRESH_S if connection.qemu else 0
        if connection.qemu:
            await connection.qemu.keep_refreshing()

    @staticmethod
    async def _answered(connection: RfbConnection, receiver: asyncio.Task[None], timeout: float) -> bool:
        answer = asyncio.create_task(connection.answered.wait())
        try:
            await asyncio.wait([answer, receiver], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            answer.cancel()
        return connection.answered.is_set()

    async def _reconnect_forever(self) -> None:
        gap = 0.05
        while True:
            await asyncio.wait([self._receiver])
            await asyncio.sleep(gap)
            try:
                await self._connect()
                gap = 0.05
            except DesktopError:
                gap = min(2 * gap, _MAX_RETRY_GAP_S)


def _cause(error: Exception) -> str:
    match error:
        case TimeoutError():
            return "it did not answer in time"
        case EOFError():
            return "it closed the connection"
        case OSError(errno=int(number)) if number > 0:
            return os.strerror(number).lower()
    return str(error)
