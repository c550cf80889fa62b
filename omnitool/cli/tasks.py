"""The commands that do tasks: ui and run."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from omnitool.cli import options
from omnitool.errors import one_line

if TYPE_CHECKING:
    from omnitool.runs.step import Run
    from omnitool.settings import Settings


def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 picks a free one.")] = 7888,
    desktop: options.Desktop = None,
    sandbox_internet: options.Internet = None,
    keyboard: options.Keyboard = None,
    guest_url: options.GuestUrl = None,
    allow_code: options.AllowCode = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    run_folder: options.RunFolder = None,
    max_steps: options.MaxSteps = None,
    max_seconds: options.MaxSeconds = None,
    windows_host_url: Annotated[
        str | None, typer.Option("--windows-host-url", "--windows_host_url", help="A VM's own viewer, to link to.")
    ] = None,
) -> None:
    """Serve the browser UI."""
    from omnitool import wiring

    settings = options.settings_from(context)
    if settings.model:
        wiring.model_address(settings)
    _say_where(settings)

    from gradio_ui.server import serve

    serve(settings, port)


def run(
    context: typer.Context,
    task: str,
    desktop: options.Desktop = None,
    sandbox_internet: options.Internet = None,
    keyboard: options.Keyboard = None,
    guest_url: options.GuestUrl = None,
    allow_code: options.AllowCode = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    parser_url: options.ParserUrl = None,
    icon_folder: options.IconFolder = None,
    run_folder: options.RunFolder = None,
    max_steps: options.MaxSteps = None,
    max_seconds: options.MaxSeconds = None,
    as_json: options.Json = False,
) -> None:
    """Do a task and leave a run folder."""
    from omnitool import api

    settings = options.settings_from(context)

    def report(run: "Run") -> None:
        if run.outcome == "error":
            print(f"Error: {run.answer}", file=sys.stderr)
        if as_json:
            if run.outcome:
                print(json.dumps(run.model_dump(mode="json") | {"folder": str(run.folder)}))
        elif run.outcome:
            print(f"{run.outcome}: {one_line(run.answer)}" if run.outcome != "error" else run.outcome)
        elif run.steps:
            step = run.steps[-1]
            for line in (f"Step {step.number}  {step.reasoning}", *(f"  - {effect}" for effect in step.effects)):
                print(" " * line.startswith(" ") * 2 + one_line(line), flush=True)
        else:
            _say_where(settings)
            print(f"Run folder: {run.folder}", flush=True)

    finished = options.run_until_stopped(api.run_async(task, settings, report))
    assert finished.outcome
    raise typer.Exit(finished.outcome.exit_code)


def _say_where(settings: "Settings") -> None:
    from omnitool import wiring

    if settings.desktop == "sandbox":
        print(f"The sandbox's home: {wiring.sandbox(settings).places.home}")
    elif settings.desktop.startswith("omnibox"):
        print(f"Desktop: {settings.desktop}")
