"""The opening of an RFB connection (RFC 6143, sections 7.1 to 7.3)."""

import asyncio
import re
import struct
from typing import Any, NamedTuple

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes

from omnitool.errors import DesktopError

_NO_AUTH, _VNC_AUTH = 1, 2
_SHARED = b"\x01"  # anything else makes a server drop its other viewers
_MAX_STRING = 65_536


class ServerInfo(NamedTuple):
    width: int
    height: int
    name: str


async def read_struct(reader: asyncio.StreamReader, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f">{layout}", await reader.readexactly(struct.calcsize(f">{layout}")))


async def handshake(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, password: str | None) -> ServerInfo:
    greeting = re.fullmatch(rb"RFB (\d{3})\.(\d{3})\n", await reader.readexactly(12))
    if not greeting:
        raise DesktopError("it is not a VNC server")
    offered = (int(greeting[1]), int(greeting[2]))
    minor = 8 if offered >= (3, 8) else 7 if offered == (3, 7) else 3
    writer.write(b"RFB 003.%03d\n" % minor)

    security = await _choose_security(reader, writer, minor)
    if security == _VNC_AUTH:
        if not password:
            raise DesktopError("it asks for a password; put it in OMNITOOL_VNC_PASSWORD")
        writer.write(_answer_challenge(await reader.readexactly(16), password))
    if (security == _VNC_AUTH or minor == 8) and await read_struct(reader, "I") != (0,):
        wrong_password = "it refused the password in OMNITOOL_VNC_PASSWORD"
        raise DesktopError(wrong_password if security == _VNC_AUTH else "it refused the connection")

    writer.write(_SHARED)
    width, height = await read_struct(reader, "HH16x")
    return ServerInfo(width, height, await _read_string(reader))


async def _choose_security(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, minor: int) -> int:
    if minor == 3:
        kinds = [kind for kind in await read_struct(reader, "I") if kind]
    else:
        kinds = list(await reader.readexactly(*await read_struct(reader, "B")))
    if not kinds:
        raise DesktopError(f"it refused the connection: {await _read_string(reader)}")
    for kind in (_NO_AUTH, _VNC_AUTH):
        if kind in kinds:
            if minor > 3:
                writer.write(bytes([kind]))
            return kind
    raise DesktopError(f"it offers only security types {kinds}; allow VNC password authentication on it")


async def _read_string(reader: asyncio.StreamReader) -> str:
    (length,) = await read_struct(reader, "I")
    if length > _MAX_STRING:
        raise DesktopError(f"it sent a string of {length} bytes")
    return (await reader.readexactly(length)).decode(errors="replace")


def _answer_challenge(challenge: bytes, password: str) -> bytes:
    # VNC uses single DES, keyed by the password's first eight bytes with their bits mirrored.
    key = bytes(int(f"{byte:08b}"[::-1], 2) for byte in password.encode()[:8].ljust(8, b"\0"))
    return Cipher(TripleDES(key * 3), modes.ECB()).encryptor().update(challenge)
