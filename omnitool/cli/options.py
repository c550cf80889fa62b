"""Options that several commands share, in groups. Each is named after its setting."""

import inspect
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from omnitool.settings import Settings

T = TypeVar("T")
Group = dict[str, Any]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def option(kind: Any, help: str, *flags: str, **details: Any) -> Any:
    return Annotated[kind | None, typer.Option(*flags, help=help, show_default=False, **details)]


SANDBOX: Group = {
    "sandbox_internet": option(bool, "Let the sandbox reach the internet.", "--sandbox-internet"),
    "allow_code": option(bool, "Let code run on the desktop's machine.", "--allow-code"),
}
DESKTOP: Group = {
    "desktop": option(
        str,
        "sandbox, omnibox[:NAME], vnc://HOST:PORT or local[:DISPLAY]. Default: a running omnibox, else the sandbox.",
    ),
    "keyboard": option(str, "The layout of a guest in QEMU: us, uk, de or fr."),
    "guest_url": option(str, "A vnc:// desktop's helper. Its token goes in OMNITOOL_GUEST_TOKEN."),
    **SANDBOX,
}
PARSER: Group = {
    "parser_url": option(
        str, "A parser server. Default: parse in this process.", "--parser-url", "--omniparser_server_url"
    ),
    "icon_folder": option(Path, "Named crops of your own icons, for the parser to know."),
}
GUARDS: Group = {
    "allow": option(list[str], "A word that needs no approval. Repeatable.", metavar="WORD"),
    "confirm": option(list[str], "A word that needs approval. Repeatable.", metavar="WORD"),
    "forbid": option(list[str], "A word that is never acted on. Repeatable.", metavar="WORD"),
    "secret": option(list[str], "An environment variable, typed for {secret:NAME}.", metavar="NAME[=LABEL]"),
    "dry_run": option(bool, "Say what would be done, and send nothing.", "--dry-run"),
}
RUN_FOLDER: Group = {"run_folder": option(Path, "Default: ./tmp/outputs", "--run-folder", "--run_folder")}
BUDGETS: Group = {
    "max_steps": option(int, "Default: 50"),
    "max_seconds": option(float, "Default: 1800. Waiting for a person does not count."),
    "code_rounds": option(int, "Pieces of code for one task of the code agent. Default: 20"),
    "code_seconds": option(float, "Time for one piece of code. Default: 30"),
}
CHECKS: Group = {
    "expect": option(list[str], "Text that must be on the final screen. Repeatable."),
    "expect_not": option(list[str], "Text that must not be. Repeatable."),
    "check": option(list[str], "A statement about the final screen, for the model to judge. Repeatable."),
    "reflect": option(bool, "Have every step reviewed in a call of its own.", "--reflect"),
    "lessons": option(bool, "Offer lessons from earlier runs, and keep this one's.", "--lessons/--no-lessons"),
}


def taking(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these options besides its own. It gets their values from `settings_from`."""
    shared = {name: kind for group in groups for name, kind in group.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_options(**arguments: Any) -> None:
            command(**{name: value for name, value in arguments.items() if name not in shared})

        own = inspect.signature(command)
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in shared.items()]
        vars(with_options)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *added])
        with_options.__annotations__ = command.__annotations__ | shared
        return with_options

    return decorate


def given(context: typer.Context) -> dict[str, Any]:
    """The settings that this command line names."""
    from omnitool.settings import Settings

    values = context.params.items()
    return {name: value for name, value in values if name in Settings.model_fields and value not in (None, (), [])}


def settings_from(context: typer.Context) -> "Settings":
    from omnitool.settings import Settings

    settings = Settings.load(**given(context))
    if "desktop" not in context.params:
        return settings
    from omnitool.wiring import choose_desktop

    # Chosen once, so that marks, the live picture and the run folder all belong to the same desktop.
    return choose_desktop(settings)


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Run it, and let `kill` end it as cleanly as Ctrl+C does."""
    import asyncio
    import signal

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Abort from None
