"""The page's layout and what its controls do."""

from importlib.resources import files
from typing import Any

import gradio as gr

from gradio_ui import render
from gradio_ui.conversation import Conversation

_REFRESH_S = 0.25


def static(name: str) -> str:
    return files("gradio_ui").joinpath("static", name).read_text("utf-8")


def build_page(conversation: Conversation) -> gr.Blocks:
    with gr.Blocks(title="omnitool", analytics_enabled=False, fill_width=True) as page:
        gr.HTML("<h1>omnitool</h1>", elem_id="title")
        with gr.Row():
            with gr.Column(scale=2, min_width=360):
                chat = gr.HTML(elem_id="chat", js_on_load=None)
                task = gr.Textbox(label="Task", container=False, placeholder="What should be done?", autofocus=True)
                with gr.Row():
                    send = gr.Button("Send", variant="primary", min_width=80)
                    stop = gr.Button("Stop", variant="stop", min_width=80, interactive=False)
                    on_sandbox = conversation.settings.desktop == "sandbox"
                    example = gr.Button("Try an example", min_width=200, visible=on_sandbox)
            with gr.Column(scale=3):
                gr.HTML(render.desktop(conversation), elem_id="desktop", js_on_load=static("live.js"))
                run_files = gr.HTML(elem_id="files", js_on_load=None)
        shown_version = gr.State(-1)

        # Async, so that they run on the event loop that owns the conversation.
        async def refresh(version: int) -> Any:
            if version == conversation.version:
                return gr.skip()
            idle, busy = gr.update(interactive=not conversation.busy), gr.update(interactive=conversation.busy)
            return conversation.version, render.chat(conversation), render.run_files(conversation), idle, idle, busy

        async def submit(text: str) -> Any:
            if conversation.busy:
                gr.Info("A task is running. Stop it, or wait for it to end.")
            elif text.strip():
                conversation.send(text)
                return ""
            return gr.skip()

        async def play_example() -> None:
            conversation.play_example()

        quietly: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "queue": False}
        redrawn = [shown_version, chat, run_files, send, example, stop]
        gr.on([page.load, gr.Timer(_REFRESH_S).tick], refresh, shown_version, redrawn, **quietly)
        gr.on([send.click, task.submit], submit, task, task, **(quietly | {"queue": True}))
        example.click(play_example, **quietly)
        stop.click(conversation.stop, **quietly)
    return page  # type: ignore[no-any-return]
