"""One open RFB connection: a copy of the server's screen, and input messages."""

import asyncio
import struct
import zlib
from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from omnitool.desktop import rfb_clipboard, rfb_qemu
from omnitool.desktop.rfb_handshake import ServerInfo, read_struct
from omnitool.errors import DesktopError
from omnitool.images import within_limit
from omnitool.screen import Box, Pixels, Point

_RAW, _ZLIB, _DESKTOP_SIZE, _CURSOR = 0, 6, -223, -239
_SET_RGBX_FORMAT = struct.pack(">B3xBBBBHHHBBB3x", 0, 32, 24, 0, 1, 255, 255, 255, 0, 8, 16)
_MAX_CURSOR_SIDE = 1024

BROKEN = (OSError, EOFError, zlib.error, DesktopError)
"""What a connection raises when it can no longer be used."""


class RfbConnection:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, server: ServerInfo, compress: bool
    ) -> None:
        self.qemu: rfb_qemu.QemuExtensions | None = None
        """Set, before the first picture, if the server is QEMU."""
        self.cursor_shape = np.zeros((0, 0), np.uint8)
        self.clipboard = rfb_clipboard.Clipboard(self._send)
        self.answered = asyncio.Event()
        """Set whenever a whole picture has been shown."""
        self._reader, self._writer = reader, writer
        self._inflater = zlib.decompressobj()
        self._resize(server.width, server.height)
        # With the cursor encoding, the server leaves the pointer out of the picture.
        # CopyRect is not offered: with Xvnc 1.12 it garbles a window that moves while partly covered.
        self._encodings = [*[_ZLIB] * compress, _RAW, _DESKTOP_SIZE, _CURSOR]
        self._send(_SET_RGBX_FORMAT)
        # QEMU is known by its answer to the pointer type, since any server may have any name.
        self._offer(rfb_clipboard.ENCODING, rfb_qemu.POINTER_TYPE)

    async def receive(self, show: Callable[[Pixels], None]) -> None:
        """Keep the copy current, showing each whole picture, until the connection breaks."""
        self._request_update()
        while True:
            match await read_struct(self._reader, "B"):
                case (0,):
                    painted = await self._read_update()
                    self._request_update()
                    if painted and self._missing is None:
                        show(cast(Pixels, cv2.cvtColor(self._rgbx, cv2.COLOR_RGBA2RGB)))
                        self.answered.set()
                case (1,):  # a colour map, which true colour does not use
                    (colours,) = await read_struct(self._reader, "3xH")
                    await self._reader.readexactly(6 * colours)
                case (2,):  # the bell
                    pass
                case (3,):
                    await self._read_cut_text()
                case (kind,):
                    raise DesktopError(f"it sent an unknown message of type {kind}")

    def ping(self) -> None:
        """Ask for one pixel. A live server answers, even if nothing has changed."""
        self.answered.clear()
        self._send(struct.pack(">BBHHHH", 3, False, 0, 0, 1, 1))

    def key(self, keysym: int, down: bool) -> None:
        self._send(struct.pack(">BB2xI", 4, down, keysym))

    def pointer(self, point: Point, buttons: int) -> None:
        x, y = point
        if self.qemu:
            x = rfb_qemu.tablet_x(x, self._rgbx.shape[1])
        self._send(struct.pack(">BBHH", 5, buttons, x, y))

    async def flush(self) -> None:
        await self._writer.drain()

    @property
    def closed(self) -> bool:
        return self._writer.is_closing()

    def close(self) -> None:
        self._writer.close()

    def _send(self, message: bytes) -> None:
        if not self.closed:
            self._writer.write(message)

    def _offer(self, *extensions: int) -> None:
        encodings = [*self._encodings, *extensions]
        self._send(struct.pack(f">BxH{len(encodings)}i", 2, len(encodings), *encodings))

    def _note_pointer_type(self, absolute: bool) -> None:
        if not self.qemu:
            self.qemu = rfb_qemu.QemuExtensions(self._send)
            # Offered to QEMU alone: Xvnc stops making up for Caps Lock once a client takes its lights.
            self._offer(rfb_qemu.POINTER_TYPE, rfb_qemu.EXTENDED_KEY, rfb_qemu.LED_STATE)
        self.qemu.absolute_pointer = absolute

    def _request_update(self) -> None:
        self._send(struct.pack(">BBHHHH", 3, self._missing is None, *Box.of(self._rgbx)))

    def _resize(self, width: int, height: int) -> None:
        if not (width and height and within_limit(width, height)):
            raise DesktopError(f"its screen of {width}x{height} pixels cannot be used")
        self._rgbx = np.zeros((height, width, 4), np.uint8)
        self._missing: Pixels | None = np.ones((height, width), np.uint8)

    async def _read_update(self) -> bool:
        painted = False
        for _ in range(*await read_struct(self._reader, "xH")):
            x, y, width, height, encoding = await read_struct(self._reader, "HHHHi")
            if encoding == _DESKTOP_SIZE:
                self._resize(width, height)
            elif encoding == _CURSOR:
                await self._read_cursor(width, height)
            elif encoding == rfb_qemu.POINTER_TYPE:
                self._note_pointer_type(absolute=bool(x))
            elif encoding == rfb_qemu.LED_STATE and self.qemu:
                self.qemu.show_lights(*await read_struct(self._reader, "B"))
            elif encoding != rfb_qemu.EXTENDED_KEY:  # which only confirms the offer
                await self._read_rectangle(Box.sized(x, y, width, height), encoding)
                painted = True
        if self._missing is not None and not self._missing.any():
            self._missing = None
        return painted

    async def _read_rectangle(self, box: Box, encoding: int) -> None:
        if not Box.of(self._rgbx).covers(box):
            raise DesktopError("it sent a rectangle that lies outside its screen")
        target = box.crop(self._rgbx)
        if encoding == _RAW:
            data = await self._reader.readexactly(target.size)
        elif encoding == _ZLIB:
            (length,) = await read_struct(self._reader, "I")
            if length > 2 * target.size + 1024:
                raise DesktopError("it sent more data than its rectangle holds")
            data = self._inflater.decompress(await self._reader.readexactly(length), target.size + 1)
        else:
            raise DesktopError(f"it used encoding {encoding}, which was not offered")
        if len(data) != target.size:
            raise DesktopError("it sent a rectangle of the wrong length")
        target[:] = np.frombuffer(data, np.uint8).reshape(target.shape)
        if self._missing is not None:
            box.crop(self._missing)[:] = 0

    async def _read_cursor(self, width: int, height: int) -> None:
        if max(width, height) > _MAX_CURSOR_SIDE:
            raise DesktopError(f"it sent a pointer of {width}x{height} pixels")
        row_bytes = (width + 7) // 8
        await self._reader.readexactly(4 * width * height)  # the colours; only the outline matters
        bits = np.frombuffer(await self._reader.readexactly(row_bytes * height), np.uint8)
        self.cursor_shape = np.unpackbits(bits).reshape(height, 8 * row_bytes)

    async def _read_cut_text(self) -> None:
        (length,) = await read_struct(self._reader, "3xi")
        if abs(length) > rfb_clipboard.MAX_BYTES:
            raise DesktopError(f"it sent a clipboard of {abs(length)} bytes")
        payload = await self._reader.readexactly(abs(length))
        if length < 0:
            self.clipboard.receive(payload)
