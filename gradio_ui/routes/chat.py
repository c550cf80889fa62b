"""The chat, pushed to each browser as it changes."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response, WebSocket
from PIL import Image

import omnitool
from gradio_ui import pictures
from gradio_ui.conversation import Conversation, Turn
from gradio_ui.render import render
from gradio_ui.routes.bodies import read_body
from gradio_ui.routes.sockets import until_one_ends


def chat_routes(chat: Conversation) -> APIRouter:
    routes = APIRouter()

    @routes.websocket("/chat")
    async def follow(socket: WebSocket) -> None:
        await socket.accept()
        await until_one_ends(_push(chat, socket), _take_replies(chat, socket))

    @routes.get("/chat/approval/{prompt_id}")
    async def approval_picture(prompt_id: str) -> Response:
        prompt = chat.person.prompt
        if not prompt or prompt.id != prompt_id or not isinstance(approval := prompt.subject, omnitool.Approval):
            raise HTTPException(404)
        screen = Image.fromarray(approval.pixels)
        data = await asyncio.to_thread(pictures.jpeg, pictures.circled(screen, approval.point, screen.width // 36))
        return Response(data, media_type="image/jpeg")

    @routes.put("/chat/attached")
    async def attach(name: str, request: Request) -> None:
        chat.handover.attach(name, await read_body(request, name))
        chat.changes.announce()

    @routes.delete("/chat/attached")
    async def detach(name: str) -> None:
        chat.handover.attached.pop(name, None)
        chat.changes.announce()

    return routes


async def _push(chat: Conversation, socket: WebSocket) -> None:
    sent: dict[str, str] = {}
    while True:
        change, log = chat.changes.watch(), _log(chat)
        parts = log | {name: render(f"chat/{name}", chat=chat) for name in ("plan", "attached", "folder", "source")}
        flags = {"resumable": chat.resumable, "sandbox": chat.on_sandbox, "empty": not chat.turns}
        changed = {name: html for name, html in parts.items() if sent.get(name) != html}
        await socket.send_json({"state": chat.state, "flags": flags, "order": list(log), "parts": changed})
        sent = parts
        await change.wait()


async def _take_replies(chat: Conversation, socket: WebSocket) -> None:
    while True:
        match await socket.receive_json():
            case {"prompt": str(prompt_id), "text": str(text)}:
                try:
                    chat.reply(prompt_id, text)
                except omnitool.InputError as error:
                    await socket.send_json({"notice": str(error)})


def _log(chat: Conversation) -> dict[str, str]:
    """The log's entries in order, each by an id that stays the same."""
    log = {} if chat.turns and chat.model else {"welcome": render("chat/welcome", chat=chat)}
    for turn in chat.turns:
        log[f"{turn.id}-task"] = render("chat/task", turn=turn)
        log |= {f"{turn.id}-{number}": card for number, card in _cards(turn).items()}
        going = chat.busy and turn is chat.turns[-1]
        log[f"{turn.id}-batch"] = render("chat/batch", turn=turn, playing=going)
        log[f"{turn.id}-end"] = render("chat/working" if going else "chat/ending", turn=turn, chat=chat)
    if prompt := chat.person.prompt:
        log[prompt.id] = render("chat/prompt", prompt=prompt)
    return log


def _cards(turn: Turn) -> dict[int, str]:
    for step in turn.run.steps[len(turn.cards) :] if turn.run else ():
        turn.cards[step.number] = render("chat/card", run=turn.run, step=step)
    return turn.cards
