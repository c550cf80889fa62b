"""What the tabs share."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import gradio as gr

import omnitool
from gradio_ui.render import render

QUIETLY: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}


def panel(name: str) -> gr.HTML:
    """templates/NAME/panel.html, brought to life by `mount` in static/NAME.js."""
    script = f"import('/ui/{name}.js').then((module) => module.mount(element));"
    return gr.HTML(render(f"{name}/panel"), js_on_load=script, apply_default_css=False, elem_id=f"{name}-panel")


def button(label: str, name: str, variant: Any = "secondary") -> gr.Button:
    return gr.Button(label, variant=variant, size="md", scale=0, min_width=0, elem_id=name)


@contextmanager
def explained() -> Iterator[None]:
    """Show an error as a toast. Gradio would take the message for HTML."""
    try:
        yield
    except omnitool.OmnitoolError as error:
        raise gr.Error(escape(str(error)), title="That did not work", print_exception=False) from None


def card(title: str, about: str) -> gr.Column:
    with gr.Column(elem_classes="card", min_width=0) as column:
        gr.HTML(render("settings/heading", title=title, about=about), js_on_load=None, apply_default_css=False)
    return column  # type: ignore[no-any-return]


def report() -> gr.HTML:
    return gr.HTML(js_on_load=None, apply_default_css=False, elem_classes="report")


def note(text: str, tone: str = "") -> str:
    return render("settings/note", text=text, tone=tone)


async def findings(checks: AsyncIterator[omnitool.Finding]) -> AsyncIterator[str]:
    """The list as it grows."""
    found: list[omnitool.Finding] = []
    yield render("settings/findings", findings=found, going=True)
    async for finding in checks:
        found.append(finding)
        yield render("settings/findings", findings=found, going=True)
    yield render("settings/findings", findings=found, going=False)
