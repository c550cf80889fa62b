"""The list of runs, the replay, and a run's exports."""

import json
from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

import omnitool
from gradio_ui import pictures
from gradio_ui.conversation import Conversation
from gradio_ui.render import render, static, step_point
from gradio_ui.routes.serving import download

_PAGE = 100
_MAX_EXCHANGE = 400_000


def run_routes(chat: Conversation) -> APIRouter:
    routes = APIRouter(prefix="/runs", default_response_class=HTMLResponse)

    def opened(name: str) -> omnitool.OpenRun:
        return omnitool.OpenRun(chat.settings.run_folder, name)

    @routes.get("")
    def listing(search: str = "", shown: int = _PAGE) -> str:
        runs = omnitool.list_runs(chat.settings.run_folder, search)
        return render("runs/list", runs=runs, shown=shown, page=_PAGE, search=search, folder=chat.settings.run_folder)

    @routes.get("/{name}/replay")
    def replay(name: str) -> str:
        return render("runs/replay", opened=opened(name), exported=False)

    @routes.get("/{name}/steps/{number}")
    def step(name: str, number: int) -> str:
        run = opened(name)
        return render("runs/step", opened=run, step=run.step(number), exported=False)

    @routes.get("/{name}/steps/{number}/elements")
    def elements(name: str, number: int) -> str:
        step = opened(name).step(number)
        return render("runs/elements", elements=step.elements, listing=step.screen_info)

    @routes.get("/{name}/steps/{number}/exchange")
    def exchange(name: str, number: int) -> str:
        run = opened(name)
        path = run.file(f"exchange_{number}.jsonl")
        lines = path.read_text("utf-8", "replace").splitlines() if path else []
        texts = [_readable(line) for line in lines] or [json.dumps(run.step(number).vlm_response_json, indent=2)]
        return render("runs/exchange", texts=[text[:_MAX_EXCHANGE] for text in texts])

    @routes.get("/{name}/steps/{number}/thumbnail")
    def thumbnail(name: str, number: int) -> Response:
        run = opened(name)
        step = run.step(number)
        first = step.effects[0] if step.effects else None
        # An action with no target is known by its result.
        picture = (first and (first.before if first.point else first.after)) or run.run.screenshot(step).name
        data = pictures.jpeg(pictures.thumbnail(pictures.load(run.file(picture)), step_point(step)))
        return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @routes.get("/{name}/export/html")
    def export_page(name: str) -> Response:
        return download(f"{name}.html", _page(opened(name)).encode())

    @routes.get("/{name}/export/gif")
    def export_animation(name: str) -> Response:
        return download(f"{name}.gif", pictures.animation(opened(name)))

    return routes


def _page(opened: omnitool.OpenRun) -> str:
    steps = [opened.step(number) for number in range(1, len(opened) + 1)]
    names = dict.fromkeys(name for step in steps for name in _picture_names(opened.run, step))
    addresses = {name: pictures.data_address(pictures.load(opened.file(name))) for name in names}
    styles, script = static("base.css") + static("replay.css"), static("replay.js")
    return render(
        "runs/export", opened=opened, steps=steps, pictures=addresses, styles=styles, script=script, exported=True
    )


def _picture_names(run: omnitool.Run, step: omnitool.Step) -> Iterator[str]:
    yield from (run.screenshot(step).name, run.screenshot(step, marked=True).name, "final.png")
    yield from (name for effect in step.effects for name in (effect.before, effect.after) if name)


def _readable(line: str) -> str:
    """Indented, with the line breaks of its texts, and without the bytes of its pictures."""

    def shortened(fields: dict[str, Any]) -> dict[str, Any]:
        def is_picture(value: Any) -> bool:
            return isinstance(value, str) and len(value) > 2000 and " " not in value

        return {key: f"({len(value):,} characters)" if is_picture(value) else value for key, value in fields.items()}

    try:
        return json.dumps(json.loads(line, object_hook=shortened), indent=2, ensure_ascii=False).replace("\\n", "\n")
    except ValueError:
        return line
