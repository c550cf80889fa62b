"""Runs as HTML. The template escapes all text, which comes from users, screens and models."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from gradio_ui.conversation import Conversation


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("gradio_ui"), autoescape=True, undefined=StrictUndefined)


def chat(conversation: Conversation) -> str:
    return _templates().get_template("chat.html").render(chat=conversation)


def run_files(conversation: Conversation) -> str:
    run = conversation.runs[-1] if conversation.runs else None
    paths = sorted(run.folder.glob("[!.]*"), key=lambda path: (path.suffix, len(path.name), path.name)) if run else []
    return _templates().get_template("files.html").render(run=run, paths=paths)


def desktop(conversation: Conversation) -> str:
    return _templates().get_template("desktop.html").render(settings=conversation.settings)
