"""The live picture's socket. Frames go out as the browser asks for them; a take-over's input comes in."""

import asyncio
from time import monotonic
from typing import Any

import cv2
import numpy as np
from fastapi import APIRouter, WebSocket

import omnitool
from gradio_ui.changes import Changes
from gradio_ui.conversation import Conversation
from gradio_ui.live import LiveView
from gradio_ui.routes.sockets import until_one_ends

_FRAME_GAP_S = 1 / 25
_IDLE_S = 30
_LEAST_ROOM = 400


def desktop_routes(chat: Conversation, live: LiveView) -> APIRouter:
    routes = APIRouter()

    @routes.websocket("/live")
    async def watch(socket: WebSocket) -> None:
        await socket.accept()
        viewer = _Viewer(socket, chat, live)
        await until_one_ends(viewer.listen(), viewer.stream(), viewer.pass_input())

    return routes


def _encoded(pixels: omnitool.Pixels, room: int) -> bytes:
    """Shrunk by a whole factor, which is quick, and never below what the browser shows."""
    if (factor := min(pixels.shape[1] // room, pixels.shape[0])) > 1:
        pixels = np.asarray(cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA))
    return omnitool.encode_jpeg(pixels)


class _Viewer:
    def __init__(self, socket: WebSocket, chat: Conversation, live: LiveView) -> None:
        self._socket, self._chat, self._live = socket, chat, live
        self._wants_frame, self._resized = asyncio.Event(), Changes()
        self._room = 10**6
        """How wide the browser can draw the picture, in its own screen's pixels."""
        self._input: asyncio.Queue[Any] = asyncio.Queue(maxsize=10_000)

    async def listen(self) -> None:
        while True:
            match await self._socket.receive_json():
                case "next":
                    self._wants_frame.set()
                case {"room": int(width)}:
                    self._room = max(width, _LEAST_ROOM)
                    self._resized.announce()
                case message:
                    await self._input.put(message)

    async def stream(self) -> None:
        while True:
            change = self._live.changes.watch()
            if desktop := self._live.desktop:
                await until_one_ends(self._send_frames(desktop.view), change.wait(), self._resized.watch().wait())
            else:
                await self._socket.send_json({"problem": self._live.problem})
                await change.wait()

    async def _send_frames(self, view: omnitool.View) -> None:
        sent, width = view.pixels[:0], 0
        while True:
            await self._wants_frame.wait()
            while (pixels := view.pixels) is sent or np.array_equal(pixels, sent):
                sent = pixels
                await view.next_update(_IDLE_S)
            began = monotonic()
            frame = await asyncio.to_thread(_encoded, pixels, self._room)
            if pixels.shape[1] != width:
                await self._socket.send_json({"width": (width := pixels.shape[1])})
            sent = pixels
            self._wants_frame.clear()
            await self._socket.send_bytes(frame)
            await asyncio.sleep(began + _FRAME_GAP_S - monotonic())

    async def pass_input(self) -> None:
        while True:
            if await self._input.get() != "take over":
                continue
            try:
                if not (desktop := self._live.desktop):
                    raise omnitool.InputError(self._live.problem)
                async with self._chat.taken_over(desktop) as takeover:
                    await self._socket.send_json({"taken": True})
                    await until_one_ends(self._pass_to(takeover), self._ended_elsewhere(takeover))
                    handed_back = takeover.active and desktop is self._live.desktop
                if handed_back and self._chat.busy:
                    self._chat.resume()
            except omnitool.OmnitoolError as error:
                await self._socket.send_json({"notice": str(error)})
            await self._socket.send_json({"taken": False})

    async def _pass_to(self, takeover: omnitool.TakeOver) -> None:
        while (message := await self._input.get()) != "hand back":
            try:
                if message == "release":
                    await takeover.release()
                elif message != "take over":
                    await takeover.send(omnitool.parse_input(message))
            except omnitool.OmnitoolError as error:
                await self._socket.send_json({"notice": str(error)})

    async def _ended_elsewhere(self, takeover: omnitool.TakeOver) -> None:
        """Its recording was stopped or refused, or the desktop was lost."""
        desktop = self._live.desktop
        while takeover.active and desktop is self._live.desktop:
            await until_one_ends(self._chat.changes.watch().wait(), self._live.changes.watch().wait())
