"""Parses a screenshot, to show what a model would be told."""

import asyncio
from time import monotonic

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from PIL import Image

import omnitool
from gradio_ui.conversation import Conversation
from gradio_ui.live import LiveView
from gradio_ui.pictures import data_address
from gradio_ui.render import render
from gradio_ui.routes.bodies import read_body


def parser_routes(chat: Conversation, live: LiveView) -> APIRouter:
    routes = APIRouter(prefix="/parser", default_response_class=HTMLResponse)

    async def parsed(pixels: omnitool.Pixels, name: str) -> str:
        began = monotonic()
        screen = await omnitool.make_parser(chat.settings).parse(pixels)
        took, marked = monotonic() - began, await asyncio.to_thread(data_address, Image.fromarray(screen.marked))
        return render("parser/result", name=name, box=screen.box, elements=screen.to_wire(), marked=marked, took=took)

    @routes.put("/file")
    async def parse_file(name: str, request: Request) -> str:
        return await parsed(await asyncio.to_thread(omnitool.decode_image, await read_body(request, name)), name)

    @routes.post("/desktop")
    async def parse_desktop() -> str:
        if not live.desktop:
            raise omnitool.InputError(live.problem)
        return await parsed(live.desktop.view.pixels, "The live desktop")

    return routes
