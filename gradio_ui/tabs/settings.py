"""The Settings tab."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import gradio as gr
from pydantic import SecretStr

import omnitool
from gradio_ui.preferences import Preferences
from gradio_ui.render import render
from gradio_ui.tabs.common import QUIETLY, button, card, findings, note, report
from gradio_ui.tabs.model_form import ModelForm

_MODES = [("Plan and keep a ledger", "orchestrated"), ("Just act", "plain")]
_DESKTOPS = ["sandbox", "omnibox", "vnc://127.0.0.1:5900", "local"]


def settings_tab(page: gr.Blocks, tab: gr.Tab, preferences: Preferences) -> None:
    line = partial(gr.Textbox, max_lines=1, min_width=100)
    number = partial(gr.Number, min_width=70)
    form = partial(_form, page, preferences)
    with gr.Row(elem_id="settings-cards"):
        with gr.Column(min_width=0):
            ModelForm(page, preferences)
            with card("Windows VM", "Once it runs, choose omnibox as the desktop."):
                _vms(tab)
        with gr.Column(min_width=0):
            with card("Desktop", "The sandbox, omnibox[:NAME], vnc://HOST:PORT, or local for your own screen."):
                form(
                    "Connect",
                    desktop=gr.Dropdown(_DESKTOPS, label="Desktop", allow_custom_value=True),
                    vnc_password=line(label="VNC password", type="password", placeholder="Never written to disk"),
                    windows_host_url=line(label="The VM's own viewer", placeholder="localhost:8006"),
                    parser_url=line(label="Parser server", placeholder="None: the built-in parser"),
                )
            with card("Health", "Tries the parser, the desktop, a click, typing and the model."):
                _health(preferences)
        with gr.Column(min_width=0):
            with card("Budgets", "A task ends at the first limit that it reaches."):
                with gr.Row(elem_classes="fields"):
                    steps, seconds = number(label="Steps", precision=0), number(label="Seconds")
                    cost = line(label="US dollars", placeholder="No limit", min_width=70)
                with gr.Row(elem_classes="fields"):
                    mode = gr.Dropdown(_MODES, label="Agent", min_width=170)
                    recent = number(label="Screenshots to send", precision=0, min_width=130)
                form("Save budgets", max_steps=steps, max_seconds=seconds, max_cost=cost, mode=mode, screenshots=recent)
            with card("Approval", "Paying, sending and deleting need your approval. Add words, with commas between."):
                form(
                    "Save rules",
                    confirm=line(label="Also ask before"),
                    allow=line(label="Do not ask before"),
                    forbid=line(label="Never do"),
                )


def _form(page: gr.Blocks, preferences: Preferences, label: str, **fields: Any) -> None:
    """Only what the person has changed is saved, so that an option given for this start does not become a default."""
    with gr.Row(elem_classes="buttons"):
        save = button(label, label.lower().replace(" ", "-"))
    said, controls = report(), list(fields.values())

    def current() -> list[Any]:
        return [_shown(getattr(preferences.chat.settings, name), field) for name, field in fields.items()]

    async def apply(*values: Any) -> list[Any]:
        edited = zip(fields, values, current(), strict=True)
        changes = {name: None if new == "" else new for name, new, old in edited if new != old}
        try:
            problem = await preferences.apply(changes)
        except omnitool.OmnitoolError as error:
            return [*(gr.skip() for _ in controls), note(str(error), "bad")]
        warns = bool(problem and preferences.chat.model)
        return [*current(), note(f"Saved. {problem * warns}", "warn" if warns else "good")]

    page.load(current, None, controls, **QUIETLY)
    save.click(apply, controls, [*controls, said], **QUIETLY)


def _shown(value: Any, field: Any) -> Any:
    if value is None or isinstance(value, SecretStr):
        return ""
    return ", ".join(value) if isinstance(value, tuple) else str(value) if isinstance(field, gr.Textbox) else value


def _health(preferences: Preferences) -> None:
    with gr.Row(elem_classes="buttons"):
        check = button("Check everything", "check-health")

    async def run() -> AsyncIterator[str]:
        if preferences.chat.busy:
            yield note("The desktop is in use. Check when it is free.", "warn")
            return
        async for html in findings(omnitool.check_all(preferences.chat.settings)):
            yield html

    check.click(run, None, report(), **QUIETLY)


def _vms(tab: gr.Tab) -> None:
    listing = report()
    with gr.Row(elem_classes="with-button", visible=False) as controls:
        name = gr.Dropdown([], label="VM", allow_custom_value=True)
        start, stop = button("Start the VM", "start-vm"), button("Shut it down", "stop-vm")
    said = report()

    async def look(chosen: str | None) -> tuple[str, Any, Any]:
        try:
            vms = await asyncio.to_thread(omnitool.list_vms)
        except omnitool.OmnitoolError as error:
            return note(str(error), "bad"), gr.skip(), gr.skip()
        names = [vm["name"] for vm in vms]
        choice = gr.update(choices=names, value=chosen if chosen in names else next(iter(names), None))
        return render("settings/vms", vms=vms), choice, gr.update(visible=bool(vms))

    tab.select(look, name, [listing, name, controls], **QUIETLY)
    for control, verb in ((start, omnitool.start_vm), (stop, omnitool.stop_vm)):
        managing = control.click(partial(_manage, verb), name, said, **QUIETLY)
        managing.then(look, name, [listing, name, controls], **QUIETLY)


async def _manage(verb: Callable[[str, Callable[[str], None]], None], name: str) -> AsyncIterator[str]:
    news: asyncio.Queue[str | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def tell(html: str | None) -> None:
        loop.call_soon_threadsafe(news.put_nowait, html)

    def work() -> None:
        try:
            verb(name, lambda words: tell(note(words)))
        except omnitool.OmnitoolError as error:
            tell(note(str(error), "bad"))
        finally:
            tell(None)

    threading.Thread(target=work, daemon=True).start()  # a boot takes minutes, and must not hold up Ctrl+C
    yield note("Working…")
    while html := await news.get():
        yield html
