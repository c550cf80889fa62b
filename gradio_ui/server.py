"""The web server around the page: the token, the live picture and the runs' files."""

import asyncio
import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse

import omnitool
from gradio_ui.access import TokenGuard
from gradio_ui.conversation import Conversation
from gradio_ui.live import LiveView


def serve(settings: omnitool.Settings, port: int) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise omnitool.InputError(
            f"Cannot use port {port} ({os.strerror(error.errno or 0)}); pick another with --port."
        ) from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = TokenGuard(_create_app(settings), token, port)
    print(f"Open http://127.0.0.1:{port}/?token={token}", flush=True)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1)).run([listener])


def _create_app(settings: omnitool.Settings) -> FastAPI:
    os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}  # read on import
    import gradio as gr

    from gradio_ui.page import build_page, static

    conversation, live = Conversation(settings), LiveView(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(live.keep_open())
        yield
        await conversation.stop()
        watching.cancel()
        await asyncio.wait([watching])

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.get("/live")(live.picture)

    @app.get("/runs/{run_name}/{file_name}")
    async def run_file(run_name: str, file_name: str) -> FileResponse:
        folders = (run.folder for run in conversation.runs if run.folder.name == run_name)
        if not (
            path := next((path for folder in folders for path in folder.iterdir() if path.name == file_name), None)
        ):
            raise HTTPException(404)
        return FileResponse(path, media_type="image/png" if path.suffix == ".png" else "text/plain")

    gr.mount_gradio_app(
        app,
        build_page(conversation),
        "/",
        css=static("style.css"),
        theme=gr.themes.Default(primary_hue="blue"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
        enable_monitoring=False,
    )
    return app
