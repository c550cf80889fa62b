"""Lets in only the browser that was given the printed address."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    # Whatever text gets into the page, it can load nothing from elsewhere.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Gradio's other routes serve files, take uploads and fetch addresses. The page needs none of them.
_UNUSED = re.compile(r"/+gradio_api/(?!(run|queue|heartbeat)/|(info|startup-events|app_id|cancel|reset)/?$)")


class TokenGuard:
    """Guards every route and socket. The token in the address is swapped for a cookie."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"omnitool_{port}"  # browsers share cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        in_address = self._is_token(request.query_params.get("token"))
        if refusal := self._refusal(request, in_address):
            return await refusal(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if in_address:
                    headers.append("Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        return await self._app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, in_address: bool) -> PlainTextResponse | None:
        if not (in_address or self._is_token(request.cookies.get(self._cookie))):
            return PlainTextResponse("Open the address that omnitool printed, with its token.", 401)
        if _from_another_page(request) and not (in_address and request.scope.get("method") == "GET"):
            return PlainTextResponse("Requests from other pages are refused.", 403)
        return PlainTextResponse("Not found.", 404) if _UNUSED.match(request.scope["path"]) else None

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest((text or "").encode(), self._token.encode())


def _from_another_page(request: HTTPConnection) -> bool:
    """A page on another port of this machine counts as the same site, so it gets the cookie sent too."""
    own = f"http://{request.headers.get('host')}"
    fetched_by = request.headers.get("sec-fetch-site", "none")
    return request.headers.get("origin", own) != own or fetched_by not in ("none", "same-origin")
