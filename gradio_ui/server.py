"""The web server: Gradio's page and the plain routes beside it, all behind the token."""

import os
import secrets
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles

import omnitool
from gradio_ui.access import TokenGuard
from gradio_ui.conversation import Conversation
from gradio_ui.library import Library
from gradio_ui.live import LiveView
from gradio_ui.preferences import Preferences
from gradio_ui.routes.chat import chat_routes
from gradio_ui.routes.dashboard import dashboard_routes
from gradio_ui.routes.desktop import desktop_routes
from gradio_ui.routes.files import file_routes
from gradio_ui.routes.parser import parser_routes
from gradio_ui.routes.routines import batch_routes, library_routes
from gradio_ui.routes.runs import run_routes


def serve(settings: omnitool.Settings, given: Mapping[str, Any], port: int) -> None:
    """`given` is the options that the settings were made from."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise omnitool.InputError(
            f"Cannot use port {port} ({os.strerror(error.errno or 0)}); pick another with --port."
        ) from None
    # Accepted connections inherit this. Without it, a small reply waits 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = TokenGuard(_create_app(settings, given), token, port)
    print(f"Open http://127.0.0.1:{port}/?token={token}", flush=True)
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1, ws_per_message_deflate=False)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _create_app(settings: omnitool.Settings, given: Mapping[str, Any]) -> FastAPI:
    os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}  # read on import
    from gradio_ui.page import mount_page

    chat, live = Conversation(settings), LiveView()
    preferences = Preferences(given, chat, live)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await live.show(settings)
        await preferences.find_model()
        yield
        while chat.busy:  # a stopped run can leave a take-over to record
            await chat.stop()
        await live.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    @app.exception_handler(omnitool.OmnitoolError)
    async def explain(request: Request, error: omnitool.OmnitoolError) -> PlainTextResponse:
        return PlainTextResponse(str(error), 502 if error.exit_code == 4 else 400)

    for routes in (chat_routes, run_routes, dashboard_routes):
        app.include_router(routes(chat))
    for desktop_bound in (desktop_routes, file_routes, parser_routes):
        app.include_router(desktop_bound(chat, live))
    library = Library()
    for library_bound in (library_routes, batch_routes):
        app.include_router(library_bound(chat, library))
    app.mount("/ui", StaticFiles(packages=[("gradio_ui", "static")]))
    mount_page(app, preferences)
    return app
