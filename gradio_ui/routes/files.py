"""A run's files, and those in the guest helper's folder, where uploads go and results come from."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

import omnitool
from gradio_ui.conversation import Conversation
from gradio_ui.live import LiveView
from gradio_ui.render import render
from gradio_ui.routes.serving import headers, media_type

_GUEST_WAIT_S = 2
_NO_HELPER = "This desktop has no guest helper, so files cannot be put on it or fetched from it."


@dataclass(frozen=True)
class Listed:
    path: str
    size: int
    changed: int = 0

    @property
    def kind(self) -> str:
        return media_type(self.path).replace("application/", "").partition("/")[0]


def file_routes(chat: Conversation, live: LiveView) -> APIRouter:
    routes = APIRouter()

    @routes.get("/files", response_class=HTMLResponse)
    async def listing(run: str = "") -> str:
        latest = chat.latest_run
        name = run or (latest.folder.name if latest else "")
        own = await asyncio.to_thread(_run_files, omnitool.OpenRun(chat.settings.run_folder, name)) if name else []
        folder, shared, problem = "", [], live.problem or _NO_HELPER
        if live.desktop and (guest := live.desktop.guest):
            try:
                async with asyncio.timeout(_GUEST_WAIT_S):
                    folder = (await guest.about()).folder
                    shared = [Listed(*item) for item in (await guest.files()).items()]
            except (omnitool.OmnitoolError, TimeoutError) as error:
                folder, problem = "", str(error) or "The guest helper does not answer."
        return render("files/list", run=name, own=own, folder=folder, shared=shared, problem=problem, chat=chat)

    @routes.get("/desktop/files/{path:path}")
    async def guest_file(path: str, save: bool = False) -> Response:
        if not (live.desktop and live.desktop.guest):
            raise HTTPException(404)
        return Response(await live.desktop.guest.get_file(path), headers=headers(path, save))

    @routes.get("/runs/{name}/files/{path:path}")
    def run_file(name: str, path: str, save: bool = False) -> FileResponse:
        if not (file := omnitool.OpenRun(chat.settings.run_folder, name).file(path)):
            raise HTTPException(404)
        return FileResponse(file, headers=headers(path, save))

    return routes


def _run_files(opened: omnitool.OpenRun) -> list[Listed]:
    listed = []
    for path in sorted((*opened.folder.glob("*"), *opened.folder.glob("*/*")), key=_order):
        name = path.relative_to(opened.folder).as_posix()
        with suppress(OSError):
            if file := opened.file(name):
                listed.append(Listed(name, file.stat().st_size, file.stat().st_mtime_ns))
    return listed


def _order(path: Path) -> tuple[bool, list[int], str]:
    """Uploads, then the run's own record, then each step's files."""
    return path.parent.name != "uploads", [int(digits) for digits in re.findall(r"\d+", path.name)], path.name
