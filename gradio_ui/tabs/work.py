"""The chat beside the live desktop. Which buttons show is up to work.css, from the state that the chat pushes."""

from collections.abc import Callable

import gradio as gr

from gradio_ui.conversation import Conversation
from gradio_ui.tabs.common import QUIETLY, button, explained, panel


def work_tab(chat: Conversation) -> None:
    with gr.Row(elem_id="work-row"):
        with gr.Column(elem_id="chat-column"):
            panel("chat")
            task = gr.Textbox(
                label="Task",
                placeholder="What should be done?",
                container=False,
                max_lines=5,
                autofocus=True,
                elem_id="task",
            )
            with gr.Row(elem_id="controls"):
                attach, clear = button("Attach", "attach"), button("Clear", "clear")
                example = button("Try an example", "example")
                pause, resume = button("Pause", "pause"), button("Resume", "resume")
                stop, send = button("Stop", "stop", "stop"), button("Send", "send", "primary")
        with gr.Column(elem_id="desktop-column"):
            panel("desktop")

    # Async, so that they run on the event loop that owns the conversation.
    async def submit(text: str) -> str:
        with explained():
            if text.strip():
                chat.send(text)
        return ""

    def on_click(control: gr.Button, action: Callable[[], None]) -> None:
        async def act() -> None:
            action()

        control.click(act, queue=False, **QUIETLY)

    gr.on([send.click, task.submit], submit, task, task, **QUIETLY)
    on_click(example, chat.play_example)
    on_click(pause, chat.pause)
    on_click(resume, chat.resume)
    stop.click(chat.stop, queue=False, **QUIETLY)
    clear.click(chat.clear, queue=False, **QUIETLY)
    attach.click(None, js="() => document.querySelector('#chat-panel input[type=file]').click()")
