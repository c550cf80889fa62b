"""RFB's extended clipboard, which carries UTF-8 and tells when a program pastes."""

import asyncio
import struct
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

ENCODING = 0xC0A1E5CE - 2**32
MAX_BYTES = 32 * 2**20
_TEXT = 1
_CAPS, _REQUEST, _NOTIFY, _PROVIDE = (1 << bit for bit in (24, 25, 27, 28))
_FETCH_TIMEOUT_S = 1


class Clipboard:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.available = False
        self._send = send
        self._server_has_text = False
        self._text: bytes | None = None  # as on the wire: CRLF line ends and a closing NUL
        self._fetched = asyncio.Event()
        self._pasted = asyncio.Event()

    @asynccontextmanager
    async def lend(self, text: str) -> AsyncIterator[asyncio.Event]:
        """Offer one line of text, then put back what was there. The event is set when a program takes it."""
        if self._server_has_text:
            self._fetched.clear()
            self._message(_REQUEST | _TEXT)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._fetched.wait(), _FETCH_TIMEOUT_S)
        previous = self._text
        self._pasted.clear()
        self._offer(text.encode() + b"\0")
        try:
            yield self._pasted
        finally:
            self._offer(previous)

    def receive(self, payload: bytes) -> None:
        flags = int.from_bytes(payload[:4])
        if flags & _CAPS:
            self.available = bool(flags & _TEXT and flags & _NOTIFY)
            # A size of 0 asks the server never to send its clipboard unasked.
            self._message(_CAPS | _REQUEST | _NOTIFY | _PROVIDE | _TEXT, struct.pack(">I", 0))
        elif flags & _NOTIFY:
            self._server_has_text = bool(flags & _TEXT)
            if self._server_has_text:
                self._text = None
        elif flags & _REQUEST and self._text is not None:
            self._message(_PROVIDE | _TEXT, zlib.compress(struct.pack(">I", len(self._text)) + self._text))
            self._pasted.set()
        elif flags & _PROVIDE and flags & _TEXT:
            data = zlib.decompressobj().decompress(payload[4:], MAX_BYTES)
            self._text = data[4 : 4 + int.from_bytes(data[:4])]
            self._fetched.set()

    def _offer(self, text: bytes | None) -> None:
        self._text, self._server_has_text = text, False
        self._message(_NOTIFY | (_TEXT if text else 0))

    def _message(self, flags: int, data: bytes = b"") -> None:
        self._send(struct.pack(">B3xiI", 6, -4 - len(data), flags) + data)
