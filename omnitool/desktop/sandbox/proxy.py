"""The sandbox's only way out when internet access is on: an HTTP proxy to public addresses.

Names are resolved here and the checked address is the one dialled, so no name can lead to this machine.
"""

import asyncio
import ipaddress
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

_TIMEOUT_S = 20
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nThe sandbox may reach public addresses only.\n"
_FAILURE = b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\n\r\nThat address cannot be reached.\n"


def is_public(host: str) -> bool:
    """Whether an IP address is on the internet, and not one of this machine's own."""
    address = ipaddress.ip_address(host)
    address = getattr(address, "ipv4_mapped", None) or address
    if not address.is_global or address.is_multicast:
        return False
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))  # succeeds only for an address of this machine
    except OSError:
        return True
    return False


async def serve_client(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, allowed: Callable[[str], bool] = is_public
) -> None:
    with closing(writer):
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                request, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
                method, target, version = request.split(" ")
                url = urlsplit(f"//{target}" if method == "CONNECT" else target)
                far_reader, far_writer = await _dial(url.hostname or "", url.port or 80, allowed)
        except (OSError, ValueError, EOFError, asyncio.LimitOverrunError) as error:
            writer.write(_REFUSAL if isinstance(error, PermissionError) else _FAILURE)
            return
        with closing(far_writer):
            if method == "CONNECT":
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                # One request a connection: the browser's next one may be for another host.
                path = (url.path or "/") + (f"?{url.query}" if url.query else "")
                kept = [line for line in headers if not line.lower().startswith(("proxy-", "connection:"))]
                lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
                far_writer.write("\r\n".join(lines).encode("latin-1"))
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _dial(
    host: str, port: int, allowed: Callable[[str], bool]
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    failure: OSError = PermissionError()
    for *_, address in await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM):
        if allowed(str(address[0])):
            try:
                return await asyncio.open_connection(str(address[0]), port)
            except OSError as error:
                failure = error
    raise failure


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(65_536):
            sink.write(data)
            await sink.drain()
    with suppress(OSError):
        sink.write_eof()
