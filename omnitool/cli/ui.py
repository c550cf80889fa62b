"""The command that serves the browser UI."""

from typing import Annotated

import typer

from omnitool.cli import options, tasks

commands = typer.Typer()
_VIEWER = {
    "windows_host_url": options.option(
        str, "A VM's own viewer, to link to.", "--windows-host-url", "--windows_host_url"
    )
}


@commands.command()
@options.taking(*tasks.TASK, _VIEWER)
def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 picks a free one.")] = 7888,
) -> None:
    """Serve the browser UI."""
    from omnitool.models.connect import choose_model

    settings = options.settings_from(context)
    if "model" in options.given(context):  # a saved one that no longer works is mended in the page
        choose_model(settings)
    for line in tasks.where(settings):
        print(line)

    from gradio_ui.server import serve

    serve(settings, options.given(context), port)
