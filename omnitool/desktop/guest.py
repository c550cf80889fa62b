"""The client of the guest helper. A guest runs anything, so its replies are bounded and checked like any input."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, TypeAdapter, ValidationError

from omnitool.errors import DesktopError, InputError, Surprise, explain, one_line
from omnitool.screen import Box, Role, State

MAX_FILE_BYTES = 32 * 2**20
_MAX_REPLY_BYTES = 2 * MAX_FILE_BYTES
_ALIVE_S = 0.9
_TIMEOUT_S = 10
_FILE_TIMEOUT_S = 120
_OPEN_TIMEOUT_S = 30  # Windows answers only once it has loaded the program
_TYPED_AT_ONCE = 100  # Stop takes effect between two pieces

Dial = Callable[[], Awaitable[tuple[asyncio.StreamReader, asyncio.StreamWriter]]]
Line = Annotated[str, AfterValidator(lambda text: one_line(text[:200]))]
T = TypeVar("T")


class About(BaseModel, frozen=True):
    system: Line
    keyboard: Literal["us", "uk", "de", "fr"] | None = None
    abilities: tuple[Line, ...] = ()
    """Some of: type, clipboard, files, open, switch, tree, code."""
    folder: Line = ""
    """The one folder that files go into and come out of."""
    programs: tuple[Line, ...] = Field(default=(), max_length=500)
    boot: Line = ""
    """New at each start of the helper, and so of its desktop."""


class Node(BaseModel, frozen=True):
    """A control of the window in front, from the accessibility tree."""

    role: Role
    box: Box
    name: Line = ""
    value: Line = ""
    states: tuple[State, ...] = ()


class Finished(BaseModel, frozen=True):
    exit_code: int | None
    """None if the code was ended at its time limit."""
    output: str


_ABOUT, _FINISHED, _TEXT = TypeAdapter(About), TypeAdapter(Finished), TypeAdapter(str)
_NOTHING: TypeAdapter[None] = TypeAdapter(None)
_LINE: TypeAdapter[str] = TypeAdapter(Line)
_BYTES: TypeAdapter[bytes] = TypeAdapter(Base64Bytes)
_WINDOW: TypeAdapter[tuple[int, str]] = TypeAdapter(tuple[int, Line])
_SIZES = TypeAdapter(dict[str, int])
_NODES: TypeAdapter[list[Node]] = TypeAdapter(Annotated[list[Node], Field(max_length=2000)])


class Guest:
    """Raises Surprise when the helper declines a request, and DesktopError when there is no usable answer."""

    def __init__(self, name: str, dial: Dial, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("The guest helper's token must be printable ASCII. Check OMNITOOL_GUEST_TOKEN.")
        self.name, self._dial, self._token = name, dial, token

    @classmethod
    def at(cls, url: str, token: str) -> Self:
        try:
            address = urlsplit(url)
            if address.scheme != "http" or not address.hostname or not address.port:
                raise ValueError
        except ValueError:
            raise InputError(f"The guest helper's address is http://HOST:PORT, not {url!r}.") from None
        return cls(url, partial(asyncio.open_connection, address.hostname, address.port), token)

    async def alive(self) -> bool:
        try:
            await self._ask("about", _ABOUT, _ALIVE_S)
        except (DesktopError, Surprise):
            return False
        return True

    async def comes_alive(self, seconds: float) -> bool:
        """It starts later than its desktop."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not await self.alive():
                    await asyncio.sleep(0.05)
                return True
        return False

    async def about(self) -> About:
        return await self._ask("about", _ABOUT)

    async def type(self, text: str) -> None:
        """Type where the focus is, whatever the layout and Caps Lock."""
        for start in range(0, len(text), _TYPED_AT_ONCE):
            await self._ask("type", _NOTHING, text=text[start : start + _TYPED_AT_ONCE])

    async def clipboard(self) -> str:
        return await self._ask("clipboard", _TEXT)

    async def set_clipboard(self, text: str) -> None:
        await self._ask("set_clipboard", _NOTHING, text=text)

    async def files(self) -> dict[str, int]:
        """The size of each file in the helper's folder, by its path there."""
        return await self._ask("files", _SIZES)

    async def put_file(self, path: str, content: bytes) -> None:
        if len(content) > MAX_FILE_BYTES:
            raise Surprise(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB for a file")
        await self._ask("put_file", _NOTHING, _FILE_TIMEOUT_S, path=path, content=base64.b64encode(content).decode())

    async def get_file(self, path: str) -> bytes:
        return await self._ask("get_file", _BYTES, _FILE_TIMEOUT_S, path=path)

    async def open(self, name: str) -> str:
        """Start a listed program, or show a document of the helper's folder. Returns its full name."""
        return await self._ask("open", _LINE, _OPEN_TIMEOUT_S, name=name)

    async def switch(self, title: str) -> str:
        """Bring the one window with such a title to the front. Returns its whole title."""
        return await self._ask("switch", _LINE, title=title)

    async def front(self) -> tuple[int, str]:
        """The number and title of the window that has the focus. The desktop itself has no title."""
        return await self._ask("front", _WINDOW)

    async def tree(self, seconds: float = 2) -> list[Node]:
        return await self._ask("tree", _NODES, seconds + 1, seconds=seconds)

    async def run_code(self, code: str, seconds: float = 60) -> Finished:
        """Run Python in the guest, if the user has enabled that."""
        return await self._ask("code", _FINISHED, seconds + _TIMEOUT_S, code=code, seconds=seconds)

    async def _ask(self, request: str, shape: TypeAdapter[T], timeout: float = _TIMEOUT_S, **fields: Any) -> T:
        helper = f"The guest helper at {self.name}"
        try:
            async with asyncio.timeout(timeout):
                status, body = await self._exchange(request, json.dumps(fields).encode())
        except (OSError, EOFError):
            raise DesktopError(f"{helper} does not answer. It starts when the guest's user logs on.") from None
        except (ValueError, LookupError, asyncio.LimitOverrunError):
            raise DesktopError(f"{helper} does not answer as a guest helper does. Check its address.") from None
        if status == 401:
            raise DesktopError(f"{helper} refused the token. Check OMNITOOL_GUEST_TOKEN.")
        if status == 422:
            raise Surprise(body[:2000].decode(errors="replace"))
        if status != 200:
            raise DesktopError(f"{helper} answered {status}: {body[:200].decode(errors='replace')}")
        try:
            return shape.validate_json(body)
        except ValidationError as error:
            raise DesktopError(f"{helper} gave an answer that cannot be used: {explain(error)}") from None

    async def _exchange(self, request: str, body: bytes) -> tuple[int, bytes]:
        """HTTP/1.0 on a stream, which unlike a blocking client can be cancelled and can use the sandbox's socket."""
        reader, writer = await self._dial()
        with closing(writer):
            head = f"POST /{request} HTTP/1.0\r\nAuthorization: Bearer {self._token}\r\nContent-Length: {len(body)}"
            writer.write(f"{head}\r\n\r\n".encode() + body)
            status, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").lower().split("\r\n")
            length = int(dict(line.partition(":")[::2] for line in lines)["content-length"])
            if length > _MAX_REPLY_BYTES:
                raise ValueError
            return int(status.split()[1]), await reader.readexactly(length)
