"""Options that several commands share. Each is named after its setting."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from omnitool.settings import Settings

T = TypeVar("T")

Desktop = Annotated[
    str | None,
    typer.Option(
        help="sandbox, omnibox[:NAME], vnc://HOST:PORT or local[:DISPLAY]. "
        "Default: a running omnibox, else the sandbox."
    ),
]
Keyboard = Annotated[str | None, typer.Option(help="The layout of a guest in QEMU: us, uk, de or fr.")]
GuestUrl = Annotated[
    str | None, typer.Option(help="A vnc:// desktop's helper. Its token goes in OMNITOOL_GUEST_TOKEN.")
]
AllowCode = Annotated[bool | None, typer.Option("--allow-code", help="Let the sandbox's helper run code.")]
Internet = Annotated[bool | None, typer.Option("--sandbox-internet", help="Let the sandbox reach the internet.")]
ParserUrl = Annotated[
    str | None,
    typer.Option("--parser-url", "--omniparser_server_url", help="A parser server. Default: parse in this process."),
]
IconFolder = Annotated[Path | None, typer.Option(help="Named crops of your own icons, for the parser to know.")]
Model = Annotated[str | None, typer.Option(help="compatible:NAME, with --base-url")]
BaseUrl = Annotated[str | None, typer.Option(help="A Chat Completions server. Its key goes in OMNITOOL_API_KEY.")]
RunFolder = Annotated[Path | None, typer.Option("--run-folder", "--run_folder", help="Default: ./tmp/outputs")]
MaxSteps = Annotated[int | None, typer.Option(help="Default: 50")]
MaxSeconds = Annotated[float | None, typer.Option(help="Default: 1800")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def settings_from(context: typer.Context) -> "Settings":
    from omnitool.settings import Settings

    settings = Settings.load(**{name: value for name, value in context.params.items() if name in Settings.model_fields})
    if "desktop" not in context.params:
        return settings
    from omnitool.wiring import choose_desktop

    # Chosen once, so that marks, the live picture and the run folder all belong to the same desktop.
    return choose_desktop(settings)


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """Run it, and let `kill` end it as cleanly as Ctrl+C does."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Abort from None
