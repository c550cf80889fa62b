"""The helper's HTTP server: `POST /NAME`, with the token and a JSON object, calls the request of that name."""

import hmac
import json
import select
import socketserver
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from .common import Refusal
from .folder import MAX_FILE_BYTES
from .service import Service

_MAX_BODY_BYTES = MAX_FILE_BYTES * 4 // 3 + 4096
_MIN_TOKEN_LENGTH = 16


class Handler(BaseHTTPRequestHandler):
    timeout = 30
    service: Service
    token: str

    def do_POST(self) -> None:
        offered = self.headers.get("Authorization", "").encode(errors="replace")
        length = self.headers.get("Content-Length", "")
        # Only a browser sends Origin, and no web page has any business here.
        if "Origin" in self.headers or not hmac.compare_digest(offered, f"Bearer {self.token}".encode()):
            self._reply(401, "the token is missing or wrong")
        elif not length.isdecimal() or len(length) > 12 or int(length) > _MAX_BODY_BYTES:
            self._reply(413, f"a request needs a Content-Length of at most {_MAX_BODY_BYTES}")
        else:
            self._reply(*self._answer(self.rfile.read(int(length))))

    def _answer(self, body: bytes) -> tuple[int, str]:
        try:
            return 200, json.dumps(self.service.call(self.path[1:], json.loads(body), self._has_hung_up))
        except Refusal as refusal:
            return 422, str(refusal)
        except OSError as error:
            return 422, f"the guest reports: {error.strerror or error}"
        except (ValueError, RecursionError) as error:
            return 400, f"the request cannot be read: {error}"
        except Exception as error:  # there is no console to show it on
            return 500, repr(error)

    def _has_hung_up(self) -> bool:
        try:
            return bool(select.select([self.connection], [], [], 0)[0]) and not self.connection.recv(4096)
        except OSError:
            return True

    def _reply(self, status: int, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(OSError):  # the client may have stopped waiting
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if status == 200 else "text/plain; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(settings_file: Path) -> None:
    try:
        settings = json.loads(settings_file.read_text("utf-8-sig"))
        if not isinstance(settings.get("token"), str) or len(settings["token"]) < _MIN_TOKEN_LENGTH:
            raise ValueError(f'it needs a "token" of at least {_MIN_TOKEN_LENGTH} characters')
        Handler.service, Handler.token = Service(settings), settings["token"]
        server = _listen(settings)
    except (OSError, ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:
        sys.exit(f"The guest helper cannot start with {settings_file}: {error}")
    with server:
        server.serve_forever()


def _listen(settings: dict[str, Any]) -> socketserver.BaseServer:
    socketserver.ThreadingMixIn.daemon_threads = True
    socketserver.TCPServer.request_queue_size = 64  # past the usual 5, a Unix socket turns clients away
    if sys.platform != "win32":
        if "socket" in settings:
            return socketserver.ThreadingUnixStreamServer(settings["socket"], Handler)
        socketserver.TCPServer.allow_reuse_address = True  # on Windows, this would let two helpers share the port
    return socketserver.ThreadingTCPServer((settings.get("host", "127.0.0.1"), settings["port"]), Handler)
