"""Turns requests away before their bodies are read, so that memory stays flat however many come."""

import asyncio
import secrets

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUESTS = 16
"""One being parsed, and the rest waiting."""
_STALLED_S = 30


class Admission:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token, self._admitted = app, token, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].rstrip("/") == "/probe":
            return await self._app(scope, receive, send)

        async def receive_in_time() -> Message:
            try:
                return await asyncio.wait_for(receive(), _STALLED_S)
            except TimeoutError:  # or a client that stops sending would keep its place for ever
                return {"type": "http.disconnect"}

        if refusal := self._refusal(Headers(scope=scope)):
            return await refusal(scope, receive, send)
        self._admitted += 1
        try:
            return await self._app(scope, receive_in_time, send)
        finally:
            self._admitted -= 1

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self._token.encode())
        ):
            detail = "Send the server's token, as Authorization: Bearer TOKEN."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if self._admitted >= MAX_REQUESTS:
            return JSONResponse({"detail": f"{MAX_REQUESTS} requests are waiting already."}, 503, {"Retry-After": "1"})
        return None
